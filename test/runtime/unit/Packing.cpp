// Placement and BufferPacker: where each region goes, and what the kernel finds
// there.
#include "Fixture.h"

#include <numeric>
#include <random>

using Ints = std::vector<int>;

static uintptr_t residue(const void *Address, size_t Modulus) {
  return reinterpret_cast<uintptr_t>(Address) % Modulus;
}

TEST(NeedsNoBufferForWhatIsInTheFrame) {
  int Fields[3] = {1, 2, 3};
  variable("fields", Fields, reads(plain(sizeof Fields), Interval{4, 8}),
           Route::Param, /*FrameOffset=*/16);
  place();
  EXPECT(Layout.allocationSize() == 0 && Layout.of(0).How == Transfer::None);
  Packer.pack(Layout, nullptr);
  EXPECT(readAs<int>(Frame + 16) == 2);
  EXPECT(readAs<int>(Frame + 12) == 0 && readAs<int>(Frame + 20) == 0);
}

TEST(RelocatesEachPointerOfAContainer) {
  Ints Values = {1, 2, 3};
  Values.reserve(10);
  const int *Original = Values.data();
  vectorVariable("values", &Values, indexes(Int));
  upload();
  const auto &Copy = onDevice<Ints>(0);
  EXPECT(isInBuffer(&Copy) && isInBuffer(Copy.data()));
  EXPECT(Copy == Values && Copy.capacity() == 10);
  EXPECT(Values.data() == Original);
}

TEST(RelocatesInTheCopyOfAnArgument) {
  Ints Values = {1, 2, 3};
  uint32_t Type = vectorOf(Int), Node = reads(Type), Elements = indexes(Int);
  link(Node, Type, 0, Elements);
  format::Argument Argument = {"values", Type, Node};
  char Copy[sizeof Values];
  addRoots();
  Walker.addArgument(Argument, bytesOf(&Values), Copy);
  EXPECT(Walker.walk(GraphWalker::Purpose::Launch) == cudaSuccess);
  Layout.place(graph(), 0);
  std::vector<char> Device(Layout.allocationSize() + Layout.alignment());
  Packer.pack(Layout, Device.data());
  EXPECT(readAs<char *>(Copy) == Packer.deviceAddress(1));
  EXPECT(readAs<char *>(Copy + 8) == Packer.deviceAddress(1) + 12);
  EXPECT(Values == Ints{1, 2, 3});
}

TEST(PutsThePrefixFirst) {
  int Value = 7;
  variable("value", &Value, reads(Int));
  upload("the frame");
  EXPECT(std::string(Packer.start(), 9) == "the frame");
  EXPECT(Layout.of(0).Offset >= 9 && onDevice<int>(0) == 7);
}

TEST(AlignsACopyAsItsOriginalIs) {
  alignas(16) char Bytes[32] = {};
  alignas(2048) static char Page[2048];
  Ints Table(MinTableSize);
  variable("odd", Bytes + 5, reads(plain(3, 1)));
  variable("page", Page, reads(plain(sizeof Page, 2048), Interval{100, 104}));
  vectorVariable("table", &Table, indexes(Int));
  upload();
  EXPECT(residue(Packer.deviceAddress(0), 16) == 5);
  EXPECT(residue(Packer.deviceAddress(1), 2048) == 0);
  EXPECT(residue(Packer.deviceAddress(3), 512) == 0);
}

TEST(SendsOnlyALargeRegionWithoutPointersDirectly) {
  Ints Small(Staging::SmallUpload / sizeof(int)), Large(Small.size() + 1);
  std::iota(Large.begin(), Large.end(), 0);
  vectorVariable("large", &Large, indexes(Int));
  vectorVariable("small", &Small, indexes(Int));
  upload();
  EXPECT(Layout.of(2).How == Transfer::Direct);
  EXPECT(Layout.of(2).Offset >= Layout.imageSize());
  EXPECT(Layout.of(3).How == Transfer::Staged);
  EXPECT(onDevice<Ints>(0) == Large && onDevice<Ints>(1) == Small);
}

TEST(GivesAliasesOneCopy) {
  Ints Values = {1, 2, 3, 4};
  int *Third = &Values[2];
  vectorVariable("values", &Values, indexes(Int));
  pointerVariable("third", &Third, reads(Int));
  upload();
  EXPECT(Layout.of(2).How == Transfer::Merged);
  EXPECT(onDevice<int *>(1) == &onDevice<Ints>(0)[2]);
}

TEST(KeepsTheDistanceBetweenPartsBehindASharedPointer) {
  int Fields[64] = {1};
  Fields[63] = 2;
  int *Holder = Fields;
  uint32_t Whole = plain(sizeof Fields), Type = referenceTo(Whole);
  for (Interval Bytes : {Interval{0, 4}, Interval{252, 256}}) {
    uint32_t Node = reads(Type), Part = reads(Whole, Bytes);
    Kernel.Nodes[Node].AddressSignificant = true;
    link(Node, Type, 0, Part);
    variable("holder", &Holder, Node);
  }
  upload();
  EXPECT(onDevice<int *>(0)[0] == 1 && onDevice<int *>(1)[63] == 2);
}

TEST(PacksRandomRowsWithAndWithoutBatches) {
  std::mt19937 Random(1);
  std::vector<Ints> Rows;
  uint32_t Row = vectorOf(Int), Outer = indexes(Row), Inner = indexes(Int);
  link(Outer, Row, 0, Inner);
  vectorVariable("rows", &Rows, Outer);
  for (int Round = 0; Round < 100; ++Round) {
    Rows.resize(1 + Random() % 20);
    for (Ints &Each : Rows) {
      // Empty, short, around the longest in a batch, or sent directly.
      const size_t Sizes[] = {0, Random() % 9, 254 + Random() % 4, 17000};
      Each.resize(Sizes[Random() % 10 / 3]);
      std::iota(Each.begin(), Each.end(), Random() % 1000);
    }
    Kernel.Nodes[Inner].AddressSignificant = Round % 2;
    upload();
    const auto &Copy = onDevice<std::vector<Ints>>(0);
    EXPECT(Copy == Rows);
    for (const Ints &Each : Copy)
      EXPECT(Each.empty() || isInBuffer(&Each.back()));
  }
}

TEST(KeepsTheDistancesBetweenRandomViews) {
  struct View {
    int *First;
    size_t Count;
  };
  std::mt19937 Random(1);
  Ints Values(200);
  std::iota(Values.begin(), Values.end(), 0);
  std::vector<View> Views(12);
  uint32_t Span = spanOf(Int), Outer = indexes(Span), Inner = indexes(Int);
  link(Outer, Span, 0, Inner);
  vectorVariable("views", &Views, Outer);
  for (int Round = 0; Round < 100; ++Round) {
    for (View &Each : Views)
      Each = {&Values[Random() % 180], 1 + Random() % 20};
    upload();
    const auto &Copy = onDevice<std::vector<View>>(0);
    for (size_t I = 0; I < Views.size(); ++I) {
      auto [First, Count] = Views[I];
      EXPECT(isInBuffer(Copy[I].First));
      EXPECT(std::equal(First, First + Count, Copy[I].First));
      for (size_t J = 0; J < Views.size(); ++J)
        if (size_t Distance = Views[J].First - First; Distance <= Count)
          EXPECT(Copy[J].First == Copy[I].First + Distance);
    }
  }
}
