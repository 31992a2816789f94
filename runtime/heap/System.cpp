//===- System.cpp - Addresses, raw memory and locks -----------------------===//

#include "runtime/heap/System.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <initializer_list>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace ferry::heap;

/// \returns the result, or the negated error number.
static long systemCall(long Number, long A = 0, long B = 0, long C = 0,
                       long D = 0, long E = 0, long F = 0) {
  int Saved = errno;
  long Result = syscall(Number, A, B, C, D, E, F);
  if (Result == -1)
    Result = -errno;
  errno = Saved;
  return Result;
}

void *ferry::heap::mapRaw(size_t Size) {
  long At = systemCall(SYS_mmap, 0, Size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  if (At < 0)
    return nullptr;
  // The tables are sparse, so a huge page would be mostly waste.
  systemCall(SYS_madvise, At, Size, MADV_NOHUGEPAGE);
  return pointerTo(At);
}

void *ferry::heap::mapRawFile(int Descriptor, size_t Size) {
  long At = systemCall(SYS_mmap, 0, Size, PROT_READ, MAP_PRIVATE, Descriptor);
  return At < 0 ? nullptr : pointerTo(At);
}

void ferry::heap::unmapRaw(void *Memory, size_t Size) {
  systemCall(SYS_munmap, addressOf(Memory), Size);
}

void ferry::heap::discardPages(Range Bytes) {
  Range Pages = {alignUp(Bytes.Begin, PageSize),
                 alignDown(Bytes.End, PageSize)};
  if (Pages.Begin < Pages.End)
    systemCall(SYS_madvise, Pages.Begin, Pages.size(), MADV_DONTNEED);
}

bool ferry::heap::isReadable(Address At) {
  // Linux reads the signal set before it refuses the invalid operation.
  constexpr long SetSize = 8, NoOperation = -1;
  return systemCall(SYS_rt_sigprocmask, NoOperation, alignDown(At, SetSize), 0,
                    SetSize) == -EINVAL;
}

bool ferry::heap::isWritable(Address At) {
  // Linux adds zero to the word atomically. At worst, that wakes a waiter on
  // the word spuriously, which each user of a futex must allow for.
  int Unused = 0;
  return systemCall(SYS_futex, addressOf(&Unused), FUTEX_WAKE_OP_PRIVATE, 0, 0,
                    alignDown(At, sizeof(int)),
                    FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1)) >= 0;
}

bool ferry::heap::isMapped(Range Bytes) {
  Address First = alignDown(Bytes.Begin, PageSize);
  return systemCall(SYS_msync, First, Bytes.End - First, MS_ASYNC) == 0;
}

void ferry::heap::say(const char *Message) {
  for (const char *Part : {"ferry: ", Message, "\n"})
    systemCall(SYS_write, STDERR_FILENO, addressOf(Part), std::strlen(Part));
}

void ferry::heap::die(const char *Message) {
  say(Message);
  std::abort();
}

bool Lock::acquire() {
  for (unsigned Tries = 0;; ++Tries) {
    const void *Holder = nullptr;
    if (Owner.compare_exchange_strong(Holder, &ThisThread,
                                      std::memory_order_acquire))
      return true;
    if (Holder == &ThisThread)
      return false;
    // Sleeping lets a holder with a lower priority run.
    static constexpr timespec Pause = {0, 50'000};
    if (Tries < 100)
      systemCall(SYS_sched_yield);
    else
      systemCall(SYS_nanosleep, addressOf(&Pause));
  }
}

void Lock::release() { Owner.store(nullptr, std::memory_order_release); }

void Lock::beforeFork() {
  bool Acquired = acquire();
  HeldForFork = Acquired;
}

void Lock::afterFork() {
  if (!HeldForFork)
    return;
  HeldForFork = false;
  release();
}

Lock::Guard::Guard(Lock &Wanted) {
  if (Wanted.acquire())
    Taken = &Wanted;
  else
    Usable = Wanted.HeldForFork;
}

Lock::Guard::~Guard() {
  if (Taken)
    Taken->release();
}
