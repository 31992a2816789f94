//===- Placement.h - Lay a capture graph out in one buffer ------*- C++ -*-===//
//
// A launch has at most one buffer of its own on the device:
//
//   | prefix | merged ranges | other regions | batches | direct regions |
//   |<-------------- the staging image --------------->|
//
// The image is put together on the host and sent in one transfer. A large
// region without pointers needs no relocation, so it is sent directly. The
// prefix is the frame, if that is not passed in kernel parameters alone.
//
// A copy is aligned as its original is, modulo 16 bytes or its type's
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
  Merged, ///< They are copied into the image as part of a MergedRange.
  Direct, ///< They are sent from where they are.
};

struct RegionPlacement {
  size_t Offset = 0; ///< From the buffer's start to the copy of Begin.
  Transfer How = Transfer::None;

  bool isInImage() const {
    return How == Transfer::Staged || How == Transfer::Merged;
  }
};

/// The union of two or more regions that overlap or are adjacent.
struct MergedRange {
  const char *Begin, *End;
  size_t Offset; ///< From the buffer's start to the copy of Begin.
};

/// Gives each region an offset. It reads no host memory and does not call CUDA.
/// A placement keeps its memory from launch to launch.
class Placement {
public:
  /// Lays \p For out after \p Prefix bytes. It must outlive this placement.
  void place(const CaptureGraph &For, size_t Prefix);

  const CaptureGraph &graph() const {
    assert(Graph && "place() comes first");
    return *Graph;
  }
  const RegionPlacement &of(RegionId Id) const { return Regions[Id]; }
  const std::vector<MergedRange> &mergedRanges() const { return Merged; }
  /// The offset of the graph's batch number \p Index.
  size_t batchOffset(size_t Index) const { return BatchOffsets[Index]; }

  size_t prefixSize() const { return PrefixSize; }
  size_t imageSize() const { return ImageSize; }
  /// What the buffer's start must be aligned to.
  size_t alignment() const { return Alignment; }
  /// How much to get from cudaMalloc, so that an aligned buffer fits in it. It
  /// is 0 if the launch needs no buffer.
  size_t allocationSize() const;

private:
  size_t reserve(const char *Host, size_t Bytes, size_t Align);
  void mergeOverlapping();

  const CaptureGraph *Graph = nullptr;
  std::vector<RegionPlacement> Regions;
  std::vector<MergedRange> Merged;
  std::vector<size_t> BatchOffsets;
  size_t PrefixSize = 0, ImageSize = 0, Size = 0, Alignment = 1;
  bool NeedsBuffer = false;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_PLACEMENT_H
