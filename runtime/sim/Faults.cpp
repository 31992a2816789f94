//===- Faults.cpp - Explain a bad access ----------------------------------===//

#include "runtime/sim/Faults.h"

#include "runtime/sim/Threads.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <cstdio>
#include <ucontext.h>

using namespace ferry;
using namespace ferry::sim;
using llvm::formatv;

/// An address further than this from a region has nothing to do with it.
static constexpr size_t Near = 4096;

static std::string bytes(size_t Count) {
  return std::to_string(Count) + (Count == 1 ? " byte" : " bytes");
}

/// The captured object in \p Buffer that is nearest to \p Pointer, or else
/// \p Buffer itself.
static Region objectNear(const Region &Buffer, const char *Pointer) {
  Region Found = Buffer;
  if (Found.Name.empty())
    Found.Name = "an allocation";
  auto Copy = Buffer.Carried ? Buffer.Carried->nearest(Pointer - Buffer.Address)
                             : std::nullopt;
  if (!Copy)
    return Found;
  Found = {Buffer.Address + Copy->Begin, Copy->End - Copy->Begin};
  Found.Name = Copy->Name.empty() ? "a copy of host data"
                                  : "the copy of '" + Copy->Name + "'";
  return Found;
}

std::string sim::describeByte(const Region &In, const char *Pointer) {
  Region Object = objectNear(In, Pointer);
  return formatv("byte {0} of {1}", Pointer - Object.Address, Object.Name);
}

/// Says where the access is, seen from \p Object, and where that comes from.
static std::string notesOn(const Region &Object, const char *Pointer,
                           size_t Size) {
  const char *End = Object.Address + Object.Size;
  std::string Where =
      Pointer < Object.Address
          ? "is " + bytes(Object.Address - Pointer) + " before the start of"
      : Pointer == End ? "is just past the end of"
      : Pointer > End  ? "is " + bytes(Pointer - End) + " past the end of"
      : Size > size_t(End - Pointer)
          ? "runs " + bytes(Size - (End - Pointer)) + " past the end of"
          : "is at byte " + std::to_string(Pointer - Object.Address) + " of";
  std::string Notes = formatv("\n  The access {0} {1}, which has {2}.", Where,
                              Object.Name, bytes(Object.Size));
  for (auto [Verb, At] : {std::pair{"allocated", Object.Allocated.get()},
                          std::pair{"freed", Object.Freed.get()}})
    if (std::string Chain = At ? At->describe() : ""; !Chain.empty())
      Notes += formatv("\n  It was {0}{1}", Verb, Chain);
  return Notes;
}

[[noreturn]] static void fail(const KernelAccess &A, const std::string &Reason,
                              const std::string &Notes,
                              cudaError_t Error = cudaErrorIllegalAddress) {
  stop(Error,
       formatv("{0} {1} at {2}, which is {3}",
               A.Flags & AccessWrite ? "writes" : "reads", bytes(A.Size),
               static_cast<const void *>(A.Pointer), Reason),
       Notes);
}

static std::string notesOnAccess(const KernelAccess &A, const Region &In) {
  return notesOn(objectNear(In, A.Pointer), A.Pointer, A.Size);
}

void sim::refuse(const KernelAccess &A, const Region &In, const char *Reason) {
  fail(A, Reason, notesOnAccess(A, In));
}

void sim::refuseMisaligned(const KernelAccess &A, unsigned Alignment) {
  const Region *In = findRegion(A.Pointer);
  fail(A, formatv("misaligned, since it is no multiple of {0}", Alignment),
       In ? notesOnAccess(A, *In) : "", cudaErrorMisalignedAddress);
}

void sim::refuseOutsideLocal(const KernelAccess &A, size_t Extent) {
  Region Local = {const_cast<char *>(A.Base), Extent};
  Local.Name = "a local variable";
  fail(A, "outside its variable", notesOn(Local, A.Pointer, A.Size));
}

/// The region, live or freed, that \p Pointer is most likely meant for.
static const Region *regionNear(const char *Pointer) {
  if (const Region *In = findRegion(Pointer))
    return In;
  const bool IsShared = isSharedAddress(Pointer);
  const Region *Best = IsShared ? nullptr : memory().nearest(Pointer);
  for (const Region &Own : IsShared ? Now.Launch->Shared : Now.Launch->Private)
    if (!Best || Own.distanceTo(Pointer) < Best->distanceTo(Pointer))
      Best = &Own;
  return Best && (IsShared || memory().isAllocationAddress(Pointer) ||
                  !Best->distanceTo(Pointer))
             ? Best
             : nullptr;
}

static bool isOnAnotherStack(const char *Pointer) {
  return llvm::any_of(Now.Resident, [&](const Block &B) {
    return llvm::any_of(B.Threads, [&](const Thread &T) {
      return &T != Now.Current && T.hasOnStack(Pointer);
    });
  });
}

void sim::refuseOutside(const KernelAccess &A) {
  const Region *Aim = regionNear(A.Base);
  const char *Clue = Aim ? A.Base : A.Pointer;
  if (!Aim)
    Aim = regionNear(A.Pointer);
  if (!Aim)
    fail(A,
         !A.Base || reinterpret_cast<uintptr_t>(A.Pointer) < Near
             ? "reached through a null pointer"
         : isOnAnotherStack(A.Pointer) ? "a local variable of another thread"
         : Now.Current->hasOnStack(A.Base) ? "outside its variable"
         : memory().isAllocationAddress(A.Pointer)
             ? "freed memory, or outside its allocation"
             : "host memory",
         "");
  fail(A,
       Aim->Carried ? "not among the host's bytes that the launch carried"
       : Aim->Freed && Aim->holds(A.Pointer, 1) ? "freed memory"
       : Aim->Owned                             ? "outside its allocation"
                                                : "outside its variable",
       notesOn(objectNear(*Aim, Clue), A.Pointer, A.Size));
}

static struct sigaction EarlierHandler;

/// The fault is synchronous and ends the program, so this may allocate.
static void explainHostAccess(const char *Pointer, const mcontext_t &Machine) {
  constexpr greg_t WriteFault = 2;
  std::lock_guard Guard(machine().Lock);
  const Region *Aim = memory().nearest(Pointer);
  std::fflush(stdout);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto *Instruction = reinterpret_cast<void *>(Machine.gregs[REG_RIP]);
  say(formatv("the host {0} device memory at {1}, which only kernels and calls "
              "such as cudaMemcpy can access{2}{3}",
              Machine.gregs[REG_ERR] & WriteFault ? "writes" : "reads",
              static_cast<const void *>(Pointer),
              Origin::ofSignal(Instruction).describe(),
              Aim ? notesOn(objectNear(*Aim, Pointer), Pointer, 1) : ""));
}

static void onSegmentationFault(int Signal, siginfo_t *Info, void *Context) {
  const bool IsFault = Info->si_code > 0;
  if (IsFault && memory().isDeviceAddress(Info->si_addr))
    explainHostAccess(static_cast<const char *>(Info->si_addr),
                      static_cast<ucontext_t *>(Context)->uc_mcontext);
  if (EarlierHandler.sa_handler == SIG_DFL ||
      EarlierHandler.sa_handler == SIG_IGN ||
      EarlierHandler.sa_flags & SA_RESETHAND) {
    // On return, the instruction faults again.
    sigaction(Signal, &EarlierHandler, nullptr);
    if (!IsFault)
      raise(Signal);
  } else if (EarlierHandler.sa_flags & SA_SIGINFO) {
    EarlierHandler.sa_sigaction(Signal, Info, Context);
  } else {
    EarlierHandler.sa_handler(Signal);
  }
}

void sim::explainHostAccesses() {
  static bool Installed = false;
  if (std::exchange(Installed, true))
    return;
  struct sigaction Own = {};
  Own.sa_sigaction = onSegmentationFault;
  Own.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &Own, &EarlierHandler);
}
