//===- Plan.h - How to launch one kernel ------------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_REGISTRY_PLAN_H
#define FERRY_RUNTIME_REGISTRY_PLAN_H

#include "runtime/format/Manifest.h"
#include "runtime/support/CudaApi.h"

namespace ferry::rt {

class HostCode;
class VariantSet;

/// Whether a launch of \p Kernel may do without a CaptureGraph. All that it
/// reads is in kernel parameters, with no container and no array of pointers,
/// or in snapshots with no pointers at all. Its arguments are passed as they
/// are.
bool mayNeedOnlyFrame(const format::Kernel &Kernel,
                      const format::Manifest &Manifest);

/// The bytes of stack that a kernel needs in order to recurse.
struct StackNeed {
  /// For the calls that lead to the recursion.
  uint64_t Entry = 0;
  uint64_t PerLevel = 0;
  /// What must be left when a guarded function starts: enough to get to the
  /// next check, or to trap.
  uint64_t Reserve = 0;

  /// Grows to serve a callee in another file too.
  void cover(const StackNeed &Callee);
};
/// It is all zeros for a manifest that has no stack frames.
StackNeed stackNeedOf(const format::Kernel &Kernel,
                      const format::Manifest &Manifest);

/// A kernel's entry in the manifest for one architecture, bound to the host's
/// addresses. It lives as long as the file that the kernel is in stays loaded.
struct Plan {
  const Cuda &Api;
  const format::ImageRecord &Image;
  const format::Manifest &Manifest;
  const format::Kernel &Kernel;
  /// What to launch: the carrier if there is one, or else the kernel itself.
  const void *Launched;
  /// The kernel as the program knows it.
  const void *Handle = Launched;
  /// The handle of format::SetUpKernel, if the device code has that.
  const void *SetUpKernel = nullptr;
  /// Null if no host code has a counterpart in the kernel's file.
  const HostCode *Code = nullptr;
  StackNeed Stack = stackNeedOf(Kernel, Manifest);
  /// In a linked plan, the kernel's frame is followed by this directory, and
  /// then by the frames of its callees. FrameSize counts them all.
  std::vector<uint64_t> Directory = {};
  uint32_t FrameSize = Kernel.Frame.Size;
  /// The name of a callee that has the same directory key as another, if any.
  const std::string *Ambiguous = nullptr;
  bool MayNeedOnlyFrame = mayNeedOnlyFrame(Kernel, Manifest);
  /// These are null unless the kernel reads values that are marked.
  const format::Specialization *Specialized = nullptr;
  const format::VariantRecord *VariantRecord = nullptr;
  /// Only VariantSet::of() reads and sets this.
  mutable VariantSet *Variants = nullptr;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_REGISTRY_PLAN_H
