//===- LaunchMemo.h - What a launch has read --------------------*- C++ -*-===//
//
// A scene or a table of rows lies in small blocks, whose pages hold other data
// too and cannot be guarded. So a retained launch keeps a second, unrelocated
// copy of all that it has sent, and the next launch compares that with the
// host's memory.
//
// If no pointer or selector differs, and each block is still there, a traversal
// would find the same graph. Then only the bytes that differ are sent.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_LAUNCHMEMO_H
#define FERRY_RUNTIME_CAPTURE_LAUNCHMEMO_H

#include "runtime/capture/KernelChanges.h"
#include "runtime/memory/AddressKinds.h"
#include "runtime/resident/MirrorTable.h"

namespace ferry::rt {

class LaunchMemo {
public:
  void clear();
  /// Notes the bytes that BufferPacker has just copied to \p Staged.
  void add(HostRange Bytes, char *Staged, RegionId Id);
  /// Completes the memo. \returns false if some change would go unnoticed.
  bool seal(const Placement &Layout, const void *LiveStack);
  size_t capacity() const;
  bool readsHeap() const { return !Blocks.empty(); }

  enum class Verdict : uint8_t {
    Same,  ///< Only data has changed, if anything.
    Other, ///< The kernel gets other objects now, but may get these again.
    Stale, ///< The objects are not linked as they were, or are gone.
  };
  Verdict compare(uint64_t Launch);
  /// After compare(): copies what has changed to the image and the parameters.
  /// \returns the parts of either that have changed, in order.
  const RangeSet &update();
  /// Takes over what the kernel has changed in the buffer.
  /// \returns false if that makes the memo stale.
  bool absorb(const KernelChanges &Changes);

private:
  struct Piece : HostRange {
    char *Staged;
    size_t Shadow; ///< Its offset in Shadows.
    RegionId Region;
    uint32_t Watch = format::None;
  };
  /// The whole pages of a large piece, whose guard saves the comparison.
  struct WatchedPages : HostRange {
    MirrorExtent Extent;
    MirrorRef Of = nullptr;
    /// Mirror::Version when the shadow was last right, and will be once the
    /// changes are taken over.
    uint64_t Version = 0, Next = 0;
    unsigned Rewrites = 0;
  };
  struct Change : HostRange {
    uint32_t Piece;
  };

  bool addCheck(HostRange Bytes, bool IsRoot);
  bool areBlocksAlive(size_t First, size_t End) const;
  bool arePointersAsBefore() const;
  bool isUnwritten(WatchedPages &Pages, const Piece &In, uint64_t Launch);
  void findChanges(uint32_t Index, HostRange Bytes, const char *Now,
                   const char *Before);
  void comparePieces(size_t First, size_t End, uint64_t Launch);
  bool changesGraph(const std::vector<RegionId> &Among, size_t FirstChange);
  bool isStructural(const HostRegion &R, HostRange Bytes, const Change &In);
  bool isDevicePointerSwap(const format::Link &Link, const char *Field,
                           const Change &In);

  const CaptureGraph *Graph = nullptr;
  const void *LiveStack = nullptr;
  /// The first few are compared first, since they choose among retained
  /// launches.
  std::vector<Piece> Pieces;
  size_t EarlyPieces = 0, EarlyBlocks = 0;
  std::vector<char> Shadows;
  std::vector<WatchedPages> Watches;
  /// The heap blocks that the pieces are in.
  std::vector<HostRange> Blocks;
  /// The pointers into the stack, each with its extent.
  std::vector<std::pair<const char *, HostRange>> Frames;
  /// Where a pointer was not relocated, with what CUDA said of it.
  std::vector<std::pair<const char *, Reach>> Passed;
  /// The regions with links, in the early pieces and in any.
  std::vector<RegionId> EarlyLinked, Linked;
  std::vector<uint32_t> Returning;
  std::vector<Change> Changes, Sorted;
  RangeSet Updated;
  /// The changes are the host's, which may give the kernel other device memory.
  bool MaySwap = false;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_LAUNCHMEMO_H
