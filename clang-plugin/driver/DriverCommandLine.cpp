//===- DriverCommandLine.cpp - What the driver was asked to do ------------===//
//
// A plugin sees only the -cc1 options of its own compilation. The host's lack
// the options from -Xarch_device, and do not say which came from -Xarch_host.
// So the driver's own command line is read, and given to a driver in this
// process. The driver is this very process, or else its parent.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/driver/DriverCommandLine.h"

#include "clang/Basic/TargetOptions.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Tool.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Frontend/TextDiagnosticBuffer.h"
#include "clang/Options/Options.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <unistd.h>

using namespace clang;
using namespace ferry;
using llvm::createStringError;

namespace {

using WordList = SmallVector<const char *, 0>;

/// The options that are left out, because they concern the host's outputs or
/// Ferry supplies its own.
constexpr unsigned Dropped[] = {options::OPT_INPUT,
                                options::OPT_o,
                                options::OPT_E,
                                options::OPT_M_Group,
                                options::OPT_emit_llvm,
                                options::OPT_v,
                                options::OPT_H,
                                options::OPT__serialize_diags,
                                options::OPT__DASH_DASH,
                                options::OPT_ftime_report,
                                options::OPT_ftime_report_EQ};

constexpr unsigned ForOtherPrograms[] = {options::OPT_save_temps_EQ,
                                         options::OPT_Xcuda_fatbinary,
                                         options::OPT_ptxas_path_EQ};

std::string parentProcess() { return "/proc/" + std::to_string(getppid()); }

/// Reads the /proc file \p Name of \p Process, if that runs the same program as
/// this process.
std::unique_ptr<llvm::MemoryBuffer> readAbout(const std::string &Process,
                                              const char *Name) {
  auto Text = llvm::MemoryBuffer::getFileAsStream(Process + "/" + Name);
  return Text && llvm::sys::fs::equivalent(Process + "/exe", "/proc/self/exe")
             ? std::move(*Text)
             : nullptr;
}

/// Assumption: the driver is this process or its parent.
llvm::Expected<WordList> readCommandLine(llvm::StringSaver &Saver) {
  for (const std::string &Process :
       {std::string("/proc/self"), parentProcess()}) {
    std::unique_ptr<llvm::MemoryBuffer> Text = readAbout(Process, "cmdline");
    if (!Text)
      break;
    WordList All;
    for (StringRef Word : llvm::split(Text->getBuffer().drop_back(), '\0'))
      All.push_back(Saver.save(Word).begin());
    if (llvm::Error Failure =
            driver::expandResponseFiles(All, false, Saver.getAllocator()))
      return Failure;
    if (All.size() > 1 && StringRef(All[1]) != "-cc1")
      return All;
  }
  return createStringError("in-memory needs the command line of the clang "
                           "driver, and this compiler was started without one");
}

std::vector<std::string> assemblerOptions(const llvm::opt::ArgList &Given,
                                          const DeviceCommand &For) {
  const CodeGenOptions &CodeGen = For.Frontend->getCodeGenOpts();
  std::vector<std::string> Options = {"-arch=" + For.Architecture};
  if (CodeGen.getDebugInfo() > llvm::codegenoptions::DebugDirectivesOnly) {
    Options.insert(Options.end(), {"-g", "-Xptxas=--dont-merge-basicblocks",
                                   "-Xptxas=--return-at-end"});
  } else {
    Options.push_back("-Xptxas=-O" + std::to_string(CodeGen.OptimizationLevel));
    if (CodeGen.getDebugInfo() == llvm::codegenoptions::DebugDirectivesOnly)
      Options.emplace_back("-lineinfo");
  }
  for (const std::string &Each :
       Given.getAllArgValues(options::OPT_Xcuda_ptxas))
    Options.push_back("-Xptxas=" + Each);
  return Options;
}

DeviceCommand describe(std::shared_ptr<CompilerInvocation> Job,
                       const llvm::opt::ArgList &Given) {
  DeviceCommand Made;
  Made.Architecture = Job->getTargetOpts().CPU;
  Made.Frontend = std::move(Job);
  Made.AssemblerOptions = assemblerOptions(Given, Made);
  for (unsigned Each : ForOtherPrograms)
    if (const llvm::opt::Arg *Found = Given.getLastArg(Each))
      Made.NeedsDriver = Found->getAsString(Given);
  for (const llvm::opt::Arg *Each :
       Given.filtered(options::OPT_cuda_include_ptx_EQ,
                      options::OPT_no_cuda_include_ptx_EQ))
    if (Each->getValue() == Made.Architecture ||
        Each->getValue() == StringRef("all"))
      Made.KeepPTX =
          Each->getOption().matches(options::OPT_cuda_include_ptx_EQ);
  return Made;
}

} // namespace

llvm::Expected<DriverCommandLine>
DriverCommandLine::read(StringRef Input, StringRef HostTriple) {
  llvm::BumpPtrAllocator Memory;
  llvm::StringSaver Saver(Memory);
  llvm::Expected<WordList> Original = readCommandLine(Saver);
  if (!Original)
    return Original.takeError();
  llvm::StringSet<> Overrides;
  if (const char *Edits = std::getenv("CCC_OVERRIDE_OPTIONS"))
    driver::applyOverrideOptions(*Original, Edits, Overrides,
                                 "CCC_OVERRIDE_OPTIONS");

  unsigned Missing = 0, MissingCount = 0;
  llvm::opt::InputArgList Parsed = getDriverOptTable().ParseArgs(
      ArrayRef(*Original).drop_front(), Missing, MissingCount,
      llvm::opt::Visibility(options::ClangOption));
  llvm::opt::ArgStringList Kept = {Original->front()};
  for (const llvm::opt::Arg *Each : Parsed)
    if (llvm::none_of(Dropped, [&](unsigned Id) {
          return Each->getOption().matches(Id);
        }))
      Each->render(Parsed, Kept);

  DriverCommandLine Line;
  Line.Input = Input;
  Line.HostTriple = HostTriple;
  Line.Words.assign(Kept.begin(), Kept.end());
  Line.NamedArchitectures =
      Parsed.getAllArgValues(options::OPT_offload_arch_EQ);
  Line.OnlyPreprocesses = Parsed.hasArg(options::OPT_E);
  return Line;
}

llvm::Error DriverCommandLine::forEachJob(ArrayRef<std::string> More,
                                          JobVisitor Visit) const {
  WordList Line;
  for (const std::string &Word : llvm::concat<const std::string>(Words, More))
    Line.push_back(Word.c_str());
  Line.append({"-S", "-x", "cuda", "--", Input.c_str()});

  DiagnosticOptions Quiet;
  TextDiagnosticBuffer Buffer;
  DiagnosticsEngine Diagnostics(DiagnosticIDs::create(), Quiet, &Buffer,
                                /*ShouldOwnClient=*/false);
  driver::Driver Driver(llvm::sys::fs::getMainExecutable(Line[0], nullptr),
                        HostTriple, Diagnostics);
  Driver.setTargetAndMode(
      driver::ToolChain::getTargetAndModeFromProgramName(Line[0]));
  std::unique_ptr<driver::Compilation> Plan(Driver.BuildCompilation(Line));
  if (Plan) {
    for (const driver::Command &Job : Plan->getJobs()) {
      auto Parsed = std::make_shared<CompilerInvocation>();
      if (!Diagnostics.hasErrorOccurred() &&
          CompilerInvocation::CreateFromArgs(
              *Parsed, ArrayRef(Job.getArguments()).drop_front(), Diagnostics))
        Visit(std::move(Parsed), Plan->getArgs());
    }
  }
  return Buffer.err_begin() == Buffer.err_end()
             ? llvm::Error::success()
             : createStringError(Buffer.err_begin()->second);
}

llvm::Expected<std::vector<std::string>>
DriverCommandLine::pluginArguments() const {
  std::vector<std::string> Arguments;
  if (llvm::Error Failure = forEachJob(
          {"--cuda-host-only", "-o", "-"}, [&](const auto &Job, const auto &) {
            Arguments = Job->getFrontendOpts().PluginArgs["ferry"];
          }))
    return Failure;
  return Arguments;
}

llvm::Expected<std::vector<DeviceCommand>>
DriverCommandLine::deviceCommands(ArrayRef<std::string> Architectures) const {
  std::vector<DeviceCommand> Commands;
  auto Ask = [&](const std::string &For,
                 ArrayRef<std::string> More) -> llvm::Error {
    size_t Before = Commands.size();
    if (llvm::Error Failure =
            forEachJob(More, [&](auto Job, const auto &Given) {
              if (Job->getLangOpts().CUDAIsDevice)
                Commands.push_back(describe(std::move(Job), Given));
            }))
      return createStringError("cannot compile for " + For + ": " +
                               toString(std::move(Failure)));
    if (Commands.size() == Before)
      return createStringError("cannot compile for " + For +
                               " in memory with these options");
    return llvm::Error::success();
  };

  if (Architectures.empty()) {
    if (llvm::Error Failure = Ask("the device", {"--cuda-device-only"}))
      return Failure;
    return Commands;
  }
  for (const std::string &Named : NamedArchitectures)
    if (!llvm::is_contained(Architectures, Named))
      return createStringError("--offload-arch names " + Named +
                               ", but in-memory does not; add it there");
  for (const std::string &Each : Architectures)
    if (llvm::Error Failure =
            Ask(Each, {"--cuda-device-only", "--no-offload-arch=all",
                       "--offload-arch=" + Each}))
      return Failure;
  return Commands;
}

std::optional<llvm::sys::TimePoint<>> ferry::startOfParentDriver() {
  // Counted from the process's state, which follows its name.
  constexpr size_t StartField = 19;
  std::unique_ptr<llvm::MemoryBuffer> Text = readAbout(parentProcess(), "stat");
  SmallVector<StringRef> Fields;
  if (Text)
    llvm::SplitString(Text->getBuffer().rsplit(')').second, Fields);
  int64_t Ticks = 0;
  timespec Uptime = {};
  if (Fields.size() <= StartField ||
      Fields[StartField].getAsInteger(10, Ticks) ||
      clock_gettime(CLOCK_BOOTTIME, &Uptime))
    return std::nullopt;
  using namespace std::chrono;
  return system_clock::now() - seconds(Uptime.tv_sec) -
         nanoseconds(Uptime.tv_nsec) +
         milliseconds(Ticks * 1000 / sysconf(_SC_CLK_TCK));
}
