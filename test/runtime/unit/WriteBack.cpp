// writeBack(): what the host has after a kernel has changed its copy. Each test
// plays the kernel itself.
#include "Fixture.h"

#include "runtime/memory/ParallelCopy.h"

#include <random>

using Ints = std::vector<int>;

namespace {
struct Pair {
  int First, Second;
};
} // namespace

TEST(BringsBackOnlyTheBytesThatHaveChanged) {
  std::vector<Pair> Pairs = {{1, 2}, {3, 4}};
  uint32_t Elements = writes(indexes(plain(sizeof(Pair))), Interval{4, 8});
  vectorVariable("pairs", &Pairs, Elements).WriteBack = true;
  upload();
  for (Pair &Each : onDevice<std::vector<Pair>>(0))
    Each.Second *= 10;
  // Another host thread owns the other field.
  Pairs[1].First = 5;
  EXPECT(finish() == cudaSuccess);
  EXPECT(Pairs[0].First == 1 && Pairs[0].Second == 20);
  EXPECT(Pairs[1].First == 5 && Pairs[1].Second == 40);
}

TEST(BringsBackARegionThatWasSentDirectly) {
  Ints Values(1300000);
  vectorVariable("values", &Values, writes(indexes(Int))).WriteBack = true;
  upload();
  EXPECT(Layout.of(1).How == Transfer::Direct);
  std::fill_n(onDevice<Ints>(0).data(), Values.size() - 1, 7);
  // Another host thread owns the last element.
  Values.back() = 7;
  EXPECT(finish() == cudaSuccess);
  EXPECT(Values == Ints(Values.size(), 7));
}

TEST(BringsBackAWriteThroughAnAlias) {
  Ints Values = {1, 2, 3};
  int *Alias = &Values[1];
  vectorVariable("values", &Values, indexes(Int)).WriteBack = true;
  pointerVariable("alias", &Alias, writes(reads(Int)));
  upload();
  *onDevice<int *>(1) = 9;
  EXPECT(finish() == cudaSuccess);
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
  EXPECT(finish() == cudaSuccess);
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
  EXPECT(finish() == cudaSuccess);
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
  EXPECT(isRefusal(finish(), "it resized or replaced the container 'values'"));
  EXPECT(Values == Ints{1, 2, 3});
}

TEST(ChangesNothingIfAnUnmarkedMemberWasWritten) {
  Pair Both = {1, 2};
  format::Field First = {"first", 0, 0, Int}, Second = {"second", 0, 0, Int};
  Second.WriteBack = true;
  uint32_t Node = writes(reads(record({First, Second})));
  Kernel.Nodes[Node].WriteBack = {{4, 8}};
  variable("both", &Both, Node);
  upload();
  onDevice<Pair>(0) = {8, 9};
  EXPECT(isRefusal(finish(), "it wrote 'both.first', a part that does not"));
  EXPECT(Both.First == 1 && Both.Second == 2);

  upload();
  onDevice<Pair>(0).Second = 9;
  EXPECT(finish() == cudaSuccess);
  EXPECT(Both.First == 1 && Both.Second == 9);
}

TEST(RefusesTheAddressOfACopyInAnInteger) {
  Ints Values = {1, 2, 3};
  uintptr_t Bits = 0;
  uint32_t Node = writes(reads(plain(sizeof Bits, 8)));
  Kernel.Nodes[Node].HoldsAddresses = true;
  variable("bits", &Bits, Node).WriteBack = true;
  vectorVariable("values", &Values, indexes(Int));
  upload();
  onDevice<const int *>(0) = &onDevice<Ints>(1)[1];
  EXPECT(isRefusal(finish(), "it left the address of a copy in 'bits'"));
  EXPECT(Bits == 0);
}

TEST(CopiesExactlyTheRandomUnitsThatDiffer) {
  std::mt19937 Random(1);
  for (int Round = 0; Round < 2000; ++Round) {
    const size_t Unit = 1 << Round % 4, First = Random() % 8 * Unit,
                 Size = Random() % 12 * Unit, Rarity = 1 + Random() % 9;
    alignas(8) char Host[256] = {};
    std::vector<char> Before(Size, 1), After = Before, Wanted(sizeof Host);
    for (size_t I = 0; I < Size; ++I)
      if (Random() % Rarity == 0)
        After[I] = 2;
    for (size_t I = 0; I < Size; I += Unit)
      if (std::count(&After[I], &After[I] + Unit, 2))
        std::copy_n(&After[I], Unit, &Wanted[First + I]);
    copyChanges(Host + First, Before.data(), After.data(), Size, Unit);
    EXPECT(std::equal(Wanted.begin(), Wanted.end(), Host));
  }
}
