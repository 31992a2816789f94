//===- Shadows.cpp - Keep the host off device variables -------------------===//
//
// In CUDA, the host's name for a device variable is a shadow with no value in
// it. Whether a function reads one on the host is only known when it runs,
// since kernels may call the same function. So each shadow is on pages of its
// own, which are protected.
//
//===----------------------------------------------------------------------===//

#include "tools/session/run/Shadows.h"

#include "llvm/Support/Errno.h"

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cxxabi.h>
#include <dlfcn.h>
#include <sys/mman.h>

using namespace ferry;
using namespace ferry::repl;
using namespace llvm;

namespace {
struct Reservation {
  Shadow Variable;
  char *Start;
  Reservation *Next;
  std::atomic<bool> Accessed = false;
};
/// A list that the signal handler of any thread can read while it grows.
std::atomic<Reservation *> Reserved = nullptr;
struct sigaction EarlierHandler;
thread_local std::jmp_buf *Watcher = nullptr;
/// The static locals that this thread is initializing.
thread_local std::vector<abi::__guard *> Guards;
} // namespace

static Reservation *find(const void *Address) {
  for (Reservation *Each = Reserved; Each; Each = Each->Next)
    if (reinterpret_cast<uintptr_t>(Address) -
            reinterpret_cast<uintptr_t>(Each->Start) <
        Each->Variable.Size)
      return Each;
  return nullptr;
}

const char *repl::shadowAround(const void *Address) {
  const Reservation *Found = find(Address);
  return Found ? Found->Start : nullptr;
}

static int acquireGuard(abi::__guard *Guard) {
  int Acquired = abi::__cxa_guard_acquire(Guard);
  if (Acquired && Watcher)
    Guards.push_back(Guard);
  return Acquired;
}

template <auto End> static void endGuard(abi::__guard *Guard) {
  if (Watcher)
    Guards.pop_back();
  End(Guard);
}

Interposers repl::shadowInterposers() {
  return {{"__cxa_guard_acquire", acquireGuard},
          {"__cxa_guard_release", endGuard<abi::__cxa_guard_release>},
          {"__cxa_guard_abort", endGuard<abi::__cxa_guard_abort>}};
}

[[noreturn]] static void leaveCell() {
  while (!Guards.empty())
    endGuard<abi::__cxa_guard_abort>(Guards.back());
  std::longjmp(*Watcher, 1);
}

static void onSegmentationFault(int Signal, siginfo_t *Info, void *Context) {
  const bool IsFault = Info->si_code > 0;
  Reservation *Hit = IsFault ? find(Info->si_addr) : nullptr;
  if (!Hit) {
    if (EarlierHandler.sa_flags & SA_SIGINFO)
      return EarlierHandler.sa_sigaction(Signal, Info, Context);
    // On return, the instruction faults again.
    sigaction(Signal, &EarlierHandler, nullptr);
    if (!IsFault)
      raise(Signal);
    return;
  }
  Hit->Accessed = true;
  greg_t *Registers = static_cast<ucontext_t *>(Context)->uc_mcontext.gregs;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto *Instruction = reinterpret_cast<void *>(Registers[REG_RIP]);
  Dl_info Library;
  // A library may hold a lock, so it must be let finish.
  if (!Watcher || dladdr(Instruction, &Library)) {
    mprotect(Hit->Start, Hit->Variable.Size, PROT_READ | PROT_WRITE);
    return;
  }
  // The jump waits until the handlers around this one have returned. The stack
  // is aligned as after a call.
  Registers[REG_RSP] = (Registers[REG_RSP] & -16) - 8;
  Registers[REG_RIP] = reinterpret_cast<greg_t>(&leaveCell);
}

Expected<void *> repl::reserveShadow(const Shadow &Variable) {
  static bool Installed = false;
  if (!std::exchange(Installed, true)) {
    struct sigaction Own = {};
    Own.sa_sigaction = onSegmentationFault;
    Own.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &Own, &EarlierHandler);
  }
  void *Start = mmap(nullptr, Variable.Size, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Start == MAP_FAILED)
    return createStringError("cannot reserve an address for '" + Variable.Name +
                             "': " + sys::StrError());
  Reserved = new Reservation{Variable, static_cast<char *>(Start), Reserved};
  return Start;
}

void repl::releaseShadows() {
  for (Reservation *Each = Reserved.exchange(nullptr); Each;) {
    munmap(Each->Start, Each->Variable.Size);
    delete std::exchange(Each, Each->Next);
  }
}

std::string repl::explainHostAccess(StringRef Name) {
  return ("the host cannot read or write '" + Name +
          "', which is on the device; type its name alone to see its value, or "
          "use cudaMemcpyFromSymbol or cudaMemcpyToSymbol")
      .str();
}

Error repl::watchShadows(function_ref<void()> Work) {
  std::jmp_buf Here;
  Watcher = &Here;
  if (!setjmp(Here))
    Work();
  Watcher = nullptr;
  Error Failure = Error::success();
  for (Reservation *Each = Reserved; Each; Each = Each->Next) {
    if (!Each->Accessed.exchange(false))
      continue;
    mprotect(Each->Start, Each->Variable.Size, PROT_NONE);
    Failure =
        joinErrors(std::move(Failure),
                   createStringError(explainHostAccess(Each->Variable.Name)));
  }
  return Failure;
}
