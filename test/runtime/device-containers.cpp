// The host and a kernel may take turns with one container. This test compiles
// the device's functions for the host, and lets each call that a container
// makes go either to them or to libstdc++, at random.
//
// Without their assembler labels the device's functions have their C names.
// The linker's --wrap sends the containers' calls to the functions below.
//
// DEFINE: %{flags} = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover
// RUN: cd %{source}/runtime/device
// RUN: cat HashBytes.c ListLinks.c RehashPolicy.c SliceIndices.c TreeIterators.c TreeUpdates.c \
// RUN:   | clang %{flags} -include stddef.h '-D__asm__(Label)=' -x c -c - -o %t.device.o
// RUN: clang++ %{flags} -std=c++17 -c %s -o %t.o
// RUN: llvm-nm -j %t.o | sed -n 's/^__wrap_/-Wl,--wrap=/p' > %t.wrap
// RUN: clang++ %{flags} @%t.wrap %t.o %t.device.o -o %t
// RUN: %t
#include <algorithm>
#include <cassert>
#include <list>
#include <numeric>
#include <random>
#include <set>
#include <unordered_set>
#include <valarray>
#include <vector>

static std::mt19937_64 Random(1);
static size_t below(size_t Limit) { return Random() % Limit; }

#define EITHER(Result, Device, Host, Parameters, Arguments)                    \
  extern "C" Result Device Parameters;                                         \
  extern "C" Result __real_##Host Parameters;                                  \
  extern "C" Result __wrap_##Host Parameters {                                 \
    return below(2) ? Device Arguments : __real_##Host Arguments;              \
  }
// This is std::pair<bool, size_t> as a type that a C function can return.
struct Rehash {
  bool Needed;
  size_t Buckets;
};

// clang-format off
EITHER(void *, treeNext, _ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base, (void *N), (N))
EITHER(void *, treePrevious, _ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base, (void *N), (N))
EITHER(void *, constTreeNext, _ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base, (void *N), (N))
EITHER(void *, constTreePrevious, _ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base, (void *N), (N))
EITHER(void, treeInsert, _ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_,
       (bool Left, void *N, void *Parent, void *Header), (Left, N, Parent, Header))
EITHER(void *, treeErase, _ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_,
       (void *N, void *Header), (N, Header))
EITHER(void, listInsert, _ZNSt8__detail15_List_node_base7_M_hookEPS0_, (void *N, void *At), (N, At))
EITHER(void, listErase, _ZNSt8__detail15_List_node_base9_M_unhookEv, (void *N), (N))
EITHER(void, listSplice, _ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_,
       (void *At, void *First, void *End), (At, First, End))
EITHER(void, listReverse, _ZNSt8__detail15_List_node_base10_M_reverseEv, (void *N), (N))
EITHER(void, listSwap, _ZNSt8__detail15_List_node_base4swapERS0_S1_, (void *A, void *B), (A, B))
EITHER(size_t, chooseBuckets, _ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm,
       (void *Policy, size_t Least), (Policy, Least))
EITHER(Rehash, needsRehash, _ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm,
       (void *Policy, size_t Buckets, size_t Size, size_t Added), (Policy, Buckets, Size, Added))
EITHER(void, constructSlice, _ZNSt6gslice8_IndexerC1EmRKSt8valarrayImES4_,
       (void *S, size_t Start, void *Lengths, void *Strides), (S, Start, Lengths, Strides))
// clang-format on
extern "C" size_t hashBytes(const void *Bytes, size_t Size, size_t Seed);

template <class Container>
static bool holds(Container &Actual, const std::vector<int> &Expected) {
  return Actual.size() == Expected.size() &&
         std::equal(Actual.begin(), Actual.end(), Expected.begin(),
                    Expected.end()) &&
         std::equal(Actual.rbegin(), Actual.rend(), Expected.rbegin(),
                    Expected.rend());
}

/// Checks what __rb_verify does not: each node's link to its parent, and the
/// number of black nodes above a null child that has a sibling.
static int blackHeight(const std::_Rb_tree_node_base *N,
                       const std::_Rb_tree_node_base *Parent) {
  if (!N)
    return 0;
  int Height = blackHeight(N->_M_left, N);
  assert(N->_M_parent == Parent && Height == blackHeight(N->_M_right, N));
  return Height + (N->_M_color == std::_S_black);
}

/// The tree grows to about \p Size nodes and shrinks to none, again and again.
static void testTree(size_t Size) {
  std::_Rb_tree<int, int, std::_Identity<int>, std::less<int>> Tree;
  const auto &ConstTree = Tree;
  std::vector<int> Model;
  bool Growing = true;
  for (int Step = 0; Step < 4000; ++Step) {
    Growing = Model.empty() || (Growing && Model.size() < Size);
    if (Model.empty() || below(4) < (Growing ? 3 : 1)) {
      int Key = below(Size);
      Tree._M_insert_equal(Key);
      Model.insert(std::upper_bound(Model.begin(), Model.end(), Key), Key);
    } else {
      size_t At = below(Model.size());
      Tree.erase(std::next(Tree.begin(), At));
      Model.erase(Model.begin() + At);
    }
    assert(Tree.__rb_verify() && holds(Tree, Model) && holds(ConstTree, Model));
    const std::_Rb_tree_node_base *Header = Tree.end()._M_node,
                                  *Root = Header->_M_parent;
    assert(Header->_M_color == std::_S_red);
    assert(Root ? Root->_M_color == std::_S_black : Model.empty());
    blackHeight(Root, Header);
  }
}

static void testLists() {
  std::list<int> Lists[2];
  std::vector<int> Models[2];
  for (int Step = 0; Step < 20000; ++Step) {
    size_t Which = below(2);
    std::list<int> &List = Lists[Which], &Other = Lists[!Which];
    std::vector<int> &Model = Models[Which], &OtherModel = Models[!Which];
    size_t From = below(Model.size() + 1);
    size_t To = From + below(Model.size() - From + 1);
    auto First = std::next(List.begin(), From),
         End = std::next(List.begin(), To);
    switch (below(8)) {
    case 0:
      List.erase(First, End);
      Model.erase(Model.begin() + From, Model.begin() + To);
      break;
    case 1: {
      size_t At = below(Other.size() + 1);
      Other.splice(std::next(Other.begin(), At), List, First, End);
      OtherModel.insert(OtherModel.begin() + At, Model.begin() + From,
                        Model.begin() + To);
      Model.erase(Model.begin() + From, Model.begin() + To);
      break;
    }
    case 2:
      List.splice(List.end(), List, First, End);
      std::rotate(Model.begin() + From, Model.begin() + To, Model.end());
      break;
    case 3:
      List.reverse();
      std::reverse(Model.begin(), Model.end());
      break;
    case 4:
      List.swap(Other);
      Model.swap(OtherModel);
      break;
    case 5:
      List.sort();
      std::sort(Model.begin(), Model.end());
      break;
    default:
      Model.insert(Model.begin() + From, *List.insert(First, below(1000)));
    }
    assert(holds(List, Model) && holds(Other, OtherModel));
  }
}

static void testTable(float MaxLoadFactor) {
  std::unordered_set<int> Table;
  Table.max_load_factor(MaxLoadFactor);
  std::set<int> Model;
  int Growths = 0;
  for (int Step = 0; Step < 3000; ++Step) {
    int Key = below(5000);
    size_t Before = Table.bucket_count();
    assert(Table.insert(Key).second == Model.insert(Key).second);
    assert(Table.load_factor() <= MaxLoadFactor);
    Growths += Table.bucket_count() != Before;
    Key = below(5000);
    assert(Table.erase(Key) == Model.erase(Key));
  }
  assert(Growths < 16);
  for (int Round = 0; Round < 20; ++Round) {
    size_t Least = below(2) * below(5000);
    Table.rehash(Least);
    assert(Table.bucket_count() >= Least &&
           Table.load_factor() <= MaxLoadFactor);
    for (int Key : Model)
      assert(Table.count(Key));
  }
  // A table does not grow while it holds no more than was reserved.
  for (int Size = 1; Size < 100; ++Size) {
    std::unordered_set<int> Reserved;
    Reserved.max_load_factor(MaxLoadFactor);
    Reserved.reserve(Size);
    size_t Buckets = Reserved.bucket_count();
    for (int Key = 0; Key < Size; ++Key)
      Reserved.insert(Key);
    assert(Reserved.bucket_count() == Buckets);
  }
}

static void testHash() {
  for (size_t Size = 0; Size <= 64; ++Size) {
    for (size_t Offset = 0; Offset < 16; ++Offset) {
      std::vector<unsigned char> Bytes(Offset + Size);
      std::generate(Bytes.begin(), Bytes.end(), std::ref(Random));
      size_t Seed = Random();
      assert(hashBytes(Bytes.data() + Offset, Size, Seed) ==
             std::_Hash_bytes(Bytes.data() + Offset, Size, Seed));
    }
  }
}

static void testSlices() {
  std::valarray<int> Numbers(200);
  std::iota(std::begin(Numbers), std::end(Numbers), 0);
  for (int Round = 0; Round < 500; ++Round) {
    size_t Start = below(10), Rank = below(4);
    std::valarray<size_t> Lengths(Rank), Strides(Rank);
    for (size_t Axis = 0; Axis < Rank; ++Axis) {
      Lengths[Axis] = below(5);
      Strides[Axis] = below(20);
    }
    std::valarray<int> A = Numbers[std::gslice(Start, Lengths, Strides)];
    std::valarray<int> B = Numbers[std::gslice(Start, Lengths, Strides)];
    assert(std::equal(std::begin(A), std::end(A), std::begin(B), std::end(B)));
  }
}

int main() {
  for (size_t Size : {3, 10, 40, 200})
    testTree(Size);
  testLists();
  for (float MaxLoadFactor : {0.0625f, 0.7f, 1.0f, 3.5f, 100.0f})
    testTable(MaxLoadFactor);
  testHash();
  testSlices();
}
