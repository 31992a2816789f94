#include <stdio.h>

int check(void);

int main(void) {
  printf("%d wrong\n", check());
  return 0;
}
