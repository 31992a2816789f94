//===- LibNVVM.cpp - NVIDIA's optimizer and back end ----------------------===//

#include "llvm-passes/nvvm/toolkit/LibNVVM.h"

#include "llvm-passes/nvvm/toolkit/SharedLibrary.h"
#include "llvm-passes/nvvm/toolkit/Subprocess.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringMap.h"

#include <mutex>

using namespace ferry::nvvm;
using namespace llvm;

Expected<const LibNVVM &> LibNVVM::load(const Toolkit &From) {
  Expected<std::string> Path =
      !From.LibNVVM.empty() ? From.LibNVVM : From.findLibrary("nvvm");
  if (!Path)
    return Path.takeError();
  static std::mutex Lock;
  static auto &Loaded = *new StringMap<LibNVVM>;
  std::lock_guard Guard(Lock);
  LibNVVM &Known = Loaded[*Path];
  if (Known.Library)
    return Known;
  Expected<void *> Library = open(*Path);
  if (!Library)
    return Library.takeError();
  int Major = 0, Minor = 0, Unused = 0;
  if (call(*Library, "nvvmIRVersion", &Major, &Minor, &Unused, &Unused) ||
      Major != 2)
    return createStringError("'" + *Path +
                             "' is not the libNVVM of CUDA 12 or 13");
  Known.Path = *Path;
  Known.Library = *Library;
  return Known;
}

Expected<std::string> LibNVVM::compile(StringRef Bitcode,
                                       ArrayRef<StringRef> Libraries,
                                       ArrayRef<std::string> Options) const {
  auto Call = [&](const Twine &Name, auto... Arguments) {
    return call(Library, "nvvm" + Name, Arguments...);
  };
  void *Program = nullptr;
  if (Call("CreateProgram", &Program))
    return createStringError("libNVVM cannot start");
  scope_exit Destroy([&] { Call("DestroyProgram", &Program); });
  SmallVector<const char *> Words = pointersTo(Options);
  int Status = Call("AddModuleToProgram", Program, Bitcode.data(),
                    Bitcode.size(), "module");
  for (StringRef Each : Libraries)
    if (!Status)
      Status = Call("LazyAddModuleToProgram", Program, Each.data(), Each.size(),
                    "library");
  if (!Status)
    Status = Call("CompileProgram", Program, static_cast<int>(Words.size()),
                  Words.data());
  if (Status)
    return createStringError(
        "libNVVM failed with status " + Twine(Status) + ": " +
        StringRef(fetch(Call, "GetProgramLog", Program).c_str()).trim());
  return fetch(Call, "GetCompiledResult", Program);
}

/// Compiles an empty module, because libNVVM has no query for this.
unsigned LibNVVM::ptxVersion() const {
  static std::mutex Lock;
  static auto &Known = *new StringMap<unsigned>;
  constexpr unsigned ProbeSeconds = 60;
  std::lock_guard Guard(Lock);
  unsigned &Version = Known[Path];
  if (Version)
    return Version;
  std::string PTX =
      expectedToOptional(runInSubprocess("libNVVM", ProbeSeconds, [&] {
        return compile("target triple = \"nvptx64-nvidia-cuda\"\n"
                       "target datalayout = "
                       "\"e-i64:64-i128:128-v16:16-v32:32-n16:32:64\"\n!nvvmir."
                       "version = !{!0}\n!0 = !{i32 2, i32 0}\n",
                       {}, {"-arch=compute_75", "-opt=0"});
      })).value_or("");
  StringRef Text = StringRef(PTX).split("\n.version ").second;
  unsigned Major = 0, Minor = 0;
  bool Unknown = Text.consumeInteger(10, Major) || !Text.consume_front(".") ||
                 Text.consumeInteger(10, Minor);
  return Version = Unknown ? 82 : 10 * Major + Minor;
}
