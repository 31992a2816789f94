//===- CarriedBytes.h - What the simulator is told --------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_FORMAT_CARRIEDBYTES_H
#define FERRY_RUNTIME_FORMAT_CARRIEDBYTES_H

namespace ferry::format {

/// Bytes that a launch has copied for its kernel.
struct CarriedBytes {
  const char *Begin, *End;
  /// What the kernel changes in them is written back, or fails the launch.
  bool Writable;
  /// The original, as the source names it, or null. The simulator copies it.
  const char *Name = nullptr;
};

} // namespace ferry::format

#endif // FERRY_RUNTIME_FORMAT_CARRIEDBYTES_H
