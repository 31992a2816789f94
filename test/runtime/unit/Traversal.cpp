// GraphWalker: which host bytes a launch needs, and which launches it refuses.
#include "Fixture.h"

using Ints = std::vector<int>;

static bool covers(const HostRegion &R, const void *Begin, const void *End) {
  return R.Begin == Begin && R.End == End;
}

TEST(TakesOnlyTheAccessedBytes) {
  int Fields[6] = {};
  variable("fields", Fields, reads(plain(sizeof Fields), Interval{8, 16}));
  EXPECT(walk() == cudaSuccess && graph().Regions.size() == 1);
  EXPECT(region(0).Base == bytesOf(Fields));
  EXPECT(covers(region(0), Fields + 2, Fields + 4));
  EXPECT(!graph().MustMerge && !graph().WritesBack);
}

TEST(TakesTheElementsButNotTheCapacity) {
  Ints Values(3);
  Values.reserve(100);
  vectorVariable("values", &Values, indexes(Int));
  EXPECT(walk() == cudaSuccess && graph().Regions.size() == 2);
  EXPECT(covers(region(1), Values.data(), Values.data() + 3));
  EXPECT(region(1).From.Parent == 0);
  EXPECT(region(1).From.Address == bytesOf(&Values));
}

TEST(SeesTheHostAsItIsAtEachWalk) {
  Ints Values(3);
  vectorVariable("values", &Values, indexes(Int));
  EXPECT(walk() == cudaSuccess && graph().Regions.size() == 2);
  Values.clear();
  EXPECT(walk() == cudaSuccess && graph().Regions.size() == 1);
  Values.resize(50);
  EXPECT(walk() == cudaSuccess && region(1).size() == 50 * sizeof(int));
}

TEST(LeavesNullAndDevicePointersAlone) {
  int *Null = nullptr, *Device = DeviceArray + 1;
  pointerVariable("null", &Null, indexes(Int));
  pointerVariable("device", &Device, indexes(Int));
  EXPECT(walk() == cudaSuccess && graph().Regions.size() == 2);
}

TEST(RefusesAHostPointerOfUnknownSize) {
  int Local[4], *Pointer = Local;
  pointerVariable("pointer", &Pointer, indexes(Int));
  EXPECT(isRefusal(walk(), "'pointer' points to host memory"));
}

TEST(ResolvesAPointerIntoCapturedElements) {
  Ints Values(8);
  int *Middle = &Values[5];
  // The pointer comes first, so it is met before the size of its target is.
  pointerVariable("middle", &Middle, indexes(Int));
  vectorVariable("values", &Values, indexes(Int));
  EXPECT(walk() == cudaSuccess && graph().MustMerge);
  EXPECT(region(3).Base == bytesOf(Middle));
  EXPECT(covers(region(3), Values.data(), Values.data() + 8));
}

TEST(RefusesToReadForwardFromTheEnd) {
  Ints Values(8);
  int *End = Values.data() + 8;
  uint32_t Pointee = indexes(Int);
  vectorVariable("values", &Values, indexes(Int));
  pointerVariable("end", &End, Pointee);
  EXPECT(isRefusal(walk(), "'end' is a host pointer that is ambiguous"));
  Kernel.Nodes[Pointee].Forward = false;
  Kernel.Nodes[Pointee].Backward = true;
  EXPECT(walk() == cudaSuccess && region(3).Base == bytesOf(End));
}

TEST(TakesNoBytesPastTheObjectThatAPointerIsIn) {
  // A tag tells the kernel whether the object is the longer type.
  int Header[16] = {};
  void *Longer = Header;
  variable("header", Header, reads(Int));
  pointerVariable("longer", &Longer, reads(plain(64), Interval{32, 36}));
  EXPECT(walk() == cudaSuccess && covers(region(2), Header + 1, Header + 1));
}

TEST(FindsAPointerInASnapshot) {
  int Table[4], *Third = Table + 2;
  ResidentData Snapshot;
  Snapshot.Mappings = {
      {{bytesOf(Table), bytesOf(Table + 4)}, (char *)DeviceArray}};
  pointerVariable("third", &Third, indexes(Int));
  addRoots();
  Walker.addResident(Snapshot);
  EXPECT(Walker.walk(GraphWalker::Purpose::Launch) == cudaSuccess);
  EXPECT(region(1).size() == 0);
  EXPECT(region(1).residentCopy() == bytesOf(DeviceArray + 2));
}

TEST(WalksALongCycleOnce) {
  struct Item {
    Item *Next;
  };
  std::vector<Item> Ring(50000);
  for (size_t I = 0; I < Ring.size(); ++I)
    Ring[I].Next = &Ring[(I + 1) % Ring.size()];
  uint32_t Type = plain(sizeof(Item), 8), Node = reads(Type);
  link(Node, referenceTo(Type), 0, Node);
  variable("ring", Ring.data(), Node);
  EXPECT(walk() == cudaSuccess && graph().MustMerge);
  // The root is reached again, and then the region that closes the cycle.
  EXPECT(graph().Regions.size() == Ring.size() + 2);
  EXPECT(!graph().Regions.back().Scan);
}

TEST(FollowsOnlyTheLoadedPointersOfAnArray) {
  Ints Rows[4] = {{1}, {2}, {3}, {4}};
  uint32_t Node = reads(plain(sizeof Rows, 8)), Elements = indexes(Int);
  format::Link &Link = link(Node, vectorOf(Int), 0, Elements, "[]");
  Link.Dimensions = {{4, sizeof(Ints)}};
  Link.Loaded = {sizeof(Ints), 3 * sizeof(Ints)};
  variable("rows", Rows, Node);
  EXPECT(walk() == cudaSuccess && graph().Regions.size() == 3);
  EXPECT(region(1).Begin == bytesOf(Rows[1].data()));
  EXPECT(region(2).Begin == bytesOf(Rows[2].data()));
}

TEST(FollowsOnlyTheLiveAlternativeOfAVariant) {
  struct {
    Ints Values = {1};
    char Index = 0;
  } Variant;
  uint32_t Node = reads(plain(sizeof Variant, 8)), Elements = indexes(Int);
  link(Node, vectorOf(Int), 0, Elements).Conditions = {{{24, 25}, 0, 1}};
  variable("variant", &Variant, Node);
  EXPECT(walk() == cudaSuccess && graph().Regions.size() == 1);
  Variant.Index = 1;
  EXPECT(walk() == cudaSuccess && graph().Regions.size() == 2);
}

TEST(BatchesShortContainersUnlessTheirIdentityMatters) {
  std::vector<Ints> Rows = {Ints(2), Ints(MinTableSize), Ints(), Ints(3)};
  uint32_t Row = vectorOf(Int), Outer = indexes(Row), Inner = indexes(Int);
  link(Outer, Row, 0, Inner);
  vectorVariable("rows", &Rows, Outer);
  EXPECT(walk() == cudaSuccess && graph().Batches.size() == 1);
  EXPECT(graph().Regions.size() == 3);
  EXPECT(region(2).Begin == bytesOf(Rows[1].data()));

  EXPECT(walk(GraphWalker::Purpose::Snapshot) == cudaSuccess);
  EXPECT(graph().Batches.empty() && graph().Regions.size() == 5);

  int *Alias = &Rows[3][1];
  pointerVariable("alias", &Alias, reads(Int));
  EXPECT(walk() == cudaSuccess && graph().Batches.empty());
  EXPECT(covers(graph().Regions.back(), Alias, Alias + 1));
}

TEST(NamesTheElementThatItRefuses) {
  int Local = 0;
  struct Layer {
    long Size;
    int *Weights;
  };
  std::vector<Layer> Layers = {{0, nullptr}, {0, DeviceArray}, {0, &Local}};
  uint32_t Node = indexes(plain(sizeof(Layer), 8)), Pointee = reads(Int);
  link(Node, pointerTo(Int), 8, Pointee, ".weights");
  vectorVariable("layers", &Layers, Node);
  EXPECT(isRefusal(walk(), "'layers[2].weights' points to host memory"));
}

TEST(RefusesAWriteThatWouldBeLost) {
  Ints Values(4);
  vectorVariable("values", &Values, writes(indexes(Int)));
  EXPECT(isRefusal(walk(), "it may write host data through 'values'"));
  Manifest.Variables[0].WriteBack = true;
  EXPECT(walk() == cudaSuccess && graph().WritesBack && region(1).WriteBack);
}

TEST(AllowsAWriteThroughAnAliasOfMarkedData) {
  Ints Values(4);
  int *Alias = &Values[1];
  vectorVariable("values", &Values, indexes(Int)).WriteBack = true;
  pointerVariable("alias", &Alias, writes(reads(Int)));
  EXPECT(walk() == cudaSuccess && graph().Returned.contains(region(3)));
  // The attribute does not extend through a raw pointer.
  std::swap(Manifest.Variables[0].WriteBack, Manifest.Variables[1].WriteBack);
  EXPECT(isRefusal(walk(), "it may write host data through 'alias'"));
}
