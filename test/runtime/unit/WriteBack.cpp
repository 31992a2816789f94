// writeBack(): what the host has after a kernel has changed its copy. Each test
// plays the kernel itself.
#include "Fixture.h"

#include "runtime/capture/WriteBack.h"

using Ints = std::vector<int>;

namespace {
struct Pair {
  int First, Second;
};
} // namespace

TEST(BringsBackOnlyTheBytesThatMayBeWritten) {
  std::vector<Pair> Pairs = {{1, 2}, {3, 4}};
  uint32_t Elements = writes(indexes(plain(sizeof(Pair))), Interval{4, 8});
  vectorVariable("pairs", &Pairs, Elements).WriteBack = true;
  upload();
  for (Pair &Each : onDevice<std::vector<Pair>>(0))
    Each.Second *= 10;
  // Another host thread owns the other field.
  Pairs[1].First = 5;
  EXPECT(writeBack(Packer, nullptr) == cudaSuccess);
  EXPECT(Pairs[0].First == 1 && Pairs[0].Second == 20);
  EXPECT(Pairs[1].First == 5 && Pairs[1].Second == 40);
}

TEST(BringsBackARegionThatWasSentDirectly) {
  Ints Values(100000);
  vectorVariable("values", &Values, writes(indexes(Int))).WriteBack = true;
  upload();
  EXPECT(Layout.of(1).How == Transfer::Direct);
  std::fill_n(onDevice<Ints>(0).data(), Values.size(), 7);
  EXPECT(writeBack(Packer, nullptr) == cudaSuccess);
  EXPECT(Values == Ints(100000, 7));
}

TEST(BringsBackAWriteThroughAnAlias) {
  Ints Values = {1, 2, 3};
  int *Alias = &Values[1];
  vectorVariable("values", &Values, indexes(Int)).WriteBack = true;
  pointerVariable("alias", &Alias, writes(reads(Int)));
  upload();
  *onDevice<int *>(1) = 9;
  EXPECT(writeBack(Packer, nullptr) == cudaSuccess);
  EXPECT(Values == Ints{1, 9, 3});
}

TEST(TurnsPointersToCopiesIntoHostAddresses) {
  Ints Values = {1, 2, 3};
  int *Kept = &Values[0], *Moved = &Values[0], *Set = nullptr, *Away = nullptr;
  vectorVariable("values", &Values, indexes(Int));
  for (int **Pointer : {&Kept, &Moved, &Set, &Away}) {
    pointerVariable("pointer", Pointer, indexes(Int)).WriteBack = true;
    writes(Kernel.Roots.back().Node);
  }
  upload();
  onDevice<int *>(2) += 2;
  onDevice<int *>(3) = onDevice<Ints>(0).data() + 3;
  onDevice<int *>(4) = DeviceArray;
  EXPECT(writeBack(Packer, nullptr) == cudaSuccess);
  EXPECT(Kept == &Values[0] && Moved == &Values[2]);
  EXPECT(Set == Values.data() + 3 && Away == DeviceArray);
}

TEST(RestoresAContainerWhoseCapacityWasNotCopied) {
  Ints Values = {1, 2, 3};
  Values.reserve(1000);
  const int *Elements = Values.data();
  vectorVariable("values", &Values, writes(indexes(Int))).WriteBack = true;
  writes(Kernel.Roots[0].Node);
  upload();
  onDevice<Ints>(0)[0] = 9;
  EXPECT(writeBack(Packer, nullptr) == cudaSuccess);
  EXPECT(Values == Ints{9, 2, 3});
  EXPECT(Values.data() == Elements && Values.capacity() == 1000);
}

TEST(ChangesNothingIfAContainerWasResized) {
  Ints Values = {1, 2, 3};
  vectorVariable("values", &Values, writes(indexes(Int))).WriteBack = true;
  writes(Kernel.Roots[0].Node);
  upload();
  onDevice<Ints>(0)[0] = 9;
  onDevice<Ints>(0).pop_back();
  EXPECT(isRefusal(writeBack(Packer, nullptr),
                   "it resized or replaced the container 'values'"));
  EXPECT(Values == Ints{1, 2, 3});
}

TEST(ChangesNothingIfAnUnmarkedMemberWasWritten) {
  Pair Both = {1, 2};
  uint32_t Node = writes(reads(plain(sizeof Both)));
  Kernel.Nodes[Node].WriteBack = {{4, 8}};
  variable("both", &Both, Node);
  upload();
  onDevice<Pair>(0) = {8, 9};
  EXPECT(isRefusal(writeBack(Packer, nullptr), "it wrote a member of 'both'"));
  EXPECT(Both.First == 1 && Both.Second == 2);

  upload();
  onDevice<Pair>(0).Second = 9;
  EXPECT(writeBack(Packer, nullptr) == cudaSuccess);
  EXPECT(Both.First == 1 && Both.Second == 9);
}
