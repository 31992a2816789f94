//===- CallHooks.cpp - The functions that HostCalls.def lists -------------===//
//
// Each hook passes on as many words as any function of its kind takes, which is
// harmless on x86-64. A label gives it its symbol, so no header's prototype has
// to match.
//
// Programs link against a build of the library that lacks this file. Otherwise
// these definitions would hide those in a static library, and nothing would be
// left to call.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/HostCall.h"

#include <dlfcn.h>
#include <string>

using namespace ferry::heap;
using Word = HostCall::Word;
using SystemFunction = Word(Word, Word, Word, Word, Word, Word);
using LibraryFunction = Word(Word, Word, Word, Word, Word, Word, Word, Word,
                             Word, Word, Word, Word);
static constexpr auto Read = HostCall::Read, Write = HostCall::Write;

template <typename Function>
static Function *nextOf(std::atomic<Function *> &Known, const char *Name) {
  Function *Found = Known.load(std::memory_order_relaxed);
  if (!Found)
    Known = Found = reinterpret_cast<Function *>(findDefinition(Name));
  if (!Found)
    die(("the program calls '" + std::string(Name) +
         "', which no loaded library defines")
            .c_str());
  return Found;
}

#define SIX_WORDS Word A0, Word A1, Word A2, Word A3, Word A4, Word A5

#define SYSTEM_CALL(Name, ...)                                                 \
  static std::atomic<SystemFunction *> Next_##Name;                            \
  FERRY_INTERPOSE SystemFunction hook_##Name asm(#Name);                       \
  Word hook_##Name(SIX_WORDS) {                                                \
    Word A[] = {A0, A1, A2, A3, A4, A5};                                       \
    HostCall C(#Name);                                                         \
    __VA_ARGS__;                                                               \
    return C.run([&] {                                                         \
      return nextOf(Next_##Name, #Name)(A[0], A[1], A[2], A[3], A[4], A[5]);   \
    });                                                                        \
  }

// The compiler's redirected calls may come through the hook a second time.
#define LIBRARY_CALL(Name, ...)                                                \
  FERRY_INTERPOSE LibraryFunction hook_##Name asm(#Name);                      \
  extern "C" FERRY_INTERPOSE Word ferry_heap_call_##Name(                      \
      LibraryFunction *Original, Word *A) {                                    \
    static std::atomic<LibraryFunction *> Next;                                \
    if (!Original)                                                             \
      Original = nextOf(Next, #Name);                                          \
    HostCall C(#Name);                                                         \
    __VA_ARGS__;                                                               \
    return C.run([&] {                                                         \
      return Original(A[0], A[1], A[2], A[3], A[4], A[5], A[6], A[7], A[8],    \
                      A[9], A[10], A[11]);                                     \
    });                                                                        \
  }                                                                            \
  Word hook_##Name(SIX_WORDS, Word A6, Word A7, Word A8, Word A9, Word A10,    \
                   Word A11) {                                                 \
    Word A[] = {A0, A1, A2, A3, A4, A5, A6, A7, A8, A9, A10, A11};             \
    return ferry_heap_call_##Name(nullptr, A);                                 \
  }
#include "runtime/format/HostCalls.def"

/// A signal handler may make the first call, and must not look a symbol up.
[[gnu::constructor]] static void findSystemFunctions() {
#define SYSTEM_CALL(Name, ...)                                                 \
  Next_##Name = reinterpret_cast<SystemFunction *>(dlsym(RTLD_NEXT, #Name));
#define LIBRARY_CALL(Name, ...)
#include "runtime/format/HostCalls.def"
}
