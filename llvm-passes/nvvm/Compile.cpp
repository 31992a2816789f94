//===- Compile.cpp - From a module to what libNVVM makes of it ------------===//
//
// The stages are legalize() in lower/, the writer in bitcode/, and libNVVM and
// nvJitLink in toolkit/. Job::Emit says after which of them to return.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/Compile.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/nvvm/bitcode/Writer.h"
#include "llvm-passes/nvvm/toolkit/Assembler.h"
#include "llvm-passes/nvvm/toolkit/LibNVVM.h"
#include "llvm-passes/nvvm/toolkit/Subprocess.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm-passes/support/NVPTXTarget.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include <chrono>

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

template <class Work>
static auto timed(const Job &Wanted, StringRef Stage, Work Run) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point Start = Clock::now();
  auto Result = Run();
  if (Wanted.Timed)
    Wanted.Timed(Stage,
                 std::chrono::duration<double>(Clock::now() - Start).count());
  return Result;
}

static std::string print(const Module &M) {
  std::string Text;
  raw_string_ostream(Text) << M;
  return Text;
}

/// Prefers the libdevice that was released with the chosen libNVVM.
static Expected<std::string> findLibdevice(const Toolkit &With) {
  if (!With.LibNVVM.empty())
    if (std::string Beside = (sys::path::parent_path(With.LibNVVM) +
                              "/../libdevice/libdevice.10.bc")
                                 .str();
        sys::fs::exists(Beside))
      return Beside;
  return !With.Libdevice.empty() ? With.Libdevice
                                 : With.find("nvvm/libdevice/libdevice.10.bc");
}

static std::vector<std::string> libNVVMOptions(const Job &Wanted) {
  const Settings &For = Wanted.For;
  assert(For.FlushDenormals && For.Contract && "legalize() chooses these");
  auto Switch = [](StringRef Name, bool On) {
    return ("-" + Name + (On ? "=1" : "=0")).str();
  };
  std::vector<std::string> Options = {
      "-arch=compute_" + For.Architecture.substr(3),
      Switch("ftz", *For.FlushDenormals), Switch("fma", *For.Contract),
      Switch("prec-div", Wanted.PreciseDivision),
      Switch("prec-sqrt", Wanted.PreciseRoot)};
  if (!Wanted.Optimize || For.Debug == DebugLevel::Variables)
    Options.emplace_back("-opt=0");
  if (For.Debug == DebugLevel::Variables)
    Options.emplace_back("-g");
  if (Wanted.Emit == Output::LinkTimeIR)
    Options.emplace_back("-gen-lto");
  append_range(Options, Wanted.Passed);
  return Options;
}

static Expected<std::string> runLibNVVM(const Module &M, StringRef Bitcode,
                                        const LibNVVM &Library,
                                        const Job &Wanted) {
  std::unique_ptr<MemoryBuffer> Libdevice;
  std::vector<StringRef> Libraries = Wanted.Libraries;
  if (needsLibdevice(M) && none_of(Libraries, [](StringRef Given) {
        return Given.contains("__nv_fast_sinf");
      })) {
    Expected<std::string> Path = findLibdevice(Wanted.With);
    if (!Path)
      return Path.takeError();
    if (Error Failure =
            errorOrToExpected(MemoryBuffer::getFile(*Path)).moveInto(Libdevice))
      return createFileError(*Path, std::move(Failure));
    Libraries.push_back(Libdevice->getBuffer());
  }
  auto Compile = [&] {
    return Library.compile(Bitcode, Libraries, libNVVMOptions(Wanted));
  };
  Expected<std::string> Result =
      Wanted.Isolated
          ? runInSubprocess("libNVVM", Wanted.For.TimeLimit, Compile)
          : Compile();
  if (!Result || Wanted.Emit == Output::LinkTimeIR)
    return Result;

  Result->resize(StringRef(*Result).rtrim('\0').size());
  // libNVVM leaves what it does not know as a call of an external function.
  for (StringRef Rest = *Result;
       !(Rest = Rest.split("\n.extern .func").second).empty();) {
    static const Regex Unknown("[[:space:]](llvm[._][A-Za-z0-9_.$]+\\.[A-Za-z0-"
                               "9_.]+|__nv_[a-z0-9_]+)$",
                               Regex::Newline);
    if (SmallVector<StringRef> Name;
        Unknown.match(Rest.split('\n').first, &Name))
      return createStringError("neither libNVVM nor libdevice has '" + Name[1] +
                               "'");
  }
  return Result;
}

static Expected<std::string> finish(const Module &M, const LibNVVM *Library,
                                    const Job &Wanted) {
  if (Wanted.Emit == Output::LegalIR)
    return print(M);
  std::string Bitcode =
      timed(Wanted, "writing", [&] { return writeLLVM7Bitcode(M); });
  if (Wanted.Emit == Output::Bitcode)
    return Bitcode;
  assert(Library && "only IR and bitcode are written without libNVVM");
  Expected<std::string> Result = timed(Wanted, "libNVVM", [&] {
    return runLibNVVM(M, Bitcode, *Library, Wanted);
  });
  if (!Result || Wanted.Emit != Output::Cubin)
    return Result;
  std::vector<std::string> Options = {"-arch=" + Wanted.For.Architecture};
  if (Wanted.For.Debug)
    Options.emplace_back(Wanted.For.Debug == DebugLevel::Lines ? "-lineinfo"
                                                               : "-g");
  return runInSubprocess("nvJitLink", Wanted.For.TimeLimit, [&] {
    std::string Warnings;
    return assemble(Wanted.With, *Result, Options, Warnings);
  });
}

Job nvvm::jobFor(const format::BackEndOptions &Options) {
  Job Wanted;
  Wanted.With = Toolkit::around(Options.Libdevice);
  Wanted.With.LibNVVM = Options.LibNVVM;
  Wanted.For.FlushDenormals = Options.FlushesDenormals;
  if (Options.NoContraction)
    Wanted.For.Contract = false;
  Wanted.PreciseDivision = Wanted.PreciseRoot = !Options.Approximates;
  return Wanted;
}

std::optional<std::string> nvvm::compile(Module &M, Job Wanted) {
  auto Fail = [&](Error Failure) {
    M.getContext().emitError("ferry: " + toString(std::move(Failure)));
    return std::nullopt;
  };
  if (Wanted.Emit == Output::OptimizedIR) {
    auto Machine = createNVPTXMachine(Wanted.For.Architecture.empty()
                                          ? architectureOf(M)
                                          : Wanted.For.Architecture,
                                      Wanted.For.PTXVersion());
    if (!Machine)
      return Fail(Machine.takeError());
    runPipeline(M, "ferry-nvvm-inlining,default<O3>", Machine->get());
    return print(M);
  }

  // The lowered IR and its bitcode can be written without libNVVM.
  Expected<const LibNVVM &> Loaded = LibNVVM::load(Wanted.With);
  const LibNVVM *Library = Loaded ? &*Loaded : nullptr;
  if (Library && !Wanted.Isolated)
    assert(Wanted.Emit == Output::PTX && "nvJitLink would need a child too");
  else if (Library)
    Wanted.For.PTXVersion = [Library] { return Library->ptxVersion(); };
  else if (Wanted.With.LibNVVM.empty() &&
           (Wanted.Emit == Output::Bitcode || Wanted.Emit == Output::LegalIR))
    consumeError(Loaded.takeError());
  else
    return Fail(Loaded.takeError());

  Wanted.For.ForLinkTime = Wanted.Emit == Output::LinkTimeIR;
  if (!timed(Wanted, "lowering", [&] { return legalize(M, Wanted.For); }))
    return std::nullopt;
  Expected<std::string> Result = finish(M, Library, Wanted);
  if (!Result)
    return Fail(Result.takeError());
  return std::move(*Result);
}
