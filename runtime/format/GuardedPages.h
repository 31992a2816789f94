//===- GuardedPages.h - Host pages whose data is on a device ----*- C++ -*-===//
//
// libferry_rt decides which pages to guard, and moves their data. libferry_heap
// protects them, and notices each use by the host: a fault, a call that hands
// them to Linux or to a library, or `free`. It then calls the PageOwner.
//
// As in HostExtent.h, the functions are weak.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_FORMAT_GUARDEDPAGES_H
#define FERRY_RUNTIME_FORMAT_GUARDEDPAGES_H

#include <cstddef>
#include <cstdint>

namespace ferry::format {

constexpr size_t HostPageSize = 4096;
/// A block or a variable of this size can stay on a device. It starts at a
/// page, and has the rest of its last page to itself.
constexpr size_t MinResidentSize = size_t(64) << 10;

/// The order matters: each forbids more than the one before.
enum class Guard : uint8_t {
  None,
  Open, ///< The owner knows the page, but the host may do anything with it.
  ReadOnly,
  NoAccess,
};

struct PageRange {
  const char *Begin = nullptr, *End = nullptr;
};

struct HostAccess : PageRange {
  bool Writes = false;
  /// The function that is given the bytes, or else the faulting instruction.
  const char *Call = nullptr;
  const void *Instruction = nullptr;
};

/// The first three functions run on a service thread.
struct PageOwner {
  /// Gives the host its current values, and permits the access.
  void (*Open)(const HostAccess &);
  /// Lets the host read all that it has.
  void (*FetchAll)(const char *Reason);
  /// Removes the guards from these pages, or with an empty range from all.
  void (*Evict)(PageRange, const char *Reason);
  /// CUDA has registered host memory, which kernels now use in place.
  void (*Registered)();
  /// An allocation of this thread has failed. \returns true if it is worth
  /// trying again, and has then cleared CUDA's last error.
  bool (*MakeRoom)(size_t Bytes);
  /// The program frees \p Block. \returns true if its pages stay guarded, in
  /// which case the caller keeps it for Reuse, or calls this again.
  bool (*Release)(PageRange Block, bool MayKeep);
  /// \returns false if such a block has lost its guards meanwhile.
  bool (*Reuse)(PageRange Block, bool Zeroed);
};

/// A whole block or a variable that may stay on a device.
struct GuardableExtent : PageRange {
  /// The whole pages that nothing else uses. They may go on past End.
  PageRange Pages;
};

} // namespace ferry::format

#define FERRY_HEAP_API [[gnu::weak, gnu::visibility("default")]]
extern "C" {
/// Starts to handle faults. It must come before the first guard.
FERRY_HEAP_API bool ferry_heap_set_owner(const ferry::format::PageOwner *Owner);
/// Runs \p Job on a service thread, and waits for it.
FERRY_HEAP_API void ferry_heap_serve(void (*Job)(void *), void *Argument);
/// \returns whether this thread was deferring signals before.
FERRY_HEAP_API bool ferry_heap_defer_signals(bool Defer);
/// Why no launch may guard pages now, or null.
FERRY_HEAP_API const char *ferry_heap_obstacle();

/// Finds the block, or the variable that the compiler has padded, that \p
/// Pointer is in or at the end of.
FERRY_HEAP_API bool
ferry_heap_find_guardable(const void *Pointer,
                          ferry::format::GuardableExtent *Found);
/// The compiler calls these for each variable that it has padded.
FERRY_HEAP_API void ferry_heap_add_variable(const void *Address, size_t Size);
FERRY_HEAP_API void ferry_heap_remove_variable(const void *Address,
                                               size_t Size);

FERRY_HEAP_API ferry::format::Guard ferry_heap_guard_at(const void *Pointer);
/// Changes only the record of the guards. From then on a call that is given
/// these pages goes to the owner, unless ferry_heap_visit_pins() tells of it.
FERRY_HEAP_API bool ferry_heap_mark_pages(ferry::format::PageRange Pages,
                                          ferry::format::Guard Level);
/// Visits the pages in \p Within that a call or a library is using.
FERRY_HEAP_API void
ferry_heap_visit_pins(ferry::format::PageRange Within,
                      void (*Visit)(void *, ferry::format::PageRange),
                      void *Argument);
FERRY_HEAP_API bool ferry_heap_guard_pages(ferry::format::PageRange Pages,
                                           ferry::format::Guard Level);
/// Lets \p Fill write the contents of NoAccess pages at another address, so
/// that no thread sees them half filled. If it succeeds, they get \p Level.
FERRY_HEAP_API bool ferry_heap_fill_pages(
    ferry::format::PageRange Pages, ferry::format::Guard Level,
    bool (*Fill)(void *, char *To, size_t Offset, size_t Size), void *Argument);
/// Gives the pages of a block back to Linux. They then hold zeros.
FERRY_HEAP_API bool ferry_heap_discard_pages(ferry::format::PageRange Pages);

/// Compiled code calls this for each pointer that it hands to a function of
/// NVIDIA's libraries that HostCalls.def does not list.
FERRY_HEAP_API void ferry_heap_before_call(const void *Pointer,
                                           const char *Function);
/// The same for CUDA's runtime, whose other functions take only small structs
/// and results. It opens a page's worth of bytes, and not the whole block.
FERRY_HEAP_API void ferry_heap_before_cuda_call(const void *Pointer,
                                                const char *Function);
}
#undef FERRY_HEAP_API

namespace ferry::format {

/// Waits for \p Job, which runs on a service thread and may change its current
/// device. It may be called from a signal handler.
template <class Function> void serve(Function Job) {
  ferry_heap_serve([](void *Data) { (*static_cast<Function *>(Data))(); },
                   &Job);
}

/// A signal handler may use resident data or call `exit`, which need the locks
/// that its thread may hold. This keeps it waiting until the end of the scope.
class DeferSignals {
public:
  explicit DeferSignals(bool Defer = true)
      : Ends(Defer && ferry_heap_defer_signals &&
             !ferry_heap_defer_signals(true)) {}
  ~DeferSignals() {
    if (Ends)
      ferry_heap_defer_signals(false);
  }
  DeferSignals(const DeferSignals &) = delete;
  DeferSignals &operator=(const DeferSignals &) = delete;

private:
  bool Ends;
};

} // namespace ferry::format

#endif // FERRY_RUNTIME_FORMAT_GUARDEDPAGES_H
