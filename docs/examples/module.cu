// Loads PTX while it runs. The PTX is that of the kernel in this same file.

#include <cstdio>
#include <ferry/fatbin.h>
#include <fstream>
#include <iterator>

extern "C" __global__ void square(float X) { printf("%g\n", X * X); }

int main() {
  std::ifstream File("module.ptx");
  std::string PTX(std::istreambuf_iterator<char>(File), {}), Fatbin;
  ferry::device_module Module;
  return ferry::build_fatbin({{"sm_90", PTX}}, Fatbin) || Module.load(Fatbin) ||
         Module.launch("square", 1, 1, 0, nullptr, 1.5f) ||
         cudaDeviceSynchronize();
}
