//===- HostCall.h - One call that is given host memory ----------*- C++ -*-===//
//
// The rules in runtime/format/HostCalls.def say through this class what a call
// does. It opens and pins the memory, makes the call, and unpins.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_HEAP_HOSTCALL_H
#define FERRY_RUNTIME_HEAP_HOSTCALL_H

#include "runtime/heap/Pins.h"

#include <csignal>
#include <vector>

namespace ferry::heap {

class HostCall {
public:
  /// An argument or a result. The upper half of an `int` may hold any bits.
  using Word = uintptr_t;
  enum Use : bool { Read, Write };

  explicit HostCall(const char *Name) : Name(Name) {}
  ~HostCall();
  HostCall(const HostCall &) = delete;
  HostCall &operator=(const HostCall &) = delete;

  template <typename Function> Word run(Function Call) {
    Word Result = Call();
    while (Allocated && int(Result) == OutOfMemory && makeRoom())
      Result = Call();
    if (Keeps || Captures || Pending || Requests || Ended)
      finish(int(Result));
    return Result;
  }

  void uses(Use How, Word Pointer, Word Size);
  /// It may use all of the block or the variable that \p Pointer is in.
  void usesBlock(Use How, Word Pointer);
  /// The memory stays in use until ends() gets \p Tag, or until it is freed.
  void keeps(uint64_t Tag = NeverUnpinned) { Keeps = Tag; }
  void ends(uint64_t Tag) { Ended = Tag; }

  // These are in SystemCalls.cpp.
  void usesVectors(Use How, Word Vectors, Word Count);
  void usesVectorsOf(int Process, Use How, Word Vectors, Word Count);
  void usesMessages(Use How, Word Messages, Word Count);
  void usesControlBlock(Word Block);
  void usesControlBlocks(Word List, int Count);
  void usesSignalStack(Word Stack);
  void advises(Word Pointer, Word Size, int Advice);
  /// These two make the argument point to a corrected copy.
  void waitsWithMask(Word &Mask);
  void notifies(Word &Event);

  // These are in CudaCalls.cpp.
  void copies(Word To, Word From, Word Size);
  void copiesBlock(Use How, Word Pointer);
  void copiesVolume(Word Parameters);
  void copiesBatch(Word To, Word From, Word Sizes, Word Count);
  void changesCaptures(int By) { Captures = By; }
  void queuesHostFunction(Word &Function, Word &Data);
  void queuesCallback(Word &Function, Word &Data);
  void addsHostNode();
  void setsNode(Word Parameters);
  void copiesForDriver(Word Parameters, int Dimensions);
  void registers(Word Pointer, Word Size);
  void resetsDevice();
  void allocates(Word Result, Word Size) {
    uses(Write, Result, sizeof(Word));
    Allocated = Size;
  }

  // These are in MpiCalls.cpp.
  void usesTyped(Use How, Word Buffer, Word Count, Word Type);
  void reduces(const Word *Arguments);
  void exchanges(Word From, Word To);
  /// The memory stays in use until the request that is stored there completes.
  void starts(Word Request);
  void completes(Word First, int Count);

private:
  /// The code is the same in CUDA's runtime and driver.
  static constexpr int OutOfMemory = 2;
  struct PendingFunction;

  bool makeRoom();
  void finish(int Error);
  void finishCuda(int Error);
  void finishRequests();
  void keepIfCaptured();
  bool wrapFunction(Word Function, Word &Data);

  const char *Name;
  /// The last one grows to cover all further bytes.
  Pin *Pins[4] = {};
  size_t PinCount = 0;
  uint64_t Keeps = 0, Ended = 0;
  size_t Allocated = 0;
  int Captures = 0;
  bool Registers = false;
  PendingFunction *Pending = nullptr;
  /// The request that the call starts, or the requests that it may complete,
  /// with their values before it.
  Word Requests = 0;
  std::vector<uint64_t> Before;
  union {
    sigset_t Mask;
    sigevent Event;
  } Corrected;
};

/// The definition of \p Name that the program would call without this library.
/// It is null if there is none.
void *findDefinition(const char *Name);

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_HOSTCALL_H
