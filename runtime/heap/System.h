//===- System.h - Addresses, raw memory and locks ---------------*- C++ -*-===//
//
// The library runs inside malloc and mmap, and before any constructor. So what
// is here calls neither, needs no initialization, and leaves errno as it is.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_HEAP_SYSTEM_H
#define FERRY_RUNTIME_HEAP_SYSTEM_H

#include "runtime/format/HostExtent.h"

#include <atomic>
#include <cstddef>
#include <cstdint>

/// Marks a definition that takes the place of the C or C++ library's.
#define FERRY_INTERPOSE [[gnu::visibility("default")]]

namespace ferry::heap {

using format::HostExtent;
using Address = uintptr_t;

constexpr size_t PageSize = 4096;
constexpr size_t HugePageSize = size_t(2) << 20;
/// Linux gives out no higher address unless a program asks for one.
constexpr Address AddressLimit = Address(1) << 47;

inline Address addressOf(const void *Pointer) {
  return reinterpret_cast<Address>(Pointer);
}
template <typename T = char> T *pointerTo(Address At) {
  return reinterpret_cast<T *>(At); // NOLINT(performance-no-int-to-ptr)
}
constexpr Address alignDown(Address At, size_t Unit) {
  return At & ~(Unit - 1);
}
constexpr Address alignUp(Address At, size_t Unit) {
  return alignDown(At + Unit - 1, Unit);
}

struct Range {
  Address Begin = 0, End = 0;

  size_t size() const { return End - Begin; }
  bool contains(Address At) const { return Begin <= At && At < End; }
  /// Whether \p At is in the range or at its end.
  bool reaches(Address At) const { return Begin <= At && At <= End; }
};

inline HostExtent extentOf(Range Bytes, HostExtent::Origin Kind,
                           bool Writable = true) {
  return {pointerTo(Bytes.Begin), pointerTo(Bytes.End), Kind, Writable};
}
constexpr HostExtent FreedExtent = {nullptr, nullptr, HostExtent::Freed, true};

/// Maps zeroed memory that no table records. \returns null on failure.
void *mapRaw(size_t Size);
/// Maps the first \p Size bytes of a file to read. \returns null on failure.
void *mapRawFile(int Descriptor, size_t Size);
void unmapRaw(void *Memory, size_t Size);
/// Lets Linux take the whole pages in \p Bytes back. They stay readable.
void discardPages(Range Bytes);

bool isReadable(Address At);
bool isWritable(Address At);
/// Whether each page of \p Bytes is mapped, with any protection.
bool isMapped(Range Bytes);

/// These print a line on standard error. The second then aborts.
void say(const char *Message);
[[noreturn]] void die(const char *Message);

/// A lock that a sanitizer does not intercept, and that can be held over fork.
class Lock {
public:
  /// Holds the lock, unless a signal handler has interrupted its own thread's
  /// use of it. Then the guard is false, and the data must be left alone.
  class Guard {
  public:
    explicit Guard(Lock &Wanted);
    ~Guard();
    Guard(const Guard &) = delete;
    Guard &operator=(const Guard &) = delete;
    explicit operator bool() const { return Usable; }

  private:
    Lock *Taken = nullptr;
    bool Usable = true;
  };

  /// Between these calls, the fork handlers of other libraries may still use
  /// the data on this thread.
  void beforeFork();
  void afterFork();

private:
  bool acquire();
  void release();

  std::atomic<const void *> Owner = nullptr;
  bool HeldForFork = false;
};

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_SYSTEM_H
