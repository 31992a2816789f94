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
  // A capture that has gone wrong ends with an error.
  if (Captures && (Captures < 0 || !Error) && (OpenCaptures += Captures) < 0)
    ++OpenCaptures;
  if (Pending && Error) {
    delete Pending;
    endObstacle();
  }
}
