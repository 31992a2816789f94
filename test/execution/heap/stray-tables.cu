// A stray pointer to a word that is no virtual table proves no class, so the
// pointers after that word are not taken for the class's numbers.
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} %t
#include "expect.h"

struct Root {
  int *Value = nullptr;
  virtual long get() const { return *Value; }
};
struct Left : virtual Root {
  int Factor = 3;
  long get() const override { return *Value * Factor; }
};
struct Right : virtual Root {
  int Term = 7;
  virtual long sum() { return get() + Term; }
};
struct Both : Left, Right {
  long sum() override { return Right::sum() + 30; }
};

int main(int One, char **) {
  int Five = 5;
  Both First;
  Right Second;
  First.Value = Second.Value = &Five;
  // Seen as a Right, this struct has Term where the array starts.
  struct {
    long NoTable;
    Right *All[2];
    void *Self;
  } Frame = {1 << 20, {&First, &Second}, &Frame};
  Right **All = Frame.All;
  auto Total = [=] {
    long Sum = 0;
    for (int I = 0; I <= One; ++I)
      Sum += All[I]->sum() + *All[I]->Value;
    return Sum;
  };
  EXPECT(evaluate(Total) == 74);
}
