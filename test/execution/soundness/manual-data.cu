// Manual data has one value for all kernels, and one copy in each.
// RUN: %{build} -std=c++20 %s -o %t
// RUN: %{run} %t
#include "expect.h"
#include <ferry/ferry.h>
#include <span>
#include <vector>

struct Model {
  int Scale = 1;
  std::vector<int> Weights = std::vector<int>(50000, 2), Biases = {3};
};
[[ferry::manual]] Model Net;

void kernelsAgree() {
  auto First = [] { return Net.Scale * 100 + Net.Weights[7]; };
  auto Second = [] { return Net.Scale * 100 + Net.Weights[7] * Net.Biases[0]; };
  auto Third = [] { return Net.Scale; };
  EXPECT(evaluate(First) == 102);
  Net.Scale = 5, Net.Weights[7] = 4;
  EXPECT(evaluate(Second) == 106 && evaluate(Third) == 1);
  // The third shares a copy in which the first has a relocated pointer.
  EXPECT(DEVICE(Net.Weights[7] + Net.Scale) == 3);
  // Only the second kernel has these bytes.
  ferry::touch(Net.Biases[0]);
  EXPECT(evaluate(First) == 504 && evaluate(Second) == 512);
  EXPECT(evaluate(Third) == 5);

  // A kernel that is new cannot have the old values once a vector has moved.
  Net.Scale = 6, Net.Biases.assign(100, 9);
  EXPECT(DEVICE(Net.Scale * 100 + Net.Biases[99]) == 609);
  EXPECT(evaluate(Third) == 6);

  // No kernel has been sent the element that is touched.
  Net.Scale = 7, Net.Biases.resize(5000, 1);
  ferry::touch(Net.Biases.back());
  EXPECT(evaluate(Third) == 7);
}

struct Body {
  std::vector<int> Mass = {5}, Charge = {7};
};
[[ferry::manual]] std::vector<Body> Bodies(3);
Body *Selected = &Bodies[2];
[[ferry::manual]] std::span<Body> Tail = std::span(Bodies).subspan(1);

void pathsLeadToOneCopy() {
  Body &Me = Bodies[1];
  auto Others = [&] {
    int Sum = 0;
    for (Body &Each : Bodies)
      Sum += &Each != &Me ? Each.Mass[0] : 0;
    return Sum;
  };
  EXPECT(evaluate([=] { return Others() + Me.Mass[0]; }) == 15);
  EXPECT(evaluate([&] { return Others() + Me.Charge[0]; }) == 17);
  SAME((Selected - Bodies.data()) * 10 + Selected->Charge[0]);
  SAME(Selected[-1].Mass[0] + Bodies[0].Charge[0]);
  SAME(&Tail[0] == &Bodies[1]);
}

const int Table[4] = {1, 2, 3, 4};
[[ferry::writeback]] std::vector<int> Output(2);
[[ferry::manual]] struct {
  const int *Row = Table;
  std::span<int> Into = Output;
} Settings;

void pointersMayLeadOutside() {
  SAME(Settings.Row == Table);
  EXPECT(DEVICE(Settings.Into[1] = 8) == 8 && Output[1] == 8);
}

[[ferry::manual]] std::span<int> Sent;
std::span<int> Fresh;

void theHostMayReuseWhatItHasSent() {
  int Memory[2] = {1, 2}, Elsewhere[1] = {};
  Sent = Memory, Fresh = Elsewhere;
  auto Both = [] { return Sent[0] * 10 + Fresh[0]; };
  EXPECT(evaluate(Both) == 10);
  Sent = {}, Fresh = Memory, Memory[0] = 7;
  EXPECT(evaluate(Both) == 17);
}

int main() {
  kernelsAgree();
  pathsLeadToOneCopy();
  pointersMayLeadOutside();
  theHostMayReuseWhatItHasSent();
}
