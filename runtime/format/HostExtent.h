//===- HostExtent.h - What libferry_heap knows of an address ----*- C++ -*-===//
//
// libferry_heap is linked only on request, so libferry_rt and the simulator
// refer to its functions weakly. A null function means that it is not loaded.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_FORMAT_HOSTEXTENT_H
#define FERRY_RUNTIME_FORMAT_HOSTEXTENT_H

#include <cstdint>

namespace ferry::format {

/// The ELF section where the compiler puts the shadows of device variables.
constexpr char ShadowSection[] = "ferry_shadows";

/// The memory around a host pointer, which may also point to its end.
struct HostExtent {
  enum Origin : uint8_t {
    Unknown,
    Freed,   ///< It was allocated once. Begin and End are not set.
    Shadow,  ///< The section of the host's stand-ins for device variables.
    Block,   ///< Exactly the bytes that malloc or new was asked for.
    Mapping, ///< The readable part of an anonymous mapping.
    Static,  ///< It holds a variable or a literal, and may hold its neighbors.
    Stack,   ///< It holds a local variable, and its neighbors too.
  };
  const char *Begin = nullptr, *End = nullptr;
  Origin Kind = Unknown;
  /// It is false if any part of the extent is read-only.
  bool Writable = true;
  /// If it is false for a Mapping, these are the bytes around the pointer that
  /// can be written all the same.
  const char *WritableBegin = nullptr, *WritableEnd = nullptr;

  bool isLive() const { return Kind >= Block; }
};

} // namespace ferry::format

extern "C" {
/// Finds the live Block that \p Pointer is in or at the end of. It takes no
/// lock and makes no system call, and \p Pointer may be made of any bits. In a
/// block with guard pages, the extent is the readable part around \p Pointer.
[[gnu::weak, gnu::visibility("default")]] bool
ferry_heap_find_block(const void *Pointer, ferry::format::HostExtent *Found);
/// Finds what else \p Pointer leads to. What lies below \p Frame on the stack
/// of this thread is Freed. If \p Pointer is both the end of one variable and
/// the start of the next, the extent has both. A Shadow is never joined with
/// a variable, so the end of one that touches the section's start is a Shadow.
[[gnu::weak, gnu::visibility("default")]] void
ferry_heap_find_other(const void *Pointer, const void *Frame,
                      ferry::format::HostExtent *Found);
/// Says whether the memory that this thread allocates or maps from now on stays
/// unknown. \returns the previous setting.
[[gnu::weak, gnu::visibility("default")]] bool ferry_heap_ignore(bool Ignore);
/// Begins or ends a hold of this thread. Holds nest. A Block or a Mapping that
/// is found during a hold stays readable until its end, even if another thread
/// calls free, realloc or munmap. It is Freed from then on, and may hold any
/// bytes. A hold does not guard against mremap, mprotect, dlclose or the end of
/// a thread.
[[gnu::weak, gnu::visibility("default")]] void ferry_heap_hold(bool Hold);
/// Why the library does not see the process's allocations, or null if it does.
[[gnu::weak, gnu::visibility("default")]] const char *ferry_heap_problem();
}

namespace ferry::format {

/// Ferry's own memory may take the place of a block that the program has freed.
/// A dangling pointer must not seem alive for that.
class IgnoreAllocations {
public:
  explicit IgnoreAllocations(bool Ignore = true)
      : Before(ferry_heap_ignore && ferry_heap_ignore(Ignore)) {}
  ~IgnoreAllocations() {
    if (ferry_heap_ignore)
      ferry_heap_ignore(Before);
  }
  IgnoreAllocations(const IgnoreAllocations &) = delete;
  IgnoreAllocations &operator=(const IgnoreAllocations &) = delete;

private:
  bool Before;
};

/// A launch may follow a stale pointer to memory that another thread is about
/// to free. This keeps such memory readable until the end of the scope.
class HoldMemory {
public:
  explicit HoldMemory(bool Hold = true) : Holds(Hold && ferry_heap_hold) {
    if (Holds)
      ferry_heap_hold(true);
  }
  ~HoldMemory() {
    if (Holds)
      ferry_heap_hold(false);
  }
  HoldMemory(const HoldMemory &) = delete;
  HoldMemory &operator=(const HoldMemory &) = delete;

private:
  bool Holds;
};

} // namespace ferry::format

#endif // FERRY_RUNTIME_FORMAT_HOSTEXTENT_H
