// A large table that seldom changes, and a small result that comes back.

#include <cstdio>
#include <ferry/ferry.h>
#include <vector>

[[ferry::manual]] unsigned char Terrain[1024][1024];
[[ferry::writeback]] std::vector<int> Bins(256);

__global__ void count() {
  atomicAdd(&Bins[Terrain[blockIdx.x][threadIdx.x]], 1);
}

int main() {
  count<<<4, 1024>>>(); // This copies Terrain,
  count<<<4, 1024>>>(); // and this does not.
  Terrain[2][5] = 9;
  ferry::touch(Terrain);
  count<<<4, 1024>>>();
  std::printf("%d and %d\n", Bins[0], Bins[9]);
  return Bins[0] != 12287 || Bins[9] != 1;
}
