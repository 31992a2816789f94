//===- Api.cpp - libNVVM's C API, for the IR of any LLVM ------------------===//
//
// A program that NVIDIA's library can compile goes to it untouched, and so gets
// the same PTX in the same time. Any other is lowered first.
//
//===----------------------------------------------------------------------===//

#include "tools/libnvvm/Dialect.h"
#include "tools/libnvvm/Program.h"

#include <algorithm>
#include <cstring>
#include <new>

#define FERRY_API extern "C" __attribute__((visibility("default")))

using namespace ferry::nvvm;

namespace {

struct Program {
  Modules Inputs;
  Outcome Last;
};

/// libNVVM leaves an intrinsic that it does not know as an external function.
bool callsUnknownIntrinsic(std::string_view PTX) {
  for (size_t At = 0; (At = PTX.find("\n.extern .func", At + 1)) != PTX.npos;)
    if (PTX.substr(At, PTX.find('\n', At + 1) - At).find(" llvm.") != PTX.npos)
      return true;
  return false;
}

/// Only the real library knows which options it has.
Outcome checkOptions(const Options &Given) {
  const Modules Empty = {
      {"options",
       "target triple = \"nvptx64-nvidia-cuda\"\n"
       "target datalayout = \"e-i64:64-i128:128-v16:16-v32:32-n16:32:64\"\n"
       "!nvvmir.version = !{!0}\n!0 = !{i32 2, i32 0}\n",
       false}};
  return RealLibrary::get().run(Task::Verify, Empty, Given);
}

Outcome run(Task Wanted, const Modules &Inputs, const Options &Given) {
  const char *Forced = std::getenv("FERRY_NVVM_LOWER");
  const bool IsOld =
      (!Forced || std::strcmp(Forced, "1") != 0) &&
      std::all_of(Inputs.begin(), Inputs.end(),
                  [](const InputModule &M) { return looksOld(M.Bytes); });
  const bool HasCode =
      std::any_of(Inputs.begin(), Inputs.end(),
                  [](const InputModule &M) { return !M.IsLazy; });
  Outcome Direct = IsOld || !HasCode
                       ? RealLibrary::get().run(Wanted, Inputs, Given)
                       : checkOptions(Given);
  if (!HasCode || Direct.Code == InvalidOption ||
      (IsOld && !Direct.Code && !callsUnknownIntrinsic(Direct.Result)))
    return Direct;
  Outcome Lowered = runLowered(Wanted, Inputs, Given);
  if (!Lowered.Code || !IsOld || !Direct.Code)
    return Lowered;
  // The module may have been written for either.
  Direct.Log +=
      "\nferry: as the IR of a newer LLVM, it fails too:\n" + Lowered.Log;
  return Direct;
}

template <class Work> Status withProgram(Program *Given, Work Do) {
  try {
    return Given ? Do(*Given) : InvalidProgram;
  } catch (const std::bad_alloc &) {
    return OutOfMemory;
  }
}

Status add(Program *To, const char *Bytes, size_t Size, const char *Name,
           bool IsLazy) {
  return withProgram(To, [&](Program &P) {
    if (!Bytes)
      return InvalidInput;
    // A text's size may count the zero byte at its end.
    std::string_view Module(Bytes, Size);
    if (Size > 1 && Module.find('\0') == Size - 1)
      Module.remove_suffix(1);
    P.Inputs.push_back(
        {Name ? Name : "<unnamed>", std::string(Module), IsLazy});
    return Success;
  });
}

Status perform(Task Wanted, Program *On, int Count, const char **Words) {
  return withProgram(On, [&](Program &P) {
    if (Count < 0 ||
        (Count && (!Words || std::count(Words, Words + Count, nullptr))))
      return InvalidInput;
    Outcome Done = run(Wanted, P.Inputs, Options(Words, Words + Count));
    if (Wanted == Task::Verify)
      Done.Result = std::move(P.Last.Result);
    P.Last = std::move(Done);
    return P.Last.Code;
  });
}

/// Each of these strings is given with a zero byte at its end, or is binary.
std::string_view logOf(const Program &P) {
  return {P.Last.Log.c_str(), P.Last.Log.size() + 1};
}
std::string_view resultOf(const Program &P) {
  return {P.Last.Result.c_str(), std::max<size_t>(P.Last.Result.size(), 1)};
}

Status measure(Program *In, std::string_view (*Get)(const Program &),
               size_t *Size) {
  return withProgram(In, [&](Program &P) {
    if (Size)
      *Size = Get(P).size();
    return Size ? Success : InvalidInput;
  });
}

Status copy(Program *In, std::string_view (*Get)(const Program &), char *To) {
  return withProgram(In, [&](Program &P) {
    if (To)
      Get(P).copy(To, Get(P).size());
    return To ? Success : InvalidInput;
  });
}

} // namespace

/// It also tells this library from NVIDIA's.
FERRY_API const char *ferry_libnvvm_version() { return FERRY_VERSION; }

FERRY_API const char *nvvmGetErrorString(Status Code) {
  auto *Describe = reinterpret_cast<const char *(*)(Status)>(
      RealLibrary::get().find("nvvmGetErrorString"));
  return Describe ? Describe(Code) : "NVIDIA's libNVVM is not loaded";
}

FERRY_API Status nvvmVersion(int *Major, int *Minor) {
  return RealLibrary::get().call("nvvmVersion", Major, Minor);
}

FERRY_API Status nvvmIRVersion(int *Major, int *Minor, int *DebugMajor,
                               int *DebugMinor) {
  return RealLibrary::get().call("nvvmIRVersion", Major, Minor, DebugMajor,
                                 DebugMinor);
}

FERRY_API Status nvvmCreateProgram(Program **Made) {
  if (!Made)
    return InvalidProgram;
  if (!RealLibrary::get().Handle)
    return CreationFailure;
  *Made = new (std::nothrow) Program;
  return *Made ? Success : OutOfMemory;
}

FERRY_API Status nvvmDestroyProgram(Program **Done) {
  if (!Done || !*Done)
    return InvalidProgram;
  delete *Done;
  *Done = nullptr;
  return Success;
}

FERRY_API Status nvvmAddModuleToProgram(Program *To, const char *Bytes,
                                        size_t Size, const char *Name) {
  return add(To, Bytes, Size, Name, /*IsLazy=*/false);
}

FERRY_API Status nvvmLazyAddModuleToProgram(Program *To, const char *Bytes,
                                            size_t Size, const char *Name) {
  return add(To, Bytes, Size, Name, /*IsLazy=*/true);
}

FERRY_API Status nvvmCompileProgram(Program *P, int Count, const char **Words) {
  return perform(Task::Compile, P, Count, Words);
}

FERRY_API Status nvvmVerifyProgram(Program *P, int Count, const char **Words) {
  return perform(Task::Verify, P, Count, Words);
}

FERRY_API Status nvvmGetCompiledResultSize(Program *P, size_t *Size) {
  return measure(P, resultOf, Size);
}

FERRY_API Status nvvmGetCompiledResult(Program *P, char *To) {
  return copy(P, resultOf, To);
}

FERRY_API Status nvvmGetProgramLogSize(Program *P, size_t *Size) {
  return measure(P, logOf, Size);
}

FERRY_API Status nvvmGetProgramLog(Program *P, char *To) {
  return copy(P, logOf, To);
}
