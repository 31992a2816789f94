//===- Session.cpp - A cell's way through both sides ----------------------===//
//
// Both sides parse the cell. The host's code is generated first, and names the
// kernels that it needs; those are compiled; the host's code gets their
// manifest and is compiled; and only then is the cell kept, and run.
//
//===----------------------------------------------------------------------===//

#include "ferry/session.h"
#include "tools/session/StaleKernels.h"

#include "llvm-passes/support/Diagnostics.h"
#include "runtime/format/HostExtent.h"
#include "tools/session/Completion.h"
#include "tools/session/DeviceCompiler.h"
#include "tools/session/HostCompiler.h"
#include "tools/session/Image.h"
#include "tools/session/Input.h"
#include "tools/session/Supervisor.h"
#include "clang/Basic/Stack.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/thread.h"

#include <chrono>
#include <dlfcn.h>
#include <iostream>

using namespace ferry;
using namespace ferry::repl;
using namespace llvm;

namespace {

using Clock = std::chrono::steady_clock;

class Session final : public session {
public:
  Error start(const session_options &Options);
  outcome run(std::string_view Cell, bool Statements) override;
  std::vector<std::string> complete(std::string_view Before,
                                    size_t &Length) override {
    return completeName(Host->frontend().sema(), Before, Length);
  }
  std::string device() const override { return Target->describe(); }

private:
  struct Command {
    StringLiteral Name, Argument, Help;
    Error (Session::*Run)(StringRef);
  };
  static const Command Commands[];

  std::optional<Executor::Entries> compile(StringRef Cell, bool Statements,
                                           std::optional<DeviceImage> &Image,
                                           std::string &PassDiags);
  Error execute(Executor::Entries Code, std::optional<DeviceImage> Image);
  Error runCommand(StringRef Line);

  Error help(StringRef);
  Error undo(StringRef);
  Error toggleTiming(StringRef);
  Error showPTX(StringRef Kernel) { return showListing(Kernel, true); }
  Error showIR(StringRef Kernel) { return showListing(Kernel, false); }
  Error showListing(StringRef Kernel, bool AsPTX);
  Error showHostIR(StringRef);
  Error reset(StringRef) { return Target->reset(); }
  Error load(StringRef Library);

  std::unique_ptr<Device> Target;
  std::unique_ptr<Executor> Runner;
  std::unique_ptr<DeviceCompiler> Kernels;
  std::optional<HostCompiler> Host;
  std::vector<std::string> LibraryFolders;
  unsigned Cells = 0;
  bool Timing = false;
};

const Session::Command Session::Commands[] = {
    {"help", "", "list these commands", &Session::help},
    {"undo", "", "take back the last cell's declarations and macros",
     &Session::undo},
    {"time", "", "start or stop timing each cell", &Session::toggleTiming},
    {"ptx", "[KERNEL]", "show the PTX of a kernel, or of the latest",
     &Session::showPTX},
    {"ir", "[KERNEL]", "show its optimized IR", &Session::showIR},
    {"host", "", "show the last cell's host IR", &Session::showHostIR},
    {"reset", "",
     "reset the device; definitions stay, and device memory is lost",
     &Session::reset},
    {"load", "LIBRARY", "load a shared library, by its path or as for -l",
     &Session::load},
};

std::function<void(std::string_view)> OnImage;

void showImage(const unsigned char *Pixels, int Width, int Height) {
  constexpr int LongestSide = 16384;
  if (!Pixels || std::min(Width, Height) < 1 ||
      std::max(Width, Height) > LongestSide)
    std::fprintf(stderr,
                 "ferry: an image needs pixels, and sides from 1 to %d\n",
                 LongestSide);
  else if (OnImage)
    OnImage(encodePNG(Pixels, Width, Height));
  else
    std::printf("<image of %d x %d pixels>\n", Width, Height);
}

void print(StringRef Text) { std::fwrite(Text.data(), 1, Text.size(), stdout); }

} // namespace

Error Session::start(const session_options &Options) {
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&showImage), &Self);
  SmallString<0> Libraries;
  (void)sys::fs::real_path(sys::path::parent_path(Self.dli_fname), Libraries);
  nvvm::Toolkit Tools;
  std::vector<std::string> Given, Wanted;
  bool UsesHeap = false;
  for (StringRef Flag : Options.flags) {
    if (Flag.consume_front("--cuda-path="))
      Tools.Root = Flag;
    else if (Flag == "--heap")
      UsesHeap = true;
    else
      (Flag.consume_front("-L")   ? LibraryFolders
       : Flag.consume_front("-l") ? Wanted
                                  : Given)
          .emplace_back(Flag);
  }
  if (UsesHeap && !ferry_heap_problem)
    return createStringError("--heap needs libferry_heap; link the program "
                             "with it, or call session_options::load_heap()");
  Expected<std::string> Root = Tools.find("include/cuda_runtime.h");
  if (!Root)
    return Root.takeError();
  if (Error Failure = Tools.checkMatchesRuntime())
    return Failure;
  Tools.Root = sys::path::parent_path(sys::path::parent_path(*Root));
  LibraryFolders.insert(LibraryFolders.end(),
                        {Tools.Root + "/lib64", Tools.Root + "/lib"});
  // The runtime keeps variants beside the headers, or nowhere.
  setenv("FERRY_CACHE", Options.cache.c_str(), Options.cache.empty());
  if (Error Failure =
          Device::open(Options.device, Tools, Libraries).moveInto(Target))
    return Failure;

  std::vector<std::string> Flags = {"-std=c++17",
                                    "-O2",
                                    "-fPIC",
                                    "-D__FERRY__",
                                    "--cuda-path=" + Tools.Root,
                                    "--offload-arch=sm_" +
                                        std::to_string(Target->architecture()),
                                    "-Wno-unused-value",
                                    "-Wno-unused-result",
                                    "-Wno-unused-comparison",
                                    "-Wno-unknown-cuda-version"};
  append_range(Flags, Given);
  Flags.insert(
      Flags.end(),
      {"-isystem",
       (sys::path::parent_path(Libraries) + "/share/ferry/include").str(),
       "-isystem", Tools.Root + "/include/cccl"});
  std::string DeviceProblem;
  llvm::thread DeviceStartup(
      std::optional<unsigned>(clang::DesiredStackSize), [&, Flags] {
        DeviceProblem = toString(
            DeviceCompiler::create(Flags, Options.cache, *Target, UsesHeap)
                .moveInto(Kernels));
      });
  Flags.emplace_back("--cuda-host-only");
  Expected<std::unique_ptr<Frontend>> Parser =
      Frontend::create(Flags, Options.cache);
  DeviceStartup.join();
  if (!Parser)
    return Parser.takeError();
  if (!Kernels)
    return createStringError(DeviceProblem);

  auto Functions = Device::interposers();
  Functions.emplace_back("ferry_show_image",
                         reinterpret_cast<void *>(showImage));
  OnImage = Options.on_image;
  if (Error Failure =
          Executor::create((Libraries + "/libferry_rt_glue.a").str(), Functions,
                           Target->isSimulator())
              .moveInto(Runner))
    return Failure;
  Host.emplace(std::move(*Parser), *Runner, *Target);
  for (const std::string &Library : Wanted)
    if (Error Failure = load(Library))
      return Failure;
  return Error::success();
}

std::optional<Executor::Entries>
Session::compile(StringRef Cell, bool Statements,
                 std::optional<DeviceImage> &Image, std::string &PassDiags) {
  // Both parse even if one fails, so that they count their lambdas alike.
  bool Parsed = Host->frontend().parse(Cell, ++Cells);
  Parsed &= Kernels->frontend().parse(Cell, Cells);
  if (!Parsed)
    return std::nullopt;
  if (!Statements)
    Host->frontend().skipStatements();
  Kernels->indexSymbols();

  LLVMContext Context;
  Context.setDiscardValueNames(true);
  Context.setDiagnosticHandler(std::make_unique<DiagnosticWriter>(PassDiags));
  scope_exit Drop([&] { Host->drop(); });
  std::optional<std::vector<std::string>> Symbols = Host->start(Context);
  if (!Symbols ||
      (!Symbols->empty() && !(Image = Kernels->compile(*Symbols, Context))))
    return std::nullopt;
  return Host->finish(Image ? &*Image : nullptr, [&] {
    return Image ? Kernels->awaitFatbin(*Image) : Error::success();
  });
}

Error Session::execute(Executor::Entries Code,
                       std::optional<DeviceImage> Image) {
  if (Image) {
    Target->load(std::move(*Image));
    Code.Register();
    if (Error Failure = Target->link())
      return joinErrors(std::move(Failure), Target->finish());
  }
  std::string Thrown;
  try {
    Code.Run();
  } catch (const std::exception &Caught) {
    Thrown = std::string("the cell threw an exception: ") + Caught.what();
  } catch (...) {
    Thrown = "the cell threw an exception";
  }
  std::cout.flush();
  std::fflush(stdout);
  return joinErrors(Thrown.empty() ? Error::success()
                                   : createStringError(Thrown),
                    Target->finish());
}

session::outcome Session::run(std::string_view Given, bool Statements) {
  StringRef Cell = Given;
  Cell.consume_front("\xef\xbb\xbf");
  outcome Result;
  auto Conclude = [&](Error Failure) {
    std::fflush(stdout);
    handleAllErrors(std::move(Failure), [&](const ErrorInfoBase &Each) {
      Result.ok = false;
      Result.diagnostics += "error: " + Each.message() + "\n";
    });
  };
  if (isBlank(Cell))
    return Result;
  if (Cell.ltrim().starts_with("%")) {
    Conclude(runCommand(Cell.trim().drop_front()));
    Result.kept = Result.ok &&
                  (Cell.trim() == "%undo" || Cell.trim().starts_with("%load"));
    return Result;
  }

  Clock::time_point Start = Clock::now();
  std::optional<DeviceImage> Image;
  std::string FromPasses;
  std::optional<Executor::Entries> Code =
      compile(Cell, Statements, Image, FromPasses);
  if (Code)
    FromPasses += noteStaleKernels(Kernels->frontend().history());
  raw_string_ostream Out(Result.diagnostics);
  StringSet<> Shown;
  for (Frontend *FE : {&Host->frontend(), &Kernels->frontend()}) {
    FE->takeDiagnostics()->printNew(Out, Shown);
    Code ? FE->commit() : FE->rollBack();
    FE->takeDiagnostics();
  }
  constexpr StringLiteral Root = "In file included from <session>:2:\n";
  for (size_t At; (At = Result.diagnostics.find(Root)) != std::string::npos;)
    Result.diagnostics.erase(At, Root.size());
  Out << FromPasses;
  Result.ok = Result.kept = Code.has_value();
  Clock::time_point Compiled = Clock::now();
  if (Code)
    Conclude(execute(*Code, std::move(Image)));
  using Milliseconds = std::chrono::duration<double, std::milli>;
  if (Timing)
    Out << formatv("compiled in {:f1} ms, ran in {:f1} ms\n",
                   Milliseconds(Compiled - Start).count(),
                   Milliseconds(Clock::now() - Compiled).count());
  return Result;
}

Error Session::runCommand(StringRef Line) {
  auto [Name, Argument] = Line.split(' ');
  for (const Command &Each : Commands)
    if (Each.Name == Name && (Argument.empty() || !Each.Argument.empty()))
      return (this->*Each.Run)(Argument.trim());
  return createStringError("there is no command '%" + Line +
                           "'; %help lists them");
}

Error Session::help(StringRef) {
  for (const Command &Each : Commands)
    print(formatv("%{,-14} {}\n", (Each.Name + " " + Each.Argument).str(),
                  Each.Help)
              .str());
  return Error::success();
}

Error Session::undo(StringRef) {
  return Host->frontend().undo() && Kernels->frontend().undo()
             ? Error::success()
             : createStringError("there is no cell to undo");
}

Error Session::toggleTiming(StringRef) {
  Timing = !Timing;
  return Error::success();
}

Error Session::showListing(StringRef Kernel, bool AsPTX) {
  std::optional<std::string> Text = Kernels->listing(Kernel, AsPTX);
  if (!Text)
    return createStringError(Kernel.empty() ? "no kernel has been compiled"
                                            : "no kernel '" + Kernel +
                                                  "' has been compiled");
  print(*Text);
  return Error::success();
}

Error Session::showHostIR(StringRef) {
  print(Host->listing());
  return Error::success();
}

Error Session::load(StringRef Library) {
  if (Library.empty())
    return createStringError("name a library to load");
  std::string Name = Library.contains('/') || Library.contains(".so")
                         ? Library.str()
                         : ("lib" + Library + ".so").str();
  auto Folder = find_if(LibraryFolders, [&](const std::string &Each) {
    return !Library.contains('/') && sys::fs::exists(Each + "/" + Name);
  });
  if (!dlopen((Folder == LibraryFolders.end() ? Name : *Folder + "/" + Name)
                  .c_str(),
              RTLD_NOW | RTLD_GLOBAL))
    return createStringError(Twine("cannot load ") + dlerror());
  return Error::success();
}

std::unique_ptr<session> session::create(const session_options &Options,
                                         std::string &Error) {
  if (Options.isolated)
    return supervise(Options, Error);
  clang::noteBottomOfStack();
  auto Made = std::make_unique<Session>();
  Error = toString(Made->start(Options));
  return Error.empty() ? std::move(Made) : nullptr;
}
