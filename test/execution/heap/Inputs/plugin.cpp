// A class and a function that the kernel's file does not see.
#include "plugin.h"

struct Foreign : Source {
  int next() const override { return 1; }
};
int elsewhere() { return 2; }

Source *makeForeign() { return new Foreign; }
Generator foreignFunction() { return elsewhere; }
