//===- AddressKinds.cpp - Who can use an address --------------------------===//

#include "runtime/memory/AddressKinds.h"

#include <atomic>
#include <cerrno>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

using namespace ferry;
using namespace ferry::rt;

static constexpr uintptr_t PageSize = 4096;

/// Asking CUDA costs a tenth of a launch, so the answer is cached for device
/// and managed memory.
bool rt::isOnDevice(const Cuda &Api, const char *Pointer) {
  static std::atomic<const char *> Known[1024];
  auto Bits = reinterpret_cast<uintptr_t>(Pointer);
  std::atomic<const char *> &Slot = Known[(Bits * 0x9e3779b97f4a7c15) >> 54];
  if (Slot.load(std::memory_order_relaxed) == Pointer)
    return true;
  cudaPointerAttributes Found;
  if (Api.PointerGetAttributes(&Found, Pointer) ||
      Found.type == cudaMemoryTypeUnregistered)
    return false;
  if (Found.type == cudaMemoryTypeHost)
    return Found.devicePointer == Pointer;
  Slot.store(Pointer, std::memory_order_relaxed);
  return true;
}

bool rt::readsPageableMemory(const Cuda &Api) {
  int Device = 0, CanRead = 0;
  if (!Api.GetDevice(&Device))
    Api.DeviceGetAttribute(&CanRead, cudaDevAttrPageableMemoryAccess, Device);
  return CanRead;
}

static uintptr_t pageOf(const char *Address) {
  return reinterpret_cast<uintptr_t>(Address) & -PageSize;
}

/// Linux reads the new signal mask before it looks at what to do with it. So a
/// call with no valid action changes nothing, and its error tells whether the
/// mask could be read.
static bool isPageReadable(uintptr_t Page) {
  int Saved = errno;
  bool Readable = Page &&
                  syscall(SYS_rt_sigprocmask, -1, Page, nullptr, 8) == -1 &&
                  errno == EINVAL;
  errno = Saved;
  return Readable;
}

bool rt::isReadable(HostRange Range) {
  if (Range.empty())
    return Range.Begin == Range.End;
  uintptr_t Last = pageOf(Range.End - 1);
  if (!isPageReadable(Last))
    return false;
  for (uintptr_t Page = pageOf(Range.Begin); Page < Last; Page += PageSize)
    if (!isPageReadable(Page))
      return false;
  return true;
}

bool rt::tryCopy(char *To, HostRange From) {
  iovec Local = {To, From.size()};
  iovec Remote = {const_cast<char *>(From.Begin), From.size()};
  int Saved = errno;
  ssize_t Copied = process_vm_readv(getpid(), &Local, 1, &Remote, 1, 0);
  bool Forbidden = Copied < 0 && errno != EFAULT;
  errno = Saved;
  // A sandbox may forbid the call, and a missed touch would go unnoticed.
  if (Forbidden && isReadable(From))
    Copied = std::copy(From.Begin, From.End, To) - To;
  return Copied == static_cast<ssize_t>(From.size());
}

HostRange rt::readablePart(HostRange Wanted, HostRange Known) {
  auto StartOfPage = [](const char *At) {
    return At - (reinterpret_cast<uintptr_t>(At) - pageOf(At));
  };
  HostRange Found = {StartOfPage(Known.Begin),
                     StartOfPage(std::max(Known.End - 1, Known.Begin)) +
                         PageSize};
  while (Found.End < Wanted.End && isPageReadable(pageOf(Found.End)))
    Found.End += PageSize;
  while (Found.Begin > Wanted.Begin && isPageReadable(pageOf(Found.Begin - 1)))
    Found.Begin -= PageSize;
  return {std::clamp(Wanted.Begin, Found.Begin, Found.End),
          std::clamp(Wanted.End, Found.Begin, Found.End)};
}
