//===- Stacks.cpp - The stacks of threads ---------------------------------===//

#include "runtime/heap/Stacks.h"
#include "runtime/heap/NextLibrary.h"
#include "runtime/heap/RangeMap.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

using namespace ferry::heap;
using ferry::format::IgnoreAllocations;

/// The stack pointer with which the program started.
extern "C" [[gnu::visibility("default")]] void *__libc_stack_end;

namespace {

struct ThreadStack {
  /// The thread that runs on it, or null once that has ended.
  const ThreadState *Owner;

  bool operator==(ThreadStack Other) const { return Owner == Other.Owner; }
};

} // namespace

static Lock TableLock;
/// The stacks of the threads that pthread_create has started.
static RangeMap<ThreadStack> Table;

Lock &ferry::heap::stacksLock() { return TableLock; }

/// The mapped part of the main thread's stack, if it holds \p At. Linux keeps a
/// gap below that stack, so it ends at the first page that is not mapped.
static std::optional<Range> mainStackAround(Address At) {
  static std::atomic<Address> KnownBottom;
  Address Top = addressOf(__libc_stack_end);
  Address Bottom = KnownBottom.load(std::memory_order_relaxed);
  if (!Bottom)
    Bottom = alignDown(Top, PageSize);
  // Comparing with a size that no stack has saves most addresses a system call.
  constexpr size_t Implausible = size_t(64) << 30;
  if (At >= Top || Top - At > Implausible ||
      (At < Bottom && !isMapped({At, Bottom})))
    return std::nullopt;

  for (size_t Step = PageSize; Step >= PageSize;) {
    if (isMapped({Bottom - Step, Bottom})) {
      Bottom -= Step;
      Step *= 2;
    } else {
      Step /= 2;
    }
  }
  KnownBottom.store(Bottom, std::memory_order_relaxed);
  return Range{Bottom, Top};
}

/// What Linux puts above the main thread's frames: argv, the environment and
/// their strings. The name of the program's file comes last.
static Range programArguments() {
  Address Begin = addressOf(__libc_stack_end);
  ScopedValue KeepError(errno, 0);
  Address Name = getauxval(AT_EXECFN);
  return {Begin, Name < Begin ? Begin : Name + strlen(pointerTo(Name)) + 1};
}

/// The stack that the C library made for this thread, without its guard.
static Range askForOwnStack() {
  IgnoreAllocations Ignore;
  pthread_attr_t Attributes;
  if (pthread_getattr_np(pthread_self(), &Attributes) != 0)
    return {};
  void *Begin = nullptr;
  size_t Size = 0;
  pthread_attr_getstack(&Attributes, &Begin, &Size);
  pthread_attr_destroy(&Attributes);
  return {addressOf(Begin), addressOf(Begin) + Size};
}

/// The stack of this thread, if \p Frame is on it. The frame of a coroutine or
/// of a signal handler may be elsewhere.
static std::optional<Range> ownStack(Address Frame) {
  Range &Stack = ThisThread.Stack;
  if (!Stack.contains(Frame)) {
    if (std::optional<Range> Main = mainStackAround(Frame))
      Stack = *Main;
    else if (!Stack.End && syscall(SYS_gettid) != getpid())
      Stack = askForOwnStack();
  }
  return Stack.contains(Frame) ? std::optional(Stack) : std::nullopt;
}

/// Narrows \p Frames to the one that holds \p At, as far as unwinding gets.
///
/// A frame reaches from its stack pointer at the call that it is making to its
/// caller's, so it has what alloca gave it. Its last word is the return
/// address, so the end of a variable is never the start of the next frame.
static Range narrowToFrame(Range Frames, Address At) {
  struct Search {
    Range Found;
    Address At;
  } State = {Frames, At};
  auto Visit = [](_Unwind_Context *Context, void *Data) {
    auto &[Found, At] = *static_cast<Search *>(Data);
    Address Boundary = _Unwind_GetCFA(Context);
    // A function that a signal has interrupted may have variables on both sides
    // of its stack pointer.
    int Interrupted = 0;
    _Unwind_GetIPInfo(Context, &Interrupted);
    if (Interrupted || !Found.contains(Boundary))
      return _URC_NO_REASON;
    if (Boundary <= At) {
      Found.Begin = Boundary;
      return _URC_NO_REASON;
    }
    Found.End = Boundary;
    return _URC_END_OF_STACK;
  };
  IgnoreAllocations Ignore;
  _Unwind_Backtrace(Visit, &State);
  return State.Found;
}

std::optional<HostExtent> ferry::heap::findInOwnFrames(Address At,
                                                       Address Frame) {
  std::optional<Range> Stack = At < Frame ? std::nullopt : ownStack(Frame);
  if (!Stack || At >= Stack->End)
    return std::nullopt;
  // Copying this much costs less than unwinding.
  constexpr size_t WorthNarrowing = 16 << 10;
  Range Frames = {Frame, Stack->End};
  if (Frames.size() > WorthNarrowing)
    Frames = narrowToFrame(Frames, At);
  return extentOf(Frames, HostExtent::Stack);
}

static std::optional<Range> threadStackAround(Address At, bool Live) {
  Lock::Guard Held(TableLock);
  const auto *Stack = Held ? Table.find(At) : nullptr;
  if (!Stack || Live != (Stack->Owner != nullptr))
    return std::nullopt;
  return *Stack;
}

std::optional<HostExtent> ferry::heap::findInStacks(Address At, Address Frame) {
  std::optional<Range> Stack = threadStackAround(At, /*Live=*/true);
  if (!Stack)
    Stack = mainStackAround(At);
  if (!Stack)
    if (std::optional<Range> Own = ownStack(Frame); Own && Own->contains(At))
      Stack = Own;
  if (Stack && Stack->contains(Frame) && At < Frame)
    return FreedExtent;
  if (!Stack && programArguments().reaches(At))
    Stack = programArguments();
  if (!Stack)
    return std::nullopt;
  return extentOf(*Stack, HostExtent::Stack);
}

bool ferry::heap::isInEndedStack(Address At) {
  return threadStackAround(At, /*Live=*/false).has_value();
}

void ferry::heap::endOtherThreads() {
  if (Lock::Guard Held(TableLock); Held)
    Table.update({0, AddressLimit}, [](ThreadStack &Stack) {
      if (Stack.Owner != &ThisThread)
        Stack.Owner = nullptr;
    });
}

static void setOwner(const ThreadState *Owner) {
  if (Lock::Guard Held(TableLock); Held)
    Table.assign(ThisThread.Stack, {Owner});
}

/// Keeps this thread's stack, up to \p Top, in the table until the thread ends.
static void registerThread(Address Top) {
  Range Stack = askForOwnStack();
  if (!Stack.contains(Top))
    return;
  // Above the first frame, the C library keeps thread-local variables.
  Stack.End = Top;
  // A program that brings its own stack may have put a guard inside it.
  while (Stack.Begin < Top && !isReadable(Stack.Begin))
    Stack.Begin = alignUp(Stack.Begin + 1, PageSize);
  ThisThread.Stack = Stack;

  // A key's destructor runs however the thread ends. That of a local variable
  // does not, if pthread_exit meets a frame that it cannot unwind.
  static pthread_key_t Key;
  static bool HasKey;
  if (Lock::Guard Held(TableLock); !HasKey)
    HasKey = pthread_key_create(&Key, [](void *) { setOwner(nullptr); }) == 0;
  IgnoreAllocations Ignore;
  if (HasKey && pthread_setspecific(Key, &ThisThread) == 0)
    setOwner(&ThisThread);
}

namespace {

struct ThreadStart {
  void *(*Function)(void *);
  void *Argument;
};

} // namespace

static void *runThread(void *Data) {
  ThreadStart Start = *static_cast<ThreadStart *>(Data);
  free(Data);
  registerThread(addressOf(__builtin_frame_address(0)));
  // The variable prevents a tail call, which would reuse this frame.
  void *volatile Result = Start.Function(Start.Argument);
  return Result;
}

extern "C" FERRY_INTERPOSE int pthread_create(pthread_t *Thread,
                                              const pthread_attr_t *Attributes,
                                              void *(*Function)(void *),
                                              void *Argument) noexcept {
  if (!resolveNext())
    return EAGAIN;
  // An allocator may start a thread while it cannot allocate. A sanitizer must
  // be the first to run on a new thread.
  if (isAllocatorCall(__builtin_return_address(0)) || ferry_heap_problem())
    return Next.PthreadCreate(Thread, Attributes, Function, Argument);

  IgnoreAllocations Ignore;
  auto *Start = static_cast<ThreadStart *>(malloc(sizeof(ThreadStart)));
  if (!Start)
    return EAGAIN;
  *Start = {Function, Argument};
  int Error = Next.PthreadCreate(Thread, Attributes, runThread, Start);
  if (Error)
    free(Start);
  return Error;
}
