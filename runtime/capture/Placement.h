//===- Placement.h - Lay a capture graph out in one buffer ------*- C++ -*-===//
//
// A launch has at most one buffer of its own on the device:
//
//   | prefix | merged blocks | other regions | batches | nodes | direct blocks
//   |
//   |<------------------- the staging image ------------------>|
//
// The image is put together on the host and sent in one transfer. A large block
// without pointers needs no relocation, so it is sent directly. If it comes
// back, it has a second copy, which shows what the kernel has changed. The
// prefix is the frame, if that is not passed in kernel parameters alone. The
// nodes are the small heap blocks that are alone, which the traversal lays out.
//
// A copy is aligned as its original is, modulo 16 bytes or its node's
// alignment.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_PLACEMENT_H
#define FERRY_RUNTIME_CAPTURE_PLACEMENT_H

#include "runtime/capture/CaptureGraph.h"

namespace ferry::rt {

/// How the bytes of a region get into the buffer.
enum class Transfer : uint8_t {
  None,   ///< They do not, since its storage is not Storage::Buffer.
  Staged, ///< They are copied into the staging image.
  Merged, ///< They are copied into the image as part of a Block.
  Direct, ///< They are part of a Block that is sent from where it is.
};

struct RegionPlacement {
  size_t Offset = 0; ///< From the buffer's start to the copy of Begin.
  Transfer How = Transfer::None;

  bool isInImage() const {
    return How == Transfer::Staged || How == Transfer::Merged;
  }
};

/// The union of regions that overlap or are adjacent, or one large region.
struct Block : HostRange {
  RegionId First; ///< The least of its regions.
  size_t Align = 1;
  bool Direct = false;
  size_t Offset = 0; ///< From the buffer's start to the copy of Begin.
  /// The offset of the copy that the kernel does not get, or 0 for none.
  size_t Original = 0;
};

/// Gives each region an offset. It reads no host memory and does not call CUDA.
/// A placement keeps its memory from launch to launch.
class Placement {
public:
  /// Lays \p For out after \p Prefix bytes. It must outlive this placement.
  /// \p StageAll rules out direct blocks.
  void place(const CaptureGraph &For, size_t Prefix, bool StageAll = false);

  const CaptureGraph &graph() const {
    assert(Graph && "place() comes first");
    return *Graph;
  }
  RegionPlacement of(RegionId Id) const {
    const HostRegion &R = Graph->Regions[Id];
    return R.IsAlone
               ? RegionPlacement{AloneStart + R.aloneOffset(), Transfer::Staged}
               : Regions[Id];
  }
  const std::vector<Block> &blocks() const { return Blocks; }
  bool hasDirectBlocks() const { return HasDirect; }
  /// The regions in each block by address, each with the index of its block.
  const std::vector<std::pair<RegionId, uint32_t>> &members() const {
    return Members;
  }
  /// The offset of the graph's batch number \p Index.
  size_t batchOffset(size_t Index) const { return BatchOffsets[Index]; }
  size_t plainCopyOffset(size_t Index) const { return PlainOffsets[Index]; }

  size_t prefixSize() const { return PrefixSize; }
  size_t imageSize() const { return ImageSize; }
  /// What the buffer's start must be aligned to.
  size_t alignment() const { return Alignment; }
  /// How much to get from cudaMalloc, so that an aligned buffer fits in it. It
  /// is 0 if the launch needs no buffer.
  size_t allocationSize() const;

private:
  size_t reserve(const char *Host, size_t Bytes, size_t Align);
  HostRange extentOf(const HostRegion &R) const;
  bool canSendDirectly(RegionId Id, HostRange Bytes) const;
  void mergeOverlapping();

  const CaptureGraph *Graph = nullptr;
  std::vector<RegionPlacement> Regions;
  std::vector<Block> Blocks;
  std::vector<std::pair<RegionId, uint32_t>> Members;
  std::vector<size_t> BatchOffsets, PlainOffsets;
  size_t PrefixSize = 0, AloneStart = 0, ImageSize = 0, Size = 0, Alignment = 1;
  /// The unused bytes after each copy.
  size_t Gap = 0;
  bool NeedsBuffer = false, MaySendDirectly = true, HasDirect = false;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_PLACEMENT_H
