// REQUIRES: stb
// RUN: %{build} %s -o %t
// RUN: %{run} %t
// Two of the stb libraries, as Debian ships them, against their own results on
// the host.
#include "expect.h"
#include <cstring>
#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_perlin.h>
#define STB_DXT_IMPLEMENTATION
#include <stb/stb_dxt.h>

int compress(int Seed) {
  unsigned char Pixels[64], Block[8];
  for (int I = 0; I < 64; ++I)
    Pixels[I] = I * 3 * Seed;
  stb_compress_dxt_block(Block, Pixels, 0, 0);
  return Block[0] + Block[3] + Block[5];
}

int main(int One, char **) {
  SAME(stb_perlin_turbulence_noise3(0.37f * One, 1.3f, 2.1f, 2, 0.5f, 4));
  SAME(compress(One));
}
