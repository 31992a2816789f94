//===- BufferPacker.h - Copy, relocate and send the regions -----*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_BUFFERPACKER_H
#define FERRY_RUNTIME_CAPTURE_BUFFERPACKER_H

#include "runtime/capture/Placement.h"
#include "runtime/memory/DeviceContext.h"

namespace ferry::rt {

/// Holds the staging image of one buffer. A packer keeps its memory from launch
/// to launch.
class BufferPacker {
public:
  /// Copies each region to the image or to its parameter, and relocates each
  /// pointer there to its target's copy. \p Allocation is device memory of
  /// \p For's allocationSize(). \p For must outlive this packer.
  /// \p Copied, if given, sees each copy before its pointers are relocated.
  using CopyVisitor = std::function<void(HostRange, char *Staged, RegionId)>;
  void pack(const Placement &For, char *Allocation,
            const CopyVisitor &Copied = {});
  /// Sends the image, with \p Prefix at its start, and the direct blocks. Until
  /// \p Stream is waited for, the next pack() needs keepUntilSent() first. That
  /// is not so with \p KeepsImage.
  cudaError_t upload(DeviceContext &To, const char *Prefix, cudaStream_t Stream,
                     bool KeepsImage = false);
  cudaError_t uploadDirectBlocks(DeviceContext &To, cudaStream_t Stream);
  cudaError_t keepUntilSent(DeviceContext &To, cudaStream_t Stream);

  const Placement &placement() const {
    assert(Layout && "pack() comes first");
    return *Layout;
  }
  /// The device address of the buffer, and so of the prefix.
  char *start() const { return Start; }
  /// What \p Host, a pointer in or around a region, is relocated to.
  char *deviceAddress(RegionId Id, const char *Host) const;
  /// What the pointer to a region is relocated to.
  char *deviceAddress(RegionId Id) const {
    return deviceAddress(Id, Layout->graph().Regions[Id].Base);
  }
  /// Where the image has the byte that goes to \p OnDevice.
  char *inImage(const char *OnDevice) { return Image + (OnDevice - Start); }
  /// The regions and blocks in the buffer, sorted by host address. A container
  /// in a batch is not among them.
  std::vector<Mapping> mappings() const;
  /// The pointers in the buffer that pack() has relocated.
  std::vector<Relocation> relocations() const;
  /// Sets the pointers in the image again, after its bytes were replaced.
  void relocate();
  /// The host memory that it keeps.
  size_t capacity() const { return LargeImage.capacity(); }

private:
  char *stagedBegin(RegionId Id);
  void storePointer(RegionId In, const char *Field, const char *Value);
  bool relocatePointersTo(RegionId Id, const PointerSite &From, bool MayGuess);
  bool relocateAll(bool InParallel, bool MayGuess);
  void packBatch(const ContainerBatch &Batch, size_t Offset,
                 const CopyVisitor &Copied);
  void visitCopies(const CopyVisitor &Copied);

  const Placement *Layout = nullptr;
  /// Image is one of these two.
  std::vector<char> SmallImage, LargeImage;
  char *Image = nullptr, *Start = nullptr;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_BUFFERPACKER_H
