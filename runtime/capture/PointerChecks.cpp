//===- PointerChecks.cpp - Pointers that are not relocated ----------------===//

#include "runtime/capture/PointerChecks.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/memory/AddressKinds.h"

#include <atomic>
#include <dlfcn.h>

using namespace ferry;
using namespace ferry::rt;
using format::TypeKind;

cudaError_t rt::checkCodePointer(const CaptureGraph &Graph,
                                 const PointerSite &Site) {
  const auto *Pointer = readAs<const char *>(Site.Address);
  if (Dl_info Where; !Pointer || !dladdr(Pointer, &Where))
    return cudaSuccess;
  if (Graph.typeOf(*Site.Link).Kind == TypeKind::Code)
    return refuse(*Graph.ThePlan,
                  "'" + pathTo(Graph, Site) + "' is the address of host code",
                  "call the function by name, or choose it in the kernel");
  return refuse(*Graph.ThePlan,
                "it makes a virtual call on the host object '" +
                    pathTo(Graph, Site) + "', or uses a virtual base",
                "call the function on the object's own type, declare "
                "it final, or construct the object in device code");
}

void rt::checkPassedPointer(const Plan &P, const format::Link &Link,
                            const std::string &Argument, const char *Pointer) {
  // Asking CUDA costs a tenth of a launch, and only a warning depends on the
  // answer. So one answer stands for the 2 MiB around the pointer.
  static std::atomic<uint64_t> Checked[1024];
  constexpr uint64_t Mix = 0x9e3779b97f4a7c15;
  uint64_t Key = (reinterpret_cast<uintptr_t>(&Link) * Mix +
                  (reinterpret_cast<uintptr_t>(Pointer) >> 21)) *
                 Mix;
  std::atomic<uint64_t> &Slot = Checked[Key >> 54];
  if (!Pointer || Slot.load(std::memory_order_relaxed) == Key)
    return;
  Slot.store(Key, std::memory_order_relaxed);
  // The end of an array in device memory belongs to no allocation.
  if (isOnDevice(P.Api, Pointer) || isOnDevice(P.Api, Pointer - 1) ||
      !isReadable({Pointer, Pointer + 1}) || readsPageableMemory(P.Api) ||
      !isFirstWarning(&Link, Doubt::HostPointer))
    return;
  warn(P,
       "may follow '" + Argument + Link.Path +
           "', which is passed by value and points to host memory that the "
           "device cannot read",
       "pass a reference, a std::span or device memory; Ferry has no heap.cfg "
       "yet that would find its size");
}
