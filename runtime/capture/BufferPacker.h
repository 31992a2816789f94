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
  void pack(const Placement &For, char *Allocation);
  /// Sends the image, with \p Prefix at its start, and the direct regions.
  cudaError_t upload(DeviceContext &To, const char *Prefix,
                     cudaStream_t Stream);
  /// Replaces the image by what the device has, and waits for \p Stream.
  cudaError_t download(cudaStream_t Stream);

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
  /// Where the byte at \p Host is in the image or in a parameter, or null if
  /// the region leaves that byte out.
  char *stagedAddress(RegionId Id, const char *Host);
  /// The regions in the buffer, sorted by host address.
  std::vector<Mapping> mappings() const;

private:
  void relocatePointersTo(RegionId Id);
  void packBatch(const ContainerBatch &Batch, size_t Offset);

  const Placement *Layout = nullptr;
  std::vector<char> Image;
  char *Start = nullptr;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_BUFFERPACKER_H
