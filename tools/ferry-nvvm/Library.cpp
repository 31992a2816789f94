//===- Library.cpp - libferry_nvvm: read, link and compile ----------------===//
//
// LLVM's bitcode reader does not survive all damaged input, so the reading is
// in the child process too.
//
//===----------------------------------------------------------------------===//

#include "ferry/nvvm.h"
#include "llvm-passes/Passes.h"
#include "llvm-passes/nvvm/toolkit/LibNVVM.h"

#include "llvm-passes/nvvm/toolkit/Subprocess.h"
#include "llvm-passes/support/Diagnostics.h"
#include "tools/ferry-nvvm/Options.h"
#include "tools/ferry-nvvm/Reader.h"
#include "tools/libnvvm/Dialect.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ferry::nvvm;
using namespace llvm;

namespace {

struct Result : FerryNvvmResult {
  std::string Bytes, Messages;
};

/// The log, a zero byte, and the output.
Expected<std::string> linkAndCompile(ArrayRef<FerryNvvmInput> Inputs,
                                     Request Wanted) {
  // Neither it nor the module is destroyed, since the process ends after this.
  LLVMContext &Context = *new LLVMContext;
  std::string Log;
  Context.setDiagnosticHandler(std::make_unique<ferry::DiagnosticWriter>(Log));
  auto Failure = [&] {
    StringRef Text = StringRef(Log).rtrim();
    return createStringError("\n" + Text);
  };

  std::unique_ptr<Module> Linked;
  for (auto [Index, Input] : enumerate(Inputs)) {
    const StringRef Bytes(static_cast<const char *>(Input.Data), Input.Size);
    const bool IsLibrary = Index >= Inputs.size() - Wanted.LazyCount;
    // libNVVM makes better code of libdevice as NVIDIA wrote it.
    if (IsLibrary && isOldBitcode(Bytes)) {
      Wanted.Libraries.push_back(Bytes);
      continue;
    }
    Expected<std::unique_ptr<Module>> Part =
        readModule(Input.Name ? Input.Name : "input", Bytes, Context);
    if (!Part)
      return Part.takeError();
    // Two modules may have different layouts.
    if (Inputs.size() > 1)
      ferry::runPipeline(**Part, "ferry-nvvm-signatures,ferry-nvvm-layout");
    if (Context.getDiagHandlerPtr()->HasErrors)
      return Failure();
    if (!Linked) {
      Linked = std::move(*Part);
    } else if (Linker::linkModules(*Linked, std::move(*Part),
                                   IsLibrary ? Linker::LinkOnlyNeeded
                                             : Linker::None)) {
      return Failure();
    }
  }
  if (Wanted.Time)
    Wanted.Timed = [&](StringRef Stage, double Seconds) {
      Log += formatv("time: {}: {:f2} ms\n", Stage, 1000 * Seconds);
    };
  std::optional<std::string> Output = compile(*Linked, Wanted);
  if (!Output)
    return Failure();

  BuryPointer(std::move(Linked));
  std::replace(Log.begin(), Log.end(), '\0', ' ');
  return Log + '\0' + *Output;
}

Expected<std::string> run(ArrayRef<FerryNvvmInput> Inputs,
                          ArrayRef<const char *> Options) {
  Expected<Request> Wanted = parseOptions(Options);
  if (!Wanted)
    return Wanted.takeError();
  if (Inputs.size() <= Wanted->LazyCount)
    return createStringError("there is no input");
  // Loaded here, libNVVM is loaded once for all calls. The child reports a
  // failure.
  consumeError(LibNVVM::load(Wanted->With).takeError());
  // The stages have limits of their own, and a clearer message.
  return runInSubprocess("the compilation", Wanted->For.TimeLimit + 2,
                         [&] { return linkAndCompile(Inputs, *Wanted); });
}

} // namespace

const FerryNvvmResult *ferry_nvvm_compile(const FerryNvvmInput *Inputs,
                                          size_t InputCount,
                                          const char *const *Options,
                                          size_t OptionCount) {
  auto *Outcome = new Result();
  if (Expected<std::string> Answer =
          run({Inputs, InputCount}, {Options, OptionCount})) {
    std::tie(Outcome->Messages, Outcome->Bytes) =
        StringRef(*Answer).split('\0');
    Outcome->Data = Outcome->Bytes.c_str();
    Outcome->Size = Outcome->Bytes.size();
  } else {
    // A whole log starts on a line of its own.
    std::string Text = toString(Answer.takeError());
    Outcome->Messages =
        (Text[0] == '\n' ? Text.substr(1) : "error: " + Text) + "\n";
  }
  Outcome->Log = Outcome->Messages.c_str();
  return Outcome;
}

void ferry_nvvm_free(const FerryNvvmResult *Outcome) {
  delete static_cast<const Result *>(Outcome);
}

const char *ferry_nvvm_help() {
  static const std::string Text = describeOptions();
  return Text.c_str();
}
