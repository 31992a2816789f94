// A value that a kernel may change, or that the host cannot read, stays live.
// RUN: %{build} %{heap} %s -o %t && %{run} %t
#include "Inputs/known.h"
#include <ferry/parallel.h>
#include <vector>

struct Counter {
  [[ferry::specialize]] int Step = 2;
  int Total = 0;
};

__global__ void add(Counter *C, int *Other, int *Seen) {
  *Other = 7;
  C->Total += C->Step;
  *Seen = known(C->Step);
}

struct Solver {
  [[ferry::specialize]] int Width = 4;
  std::vector<int> Cells = std::vector<int>(1 << 15);

  void fill() {
    ferry::parallel_for(Cells.size(),
                        [this](int I) { Cells[I] = I % known(Width); });
  }
};

struct Table {
  [[ferry::specialize]] int Scale = 1;
};
[[ferry::manual]] Table Manual;

int main() {
  int *Seen = onDevice<int>();
  auto *C = new Counter;
  int *Apart = new int;
  add<<<1, 1>>>(C, Apart, Seen);
  EXPECT(result(Seen) == 2 && C->Total == 2);
  add<<<1, 1>>>(C, &C->Step, Seen);
  EXPECT(result(Seen) != 2 && C->Total == 9 && C->Step == 7);

  Counter *OnDevice = onDevice<Counter>();
  OK(cudaMemcpy(OnDevice, C, sizeof *C, cudaMemcpyHostToDevice));
  add<<<1, 1>>>(OnDevice, Seen, Seen);
  EXPECT(result(OnDevice).Total == 16 && added() == 1);

  // A launch with large data is repeated without a new traversal.
  auto *S = new Solver;
  for (int Width : {4, 4, 4, 5, 5, 4, 6}) {
    S->Width = Width;
    S->fill();
    EXPECT(S->Cells[23] == 23 % Width);
  }
  EXPECT(added() == 3);

  auto Read = [] __device__() -> double { return Manual.Scale; };
  EXPECT(evaluate(Read) == 1);
  Manual.Scale = 2;
  EXPECT(evaluate(Read) == 1);
  ferry::touch(Manual);
  EXPECT(evaluate(Read) == 2);
}
