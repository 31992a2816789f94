//===- Lookup.cpp - What a pointer outside all blocks leads to ------------===//

#include "runtime/heap/BlockTable.h"
#include "runtime/heap/Mappings.h"
#include "runtime/heap/NextLibrary.h"
#include "runtime/heap/Protection.h"
#include "runtime/heap/Stacks.h"
#include "runtime/heap/Statics.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <unistd.h>
#include <utility>

using namespace ferry::heap;

/// What is live is asked first, because addresses are reused and the records of
/// freed memory are never erased.
static HostExtent findOther(Address At, Address Frame) {
  if (auto Found = findInOwnFrames(At, Frame))
    return *Found;
  if (auto Found = findMapping(At))
    return *Found;
  if (auto Found = findStatic(At))
    return *Found;
  if (auto Found = findThreadLocal(At))
    return *Found;
  if (auto Found = findInStacks(At, Frame))
    return *Found;
  if (auto Found = findOtherMapping(At))
    return *Found;
  if (isInGuardPage(At) || isInGuardPage(At - 1))
    return {};
  Range BreakHeap = {Next.FirstBreak, addressOf(sbrk(0))};
  if (BreakHeap.contains(At) || wasAllocatorMemory(At) || isInEndedStack(At))
    return FreedExtent;
  return {};
}

void ferry_heap_find_other(const void *Pointer, const void *Frame,
                           HostExtent *Found) {
  *Found = {};
  Address At = addressOf(Pointer);
  if (At < PageSize || At >= AddressLimit || ferry_heap_problem() ||
      ferry_heap_find_block(Pointer, Found))
    return;
  ScopedValue KeepError(errno, 0);
  *Found = findOther(At, addressOf(Frame));
  if (Found->Kind == HostExtent::Static || Found->Kind == HostExtent::Stack) {
    recheckProtection({addressOf(Found->Begin), addressOf(Found->End)});
    *Found = readablePart(*Found, At).value_or(HostExtent());
  }
}

bool ferry_heap_ignore(bool Ignore) {
  // The next allocation that is recorded opens the fast path again.
  if (Ignore)
    ThisThread.FastLimit = 0;
  return std::exchange(ThisThread.Ignoring, Ignore);
}
