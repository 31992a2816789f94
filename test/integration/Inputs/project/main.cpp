#include <cstdio>
#include <ferry/ferry.h>

extern int Gain;
int onDevice(int);

int main() {
  Gain = 6;
  std::printf("result %d\n", onDevice(7));
}
