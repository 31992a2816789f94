//===- CudaCalls.cpp - The CUDA calls that concern resident data ----------===//
//
// A function that a stream calls must not wait for CUDA, so it cannot have data
// fetched. Instead all data comes home when such a function is queued, and
// launches copy their data until it has run.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/Guards.h"
#include "runtime/heap/HostCall.h"
#include "runtime/heap/ServiceThreads.h"
#include "runtime/heap/ThreadState.h"

using namespace ferry::heap;

struct HostCall::PendingFunction {
  Word Function, Data;

  template <typename... Leading> static void run(Leading... First, void *Self) {
    const PendingFunction Own = *static_cast<PendingFunction *>(Self);
    delete static_cast<PendingFunction *>(Self);
    pointerTo<void(Leading..., Word)>(Own.Function)(First..., Own.Data);
    endObstacle();
  }
};

/// The streams that are being captured, on any thread.
static std::atomic<int> OpenCaptures;

/// A graph may run its copies at any time.
void HostCall::keepIfCaptured() {
  if (OpenCaptures)
    keeps();
}

void HostCall::copies(Word To, Word From, Word Size) {
  keepIfCaptured();
  uses(Write, To, Size);
  uses(Read, From, Size);
}

void HostCall::copiesBlock(Use How, Word Pointer) {
  keepIfCaptured();
  usesBlock(How, Pointer);
}

void HostCall::copiesVolume(Word Parameters) {
  // cudaMemcpy3DParms has an array, a position and a pitched pointer for each.
  struct Side {
    Word Array, Position[3], Pointer, Pitch, Width, Height;
  };
  if (const auto *Sides = pointerTo<Side>(Parameters)) {
    copiesBlock(Read, Sides[0].Pointer);
    copiesBlock(Write, Sides[1].Pointer);
  }
}

/// A side of CUDA_MEMCPY2D has two coordinates, and one of CUDA_MEMCPY3D four.
/// Then come the kind of memory, a host pointer, a unified one, and the rest.
void HostCall::copiesForDriver(Word Parameters, int Dimensions) {
  constexpr int Host = 1, Unified = 4;
  const size_t KindAt = Dimensions == 2 ? 2 : 4,
               Size = Dimensions == 2 ? 7 : 11;
  for (Use How : {Read, Write}) {
    const Word *Side = pointerTo<Word>(Parameters + How * Size * sizeof(Word));
    if (const int Kind = Parameters ? int(Side[KindAt]) : 0;
        Kind == Host || Kind == Unified)
      copiesBlock(How, Side[KindAt + (Kind == Host ? 1 : 2)]);
  }
}

void HostCall::copiesBatch(Word To, Word From, Word Sizes, Word Count) {
  for (Word I = 0; To && From && Sizes && I < Count; ++I)
    copies(pointerTo<Word>(To)[I], pointerTo<Word>(From)[I],
           pointerTo<Word>(Sizes)[I]);
}

void HostCall::addsHostNode() {
  static std::atomic<bool> Added;
  if (!Added.exchange(true))
    beginObstacle("a graph calls a host function");
}

/// cudaGraphNodeParams starts with the type of the node.
void HostCall::setsNode(Word Parameters) {
  constexpr int Copy = 1, Host = 3;
  constexpr size_t CopyOffset = 32;
  const int Type = Parameters ? *pointerTo<int>(Parameters) : 0;
  if (Type == Host)
    addsHostNode();
  if (Type == Copy) {
    keeps();
    copiesVolume(Parameters + CopyOffset);
  }
}

void HostCall::registers(Word Pointer, Word Size) {
  keeps(Pointer);
  uses(Write, Pointer, Size);
  Registers = true;
}

/// \returns whether \p Data now stands for the function too.
bool HostCall::wrapFunction(Word Function, Word &Data) {
  // The runtime's own functions touch none of the program's data.
  if (!Function || ThisThread.Ignoring)
    return false;
  if (OpenCaptures) {
    addsHostNode();
    return false;
  }
  beginObstacle("a stream has a host function to call");
  Pending = new PendingFunction{Function, Data};
  Data = addressOf(Pending);
  return true;
}

void HostCall::queuesHostFunction(Word &Function, Word &Data) {
  if (wrapFunction(Function, Data))
    Function = reinterpret_cast<Word>(&PendingFunction::run<>);
}

void HostCall::queuesCallback(Word &Function, Word &Data) {
  if (wrapFunction(Function, Data))
    Function = reinterpret_cast<Word>(&PendingFunction::run<void *, int>);
}

void HostCall::resetsDevice() {
  if (pageOwner())
    serve([&] { pageOwner()->Evict({}, "the program resets a device"); });
}

bool HostCall::makeRoom() {
  // The runtime makes room for its own allocations, and may hold locks.
  return pageOwner() && !ThisThread.Ignoring &&
         pageOwner()->MakeRoom(Allocated);
}

void HostCall::finishCuda(int Error) {
  if (Registers && !Error && pageOwner())
    pageOwner()->Registered();
  // A capture that has gone wrong ends with an error.
  if (Captures && (Captures < 0 || !Error) && (OpenCaptures += Captures) < 0)
    ++OpenCaptures;
  if (Pending && Error) {
    delete Pending;
    endObstacle();
  }
}
