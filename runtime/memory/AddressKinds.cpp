//===- AddressKinds.cpp - Who can use an address --------------------------===//

#include "runtime/memory/AddressKinds.h"

#include "runtime/format/GuardedPages.h"
#include "runtime/format/HostExtent.h"

#include <atomic>
#include <cerrno>
#include <ctime>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

using namespace ferry;
using namespace ferry::rt;
using format::HostPageSize;

static std::atomic<uint64_t> Frees;

bool rt::knowsHeap() {
  static const bool Knows = ferry_heap_problem && !ferry_heap_problem();
  return Knows;
}

void rt::forgetDeviceAddresses() { ++Frees; }

/// Asking CUDA costs a tenth of a launch, so the answer is cached for device
/// and managed memory. It holds until the program frees such memory. Code that
/// Ferry has not compiled frees it unseen, so it also ends with the clock's
/// tick.
Reach rt::reachOf(const Cuda &Api, const char *Pointer) {
  static std::atomic<uint64_t> Known[1024];
  constexpr uint64_t Mix = 0x9e3779b97f4a7c15;
  timespec Now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &Now);
  uint64_t Epoch = ((uint64_t(Now.tv_sec) << 30) + Now.tv_nsec) * Mix +
                   Frees.load(std::memory_order_relaxed);
  auto Bits = reinterpret_cast<uintptr_t>(Pointer);
  const uint64_t Key = (Bits + Epoch * Mix) << 1;
  std::atomic<uint64_t> &Slot = Known[Bits * Mix >> 54];
  // The lowest bit is set for managed memory.
  if (uint64_t Difference = Slot.load(std::memory_order_relaxed) ^ Key;
      Difference <= 1)
    return Difference ? Reach::Both : Reach::Device;
  cudaPointerAttributes Found;
  if (Api.PointerGetAttributes(&Found, Pointer) ||
      Found.type == cudaMemoryTypeUnregistered)
    return Reach::Unknown;
  if (Found.type == cudaMemoryTypeHost)
    return Found.devicePointer == Pointer ? Reach::Both : Reach::Unknown;
  bool Managed = Found.type == cudaMemoryTypeManaged;
  Slot.store(Key | Managed, std::memory_order_relaxed);
  return Managed ? Reach::Both : Reach::Device;
}

bool rt::readsPageableMemory(const Cuda &Api) {
  int Device = 0, CanRead = 0;
  if (!Api.GetDevice(&Device))
    Api.DeviceGetAttribute(&CanRead, cudaDevAttrPageableMemoryAccess, Device);
  return CanRead;
}

static uintptr_t pageOf(const char *Address) {
  return reinterpret_cast<uintptr_t>(Address) & -HostPageSize;
}

/// Linux reads the new signal mask before it looks at what to do with it. So a
/// call with no valid action changes nothing, and its error tells whether the
/// mask could be read.
static bool isPageReadable(uintptr_t Page) {
  auto IsGuarded = [&] {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto *Start = reinterpret_cast<const void *>(Page);
    return ferry_heap_guard_at &&
           ferry_heap_guard_at(Start) != format::Guard::None;
  };
  int Saved = errno;
  bool Readable =
      Page && (IsGuarded() ||
               (syscall(SYS_rt_sigprocmask, -1, Page, nullptr, 8) == -1 &&
                errno == EINVAL) ||
               IsGuarded());
  errno = Saved;
  return Readable;
}

Segment rt::segmentOf(const void *Address) {
  Segment Found = {Address};
  dl_iterate_phdr(
      [](dl_phdr_info *Library, size_t, void *Data) {
        auto &S = *static_cast<Segment *>(Data);
        uintptr_t Offset =
            reinterpret_cast<uintptr_t>(S.Address) - Library->dlpi_addr;
        for (int I = 0; I < Library->dlpi_phnum; ++I) {
          const ElfW(Phdr) &Header = Library->dlpi_phdr[I];
          if (Header.p_type == PT_LOAD &&
              Offset - Header.p_vaddr < Header.p_memsz)
            S = {S.Address,
                 Library->dlpi_addr,
                 !*Library->dlpi_name,
                 (Header.p_flags & PF_W) != 0,
                 true,
                 Library->dlpi_name};
        }
        return int(S.Found);
      },
      &Found);
  return Found;
}

bool rt::isReadable(HostRange Range) {
  if (Range.empty())
    return Range.Begin == Range.End;
  if (format::HostExtent Block; ferry_heap_find_block &&
                                ferry_heap_find_block(Range.Begin, &Block) &&
                                Range.End <= Block.End)
    return true;
  uintptr_t Last = pageOf(Range.End - 1);
  if (!isPageReadable(Last))
    return false;
  for (uintptr_t Page = pageOf(Range.Begin); Page < Last; Page += HostPageSize)
    if (!isPageReadable(Page))
      return false;
  return true;
}

static const auto *const FirstBreak = static_cast<const char *>(sbrk(0));

static HostRange stackOfThisThread() {
  pthread_attr_t Attributes;
  void *Lowest = nullptr;
  size_t Size = 0;
  if (!pthread_getattr_np(pthread_self(), &Attributes)) {
    pthread_attr_getstack(&Attributes, &Lowest, &Size);
    pthread_attr_destroy(&Attributes);
  }
  return {static_cast<char *>(Lowest), static_cast<char *>(Lowest) + Size};
}

bool rt::isOnOwnStack(const char *Pointer) {
  static thread_local const HostRange Stack = stackOfThisThread();
  const auto *Here = static_cast<const char *>(__builtin_frame_address(0));
  return Stack.contains({Here, Here}) && Here <= Pointer && Pointer < Stack.End;
}

HostMapping rt::hostMappingOf(const char *Pointer) {
  // The stack and the main heap take no system call.
  if (isOnOwnStack(Pointer) ||
      (FirstBreak && FirstBreak <= Pointer && Pointer < sbrk(0)))
    return HostMapping::Readable;
  if (isPageReadable(pageOf(Pointer)))
    return HostMapping::Readable;
  // It does nothing to private memory, but fails where there is no mapping.
  int Saved = errno;
  bool Mapped = !syscall(SYS_msync, pageOf(Pointer), HostPageSize, MS_ASYNC);
  errno = Saved;
  return Mapped ? HostMapping::Reserved : HostMapping::Absent;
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
                         HostPageSize};
  while (Found.End < Wanted.End && isPageReadable(pageOf(Found.End)))
    Found.End += HostPageSize;
  while (Found.Begin > Wanted.Begin && isPageReadable(pageOf(Found.Begin - 1)))
    Found.Begin -= HostPageSize;
  return {std::clamp(Wanted.Begin, Found.Begin, Found.End),
          std::clamp(Wanted.End, Found.Begin, Found.End)};
}
