//===- KernelChanges.h - Copies before and after a kernel -------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_KERNELCHANGES_H
#define FERRY_RUNTIME_CAPTURE_KERNELCHANGES_H

#include "runtime/capture/BufferPacker.h"

namespace ferry::rt {

/// Host bytes that may come back, with their copy as it was sent and as the
/// kernel has left it. The bytes in which the two differ go to the host.
struct ReturnedSpan : HostRange {
  char *OnDevice = nullptr;
  /// Null for a direct block, which is compared with Original on the device.
  char *Before = nullptr, *After = nullptr;
  char *Original = nullptr;
  /// These sum up the nodes that may write here.
  uint8_t WriteUnit = 8;
  bool HoldsAddresses = false, HoldsDeviceAddresses = false;
};

/// The spans of one launch, by host address. The accessors see only those in
/// the staging image.
class KernelChanges {
public:
  /// Waits for the kernel in \p Stream, and fetches the staged spans.
  cudaError_t download(BufferPacker &Packer, cudaStream_t Stream);

  const std::vector<ReturnedSpan> &spans() const { return Spans; }
  /// A span that overlaps \p Bytes, or null.
  const ReturnedSpan *findSpan(HostRange Bytes) const;
  bool hasChanged(HostRange Bytes) const;
  /// Both fill \p To with \p Bytes, and take from the host what is in no span.
  void readBefore(HostRange Bytes, char *To) const;
  void readAfter(HostRange Bytes, char *To) const;
  /// Makes \p Bytes go to the host, even where they have not changed.
  void keepWhole(HostRange Bytes);
  /// Leaves \p Bytes as the host has them.
  void discard(HostRange Bytes);
  /// Makes the host get \p Value for the pointer at \p Field.
  void replacePointer(const char *Field, const char *Value);

  /// Whether one of those three has made a span differ from the device's copy.
  bool wasEdited() const { return Edited; }
  /// The host memory that it keeps.
  size_t capacity() const { return Downloaded.capacity(); }

private:
  template <class Visitor> void forEachStaged(HostRange Bytes, Visitor) const;
  void read(HostRange Bytes, char *ReturnedSpan::*Version, char *To) const;

  std::vector<ReturnedSpan> Spans;
  std::vector<char> Downloaded;
  bool Edited = false;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_KERNELCHANGES_H
