//===- Registry.h - The plan for each kernel --------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_REGISTRY_REGISTRY_H
#define FERRY_RUNTIME_REGISTRY_REGISTRY_H

#include "runtime/format/Manifest.h"
#include "runtime/support/CudaApi.h"

namespace ferry::rt {

/// Whether all that \p Kernel reads rides in a parameter, and has only single
/// raw pointers in it.
bool isAllInParams(const format::Kernel &Kernel,
                   const format::Manifest &Manifest);

/// How to launch one kernel on one architecture. It lives as long as the file
/// that the kernel is in stays loaded.
struct Plan {
  const Cuda &Api;
  const format::ImageRecord &Image;
  const format::Manifest &Manifest;
  const format::Kernel &Kernel;
  /// What to launch: the carrier if there is one, or else the kernel itself.
  const void *Launched;
  /// In a linked plan, the kernel's frame is followed by this directory, and
  /// then by the frames of its callees. FrameSize counts them all.
  std::vector<uint64_t> Directory = {};
  uint32_t FrameSize = Kernel.Frame.Size;
  /// The name of a callee whose key another has too.
  const std::string *Ambiguous = nullptr;
  bool AllInParams = isAllInParams(Kernel, Manifest);
};

/// Sets \p Found to the plan on the current device for \p Handle, which is a
/// kernel or its carrier, or to null if the kernel reads no host data.
cudaError_t findPlan(const void *Handle, const Plan *&Found);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_REGISTRY_REGISTRY_H
