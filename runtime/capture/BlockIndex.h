//===- BlockIndex.h - The regions at each host address ----------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_BLOCKINDEX_H
#define FERRY_RUNTIME_CAPTURE_BLOCKINDEX_H

#include "runtime/capture/CaptureGraph.h"

#include <unordered_map>

namespace ferry::rt {

/// Maps each 16 bytes of host memory to a list of regions. It has an array for
/// each piece of memory that is in use, since the nodes of a list or a tree lie
/// close together, and a hash table would miss the cache for each of them.
class BlockIndex {
public:
  void clear() {
    Pieces.clear();
    Heads.clear();
    Next.clear();
    for (Recent &Each : Cache)
      Each = {};
  }
  bool empty() const { return Heads.empty(); }
  size_t capacity() const {
    return (Heads.capacity() + Next.capacity()) * sizeof(RegionId);
  }

  /// The region that was added last at \p Address, or None.
  RegionId &at(const char *Address) {
    const auto Bits = reinterpret_cast<uintptr_t>(Address);
    Recent &Known = Cache[Bits / PieceSize % CacheSize];
    if (Known.Piece != Bits / PieceSize) {
      auto [Entry, IsNew] = Pieces.try_emplace(Bits / PieceSize, Heads.size());
      if (IsNew)
        Heads.resize(Heads.size() + PieceSize / Granule, format::None);
      Known = {Entry->first, Entry->second};
    }
    return Heads[Known.First + Bits % PieceSize / Granule];
  }
  /// The region that was added at the same address before \p Id, or None.
  RegionId before(RegionId Id) const { return Next[Id]; }
  void add(RegionId &Head, RegionId Id) {
    if (Next.size() <= Id)
      Next.resize(std::max<size_t>(Id + 1, 2 * Next.size()));
    Next[Id] = Head;
    Head = Id;
  }

private:
  static constexpr size_t Granule = 16, PieceSize = 4096, CacheSize = 64;
  struct Recent {
    uintptr_t Piece = 0;
    size_t First = 0;
  };
  Recent Cache[CacheSize];
  std::unordered_map<uintptr_t, size_t> Pieces;
  std::vector<RegionId> Heads, Next;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_BLOCKINDEX_H
