//===- RangeMap.h - Disjoint ranges, each with a value ----------*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_RANGEMAP_H
#define FERRY_RUNTIME_HEAP_RANGEMAP_H

#include "runtime/heap/System.h"

#include <algorithm>
#include <map>
#include <new>

namespace ferry::heap {

/// Hands out nodes of one size from raw memory, because a RangeMap is used
/// where malloc cannot be.
class NodePool {
public:
  static constexpr size_t NodeSize = 80;

  /// Ensures that \p Count nodes can be taken.
  bool reserve(size_t Count) {
    if (Spare >= Count)
      return true;
    constexpr size_t ChunkSize = 4 * PageSize;
    auto *Chunk = static_cast<char *>(mapRaw(ChunkSize));
    for (size_t At = 0; Chunk && At + NodeSize <= ChunkSize; At += NodeSize)
      give(Chunk + At);
    return Spare >= Count;
  }
  void *take() {
    FreeNode *Node = First;
    First = Node->Next;
    --Spare;
    return Node;
  }
  void give(void *Node) {
    First = new (Node) FreeNode{First};
    ++Spare;
  }

private:
  struct FreeNode {
    FreeNode *Next;
  };
  FreeNode *First = nullptr;
  size_t Spare = 0;
};

template <typename T> struct NodeAllocator {
  using value_type = T;
  NodePool *Pool;

  explicit NodeAllocator(NodePool *Pool) : Pool(Pool) {}
  template <typename U>
  NodeAllocator(const NodeAllocator<U> &Other) : Pool(Other.Pool) {}
  T *allocate(size_t) {
    static_assert(sizeof(T) <= NodePool::NodeSize);
    return static_cast<T *>(Pool->take());
  }
  void deallocate(T *Node, size_t) { Pool->give(Node); }
  bool operator==(NodeAllocator Other) const { return Pool == Other.Pool; }
  bool operator!=(NodeAllocator Other) const { return Pool != Other.Pool; }
};

/// It needs no constructor to have run, and is never destroyed. If it runs out
/// of memory it forgets everything, which is safer than a stale entry.
template <typename Value> class RangeMap {
public:
  struct Entry : Range, Value {};

  const Entry *find(Address At) {
    auto It = entries().upper_bound(At);
    return It != entries().end() && It->second.contains(At) ? &It->second
                                                            : nullptr;
  }

  /// Whether \p Test holds for an entry that overlaps \p Bytes.
  template <typename Function> bool anyOf(Range Bytes, Function Test) {
    for (auto It = entries().upper_bound(Bytes.Begin);
         It != entries().end() && It->second.Begin < Bytes.End; ++It)
      if (Test(It->second))
        return true;
    return false;
  }

  /// Calls \p Visit with each entry that overlaps \p Bytes, cut to fit them.
  template <typename Function> void forEach(Range Bytes, Function Visit) {
    anyOf(Bytes, [&](Entry Part) {
      Part.Begin = std::max(Part.Begin, Bytes.Begin);
      Part.End = std::min(Part.End, Bytes.End);
      Visit(Part);
      return false;
    });
  }

  void assign(Range Bytes, const Value &New) {
    if (!splitAround(Bytes))
      return;
    entries().erase(entries().upper_bound(Bytes.Begin),
                    entries().upper_bound(Bytes.End));
    entries().emplace(Bytes.End, Entry{Bytes, New});
  }

  /// Calls \p Change on the value of each part of \p Bytes that has one.
  template <typename Function> void update(Range Bytes, Function Change) {
    if (!splitAround(Bytes))
      return;
    auto It = entries().upper_bound(Bytes.Begin);
    for (; It != entries().end() && It->first <= Bytes.End; ++It) {
      Change(static_cast<Value &>(It->second));
      joinWithPrevious(It);
    }
    if (It != entries().end())
      joinWithPrevious(It);
  }

private:
  /// The key of an entry is its end.
  using Map = std::map<Address, Entry, std::less<>,
                       NodeAllocator<std::pair<const Address, Entry>>>;

  Map &entries() {
    if (!Entries)
      Entries = new (Storage) Map(typename Map::allocator_type(&Pool));
    return *Entries;
  }

  /// Also leaves a spare node for the caller.
  bool splitAround(Range Bytes) {
    if (Bytes.Begin >= Bytes.End)
      return false;
    if (!Pool.reserve(3)) {
      entries().clear();
      return false;
    }
    for (Address At : {Bytes.Begin, Bytes.End}) {
      auto It = entries().upper_bound(At);
      if (It == entries().end() || It->second.Begin >= At)
        continue;
      Entry Lower = It->second;
      Lower.End = It->second.Begin = At;
      entries().emplace_hint(It, At, Lower);
    }
    return true;
  }

  void joinWithPrevious(typename Map::iterator It) {
    if (It == entries().begin())
      return;
    auto Previous = std::prev(It);
    const Value &Lower = Previous->second, &Upper = It->second;
    if (Previous->first == It->second.Begin && Lower == Upper) {
      It->second.Begin = Previous->second.Begin;
      entries().erase(Previous);
    }
  }

  NodePool Pool;
  Map *Entries = nullptr;
  alignas(Map) char Storage[sizeof(Map)] = {};
};

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_RANGEMAP_H
