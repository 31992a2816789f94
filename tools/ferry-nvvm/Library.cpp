//===- Library.cpp - libferry_nvvm: read, link and compile ----------------===//
//
// LLVM's bitcode reader does not survive all damaged input, so the reading is
// in the child process too.
//
//===----------------------------------------------------------------------===//

#include "ferry/nvvm.h"
#include "llvm-passes/nvvm/toolkit/LibNVVM.h"

#include "llvm-passes/nvvm/toolkit/Subprocess.h"
#include "llvm-passes/support/Diagnostics.h"
#include "tools/ferry-nvvm/Options.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace ferry::nvvm;
using namespace llvm;

namespace {

struct Result : FerryNvvmResult {
  std::string Bytes, Messages;
};

Expected<std::unique_ptr<Module>> read(const FerryNvvmInput &Input,
                                       LLVMContext &Context) {
  StringRef Name = Input.Name ? Input.Name : "input",
            Bytes(static_cast<const char *>(Input.Data), Input.Size);
  Bytes.consume_front("\xef\xbb\xbf");
  if (Bytes.trim().empty())
    return createStringError("'" + Name + "' is empty");
  SMDiagnostic Problem;
  ParserCallbacks Layout([](StringRef, StringRef Given) {
    return Given.empty() ? std::optional<std::string>(DefaultLayout)
                         : std::nullopt;
  });
  std::unique_ptr<Module> M = parseIR(
      *MemoryBuffer::getMemBufferCopy(Bytes, Name), Problem, Context, Layout);
  if (!M)
    return createStringError(
        Name +
        (Problem.getLineNo() > 0
             ? formatv(":{}:{}", Problem.getLineNo(), Problem.getColumnNo() + 1)
                   .str()
             : "") +
        " is not LLVM IR: " + Problem.getMessage());
  std::string Broken;
  if (raw_string_ostream Out(Broken); verifyModule(*M, &Out))
    return createStringError("'" + Name + "' is malformed: " +
                             StringRef(Broken).take_front(2000).trim());
  if (M->getTargetTriple().getArch() != Triple::nvptx64)
    return createStringError(
        "libNVVM takes IR for nvptx64-nvidia-cuda, but the target triple of '" +
        Name + "' is '" + M->getTargetTriple().str() + "'");
  return M;
}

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
  for (const FerryNvvmInput &Input : Inputs) {
    Expected<std::unique_ptr<Module>> Part = read(Input, Context);
    if (!Part)
      return Part.takeError();
    if (!Linked) {
      Linked = std::move(*Part);
      continue;
    }
    (*Part)->setTargetTriple(Linked->getTargetTriple());
    if (Linker::linkModules(*Linked, std::move(*Part)))
      return Failure();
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
  if (Inputs.empty())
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
