//===- Assembler.cpp - From PTX to a cubin, with nvJitLink ----------------===//

#include "llvm-passes/nvvm/toolkit/Assembler.h"

#include "llvm-passes/nvvm/toolkit/SharedLibrary.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace ferry::nvvm;
using namespace llvm;

/// nvJitLink places shared arrays only after it has compiled the code, which
/// therefore counts on no more alignment than is declared. ptxas alone sees
/// where they fall, and merges their loads. So this raises each alignment as
/// far as it can without adding padding.
static std::string alignSharedArrays(StringRef PTX) {
  constexpr StringLiteral Start = ".shared .align ";
  constexpr uint64_t WidestLoad = 16;
  std::string Aligned;
  for (size_t At; (At = PTX.find(Start)) != StringRef::npos;) {
    Aligned += PTX.take_front(At + Start.size());
    PTX = PTX.drop_front(At + Start.size());
    StringRef Rest = PTX;
    uint64_t Declared = 0, Size = 0;
    if (Rest.consumeInteger(10, Declared) || !Rest.starts_with(" .b8 "))
      continue;
    // Dynamic shared memory has no size, and comes last.
    StringRef Length = Rest.split(';').first.split('[').second;
    (void)Length.consumeInteger(10, Size);
    Aligned += std::to_string(std::max(Declared, MinAlign(Size, WidestLoad)));
    PTX = Rest;
  }
  return Aligned += PTX;
}

static Expected<void *> openAssembler(const Toolkit &With) {
  Expected<std::string> Path = With.findLibrary("nvJitLink");
  return Path ? open(*Path) : Path.takeError();
}

void ferry::nvvm::warmUpAssembler(const Toolkit &With) {
  consumeError(openAssembler(With).takeError());
}

Expected<std::string> ferry::nvvm::assemble(const Toolkit &With, StringRef PTX,
                                            ArrayRef<std::string> Options,
                                            std::string &Log) {
  Expected<void *> Library = openAssembler(With);
  if (!Library)
    return Library.takeError();
  // The first releases have only names with a version.
  bool Plain = dlsym(*Library, "nvJitLinkCreate");
  auto Call = [&](const Twine &Name, auto... Arguments) {
    return call(*Library,
                (Plain ? "nvJitLink" : "__nvJitLink") + Name +
                    (Plain ? "" : "_12_0"),
                Arguments...);
  };
  constexpr int InputIsPTX = 2;
  void *Linker = nullptr;
  SmallVector<const char *> Words = pointersTo(Options);
  // Otherwise it loads the driver, to keep results in the driver's cache.
  if (Plain)
    Words.push_back("-no-cache");
  int Status = Call("Create", &Linker, static_cast<uint32_t>(Words.size()),
                    Words.data());
  if (!Linker)
    return createStringError("nvJitLink does not accept '" +
                             join(Options, " ") + "'");
  scope_exit Destroy([&] { Call("Destroy", &Linker); });
  std::string Terminated = alignSharedArrays(PTX);
  if (!Status)
    Status = Call("AddData", Linker, InputIsPTX, Terminated.c_str(),
                  Terminated.size() + 1, "ptx");
  if (!Status)
    Status = Call("Complete", Linker);
  std::string Errors = fetch(Call, "GetErrorLog", Linker).c_str(),
              Cubin = Status ? "" : fetch(Call, "GetLinkedCubin", Linker);
  // It reports a symbol that is missing in its log alone.
  if (Cubin.empty() || StringRef(Errors).contains("error"))
    return createStringError("nvJitLink failed: " + StringRef(Errors).trim());
  Log = Errors + fetch(Call, "GetInfoLog", Linker).c_str();
  return Cubin;
}
