//===- InProcessDeviceCompile.cpp - The in-memory option ------------------===//
//
// The host compilation starts a device compilation on a thread for each
// architecture, and embeds their results.
//
// Clang's code generator already has its virtual file system by the time that a
// plugin runs, so a file cannot be added to that. The fatbin is therefore an
// anonymous file in memory, which Clang opens as /proc/self/fd/N.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/driver/InProcessDeviceCompile.h"

#include "clang-plugin/codegen/PassHooks.h"
#include "clang-plugin/driver/DependencyOutput.h"
#include "clang-plugin/driver/DriverCommandLine.h"
#include "clang-plugin/support/DiagnosticBuffer.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/FatbinPath.h"
#include "llvm-passes/nvvm/toolkit/Assembler.h"
#include "llvm-passes/support/NVPTXTarget.h"
#include "runtime/format/Fatbin.h"
#include "clang/Basic/ParsedAttrInfo.h"
#include "clang/Basic/Stack.h"
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Frontend/ChainedDiagnosticConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/thread.h"

#include <list>
#include <malloc.h>
#include <set>
#include <sys/mman.h>

using namespace clang;
using namespace ferry;

namespace {

struct DeviceJob {
  explicit DeviceJob(DeviceCommand Given)
      : Command(std::move(Given)),
        Diags(Command.Frontend->getDiagnosticOpts()) {}
  void run(const nvvm::Toolkit &Tools);

  DeviceCommand Command;
  bool WantsCode = true;
  DiagnosticBuffer Diags;
  std::shared_ptr<HeaderList> Read;
  SmallString<0> PTX;
  std::string Cubin, AssemblerLog;
  llvm::thread Worker;
};

class DeviceJobs : public ASTConsumer {
public:
  DeviceJobs(CompilerInstance &Host, std::vector<DeviceCommand> Commands);
  ~DeviceJobs() override { wait(); }

private:
  void HandleTranslationUnit(ASTContext &) override;
  void wait();

  llvm::Error writeFatbin();

  CompilerInstance &Host;
  DiagnosticBuffer *HostDiags;
  std::list<DeviceJob> Jobs;
  nvvm::Toolkit Tools;
};

} // namespace

void DeviceJob::run(const nvvm::Toolkit &Tools) {
  noteBottomOfStack();
  auto Device = std::make_unique<CompilerInstance>(Command.Frontend);
  Device->createVirtualFileSystem(llvm::vfs::getRealFileSystem(), &Diags);
  Device->createDiagnostics(&Diags, /*ShouldOwnClient=*/false);
  Device->setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());
  Device->setOutputStream(std::make_unique<llvm::raw_svector_ostream>(PTX));
  if (Read)
    Device->addDependencyCollector(Read);
  if (!Device->getCodeGenOpts().PassPlugins.empty())
    Device->LoadRequestedPlugins();
  std::unique_ptr<FrontendAction> Action;
  if (WantsCode)
    Action = std::make_unique<EmitAssemblyAction>();
  else
    Action = std::make_unique<SyntaxOnlyAction>();
  if (Device->ExecuteAction(*Action) && WantsCode)
    if (llvm::Error Failure =
            nvvm::assemble(Tools, PTX, Command.AssemblerOptions, AssemblerLog)
                .moveInto(Cubin))
      error(Device->getDiagnostics(), {}, toString(std::move(Failure)));
  llvm::BuryPointer(std::move(Action));
  llvm::BuryPointer(std::move(Device));
}

/// Redefines __CUDA_ARCH_LIST__, which the driver has set for its own choice of
/// architectures. CUB puts that list in the names of its kernels.
static void defineArchitectures(PreprocessorOptions &Given, StringRef List) {
  for (auto &[Macro, Undefines] : Given.Macros)
    if (StringRef(Macro).starts_with("__CUDA_ARCH_LIST__="))
      Macro = ("__CUDA_ARCH_LIST__=" + List).str();
}

static void defineArchitectures(Preprocessor &PP, StringRef List) {
  constexpr llvm::StringLiteral Start = "#define __CUDA_ARCH_LIST__ ";
  auto [Before, After] = StringRef(PP.getPredefines()).split(Start);
  if (!After.empty())
    PP.setPredefines(
        (Before + Start + List + After.substr(After.find('\n'))).str());
}

/// Applies the device compilation's -mllvm options. A cl::opt is global to the
/// process. Assumption: they do not affect the host's back end.
static void applyBackEndOptions(const FrontendOptions &Device,
                                const FrontendOptions &Host) {
  for (StringRef Word : Device.LLVMArgs) {
    auto [Name, Value] = Word.ltrim('-').split('=');
    llvm::cl::Option *Known = llvm::cl::getRegisteredOptions().lookup(Name);
    if (Known && !llvm::is_contained(Host.LLVMArgs, Word) &&
        !Known->getNumOccurrences())
      Known->addOccurrence(0, Name, Value);
  }
}

static void prepareProcessForThreads() {
  // glibc would otherwise grow a thread's heap by one page per system call.
  mallopt(M_TOP_PAD, 16 << 20);
  // The first call fills a global list, and takes no lock.
  getAttributePluginInstances();
}

DeviceJobs::DeviceJobs(CompilerInstance &Host,
                       std::vector<DeviceCommand> Commands)
    : Host(Host) {
  DiagnosticsEngine &Diagnostics = Host.getDiagnostics();
  auto Recorder = std::make_unique<DiagnosticBuffer>(Host.getDiagnosticOpts());
  HostDiags = Recorder.get();
  Recorder->BeginSourceFile(Host.getLangOpts(), &Host.getPreprocessor());
  DiagnosticConsumer *Printer = Diagnostics.getClient();
  Diagnostics.setClient(
      Diagnostics.ownsClient()
          ? new ChainedDiagnosticConsumer(Diagnostics.takeClient(),
                                          std::move(Recorder))
          : new ChainedDiagnosticConsumer(Printer, std::move(Recorder)));

  Tools = nvvm::Toolkit::around(
      libdeviceOf(Commands.front().Frontend->getCodeGenOpts()));
  std::set<unsigned> Numbers;
  for (const DeviceCommand &Each : Commands)
    Numbers.insert(10 * smVersionOf(Each.Architecture));
  std::string List = llvm::join(
      llvm::map_range(Numbers, [](unsigned N) { return std::to_string(N); }),
      ",");
  defineArchitectures(Host.getPreprocessorOpts(), List);
  defineArchitectures(Host.getPreprocessor(), List);

  bool WantsCode =
      Host.getFrontendOpts().ProgramAction != frontend::ParseSyntaxOnly;
  for (DeviceCommand &Each : Commands) {
    CompilerInvocation &Device = *Each.Frontend;
    defineArchitectures(Device.getPreprocessorOpts(), List);
    applyBackEndOptions(Device.getFrontendOpts(), Host.getFrontendOpts());
    llvm::erase_if(
        Device.getFrontendOpts().PluginArgs["ferry"],
        [](StringRef Word) { return Word.starts_with("in-memory"); });
    Device.getLangOpts().CUID = Host.getLangOpts().CUID;
    Device.getDiagnosticOpts().ShowColors = Host.getDiagnosticOpts().ShowColors;
    Device.getDependencyOutputOpts() = {};
    DeviceJob &Job = Jobs.emplace_back(std::move(Each));
    Job.WantsCode = WantsCode;
    if (!Host.getDependencyOutputOpts().OutputFile.empty())
      Job.Read = std::make_shared<HeaderList>();
  }
  prepareProcessForThreads();
  for (DeviceJob &Job : Jobs)
    Job.Worker = llvm::thread(std::optional<unsigned>(DesiredStackSize),
                              [this, &Job] { Job.run(Tools); });
}

void DeviceJobs::wait() {
  for (DeviceJob &Job : Jobs)
    if (Job.Worker.joinable())
      Job.Worker.join();
}

llvm::Error DeviceJobs::writeFatbin() {
  std::vector<format::NewImage> Images;
  for (const DeviceJob &Job : Jobs) {
    Images.push_back({Job.Command.Architecture, Job.Cubin});
    if (Job.Command.KeepPTX)
      Images.push_back({Job.Command.Architecture, Job.PTX.str()});
  }
  std::string Bytes, Problem;
  if (!format::writeFatbin(Images, Bytes, Problem))
    return llvm::createStringError(Problem);
  // It stays open until the process ends.
  int File = memfd_create("fatbin", MFD_CLOEXEC);
  if (File < 0)
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  llvm::raw_fd_ostream Out(File, /*shouldClose=*/false, /*unbuffered=*/true);
  Out << Bytes;
  std::error_code Failure = Out.error();
  Out.clear_error();
  if (!Failure)
    fatbinPath(Host.getCodeGenOpts()) = "/proc/self/fd/" + std::to_string(File);
  return llvm::errorCodeToError(Failure);
}

void DeviceJobs::HandleTranslationUnit(ASTContext &) {
  // The host side usually finishes first, so it loads the assembler meanwhile.
  if (Jobs.front().WantsCode)
    nvvm::warmUpAssembler(Tools);
  wait();
  llvm::StringSet<> Shown;
  HostDiags->printNew(llvm::nulls(), Shown);
  SmallVector<StringRef> Failed;
  for (const DeviceJob &Job : Jobs) {
    Job.Diags.printNew(llvm::errs(), Shown);
    llvm::errs() << Job.AssemblerLog;
    if (Job.Diags.getNumErrors())
      Failed.push_back(Job.Command.Architecture);
    if (Job.Read)
      for (const auto &[Name, IsSystem] : Job.Read->Headers)
        addDependency(Host, Name, IsSystem);
  }
  DiagnosticsEngine &Diagnostics = Host.getDiagnostics();
  if (Diagnostics.hasErrorOccurred())
    return;
  if (!Failed.empty())
    error(Diagnostics, {},
          "the device side did not compile for " + llvm::join(Failed, ", "));
  else if (llvm::Error Failure =
               Jobs.front().WantsCode ? writeFatbin() : llvm::Error::success())
    error(Diagnostics, {},
          "cannot make the fatbin: " + toString(std::move(Failure)));
}

std::unique_ptr<ASTConsumer>
ferry::startDeviceCompilations(CompilerInstance &Host, const Options &Opts) {
  auto Refuse = [&](const Twine &Why) {
    error(Host.getDiagnostics(), {}, Why);
    return nullptr;
  };
  const FrontendInputFile &Input = Host.getFrontendOpts().Inputs.front();
  if (Host.getLangOpts().CUDAIsDevice ||
      !fatbinPath(Host.getCodeGenOpts()).empty())
    return Refuse("in-memory compiles the device side itself, so it needs "
                  "--cuda-host-only");
  if (Host.getLangOpts().GPURelocatableDeviceCode)
    return Refuse("in-memory does not work with -fgpu-rdc");
  if (Opts.AnnotateOnly)
    return Refuse("in-memory does not work with annotate-only");
  if (Input.isPreprocessed() || !Input.isFile() ||
      !llvm::sys::fs::is_regular_file(Input.getFile()))
    return Refuse("in-memory reads the source once for each side, so it does "
                  "not work with a pipe, preprocessed input or -save-temps");
  llvm::Expected<DriverCommandLine> Line =
      DriverCommandLine::read(Input.getFile(), Host.getTargetOpts().Triple);
  if (!Line)
    return Refuse(toString(Line.takeError()));
  llvm::Expected<std::vector<DeviceCommand>> Commands =
      Line->deviceCommands(Opts.Architectures);
  if (!Commands)
    return Refuse(toString(Commands.takeError()));
  if (const std::string &Option = Commands->front().NeedsDriver;
      !Option.empty())
    return Refuse("in-memory does not work with " + Option);
  return std::make_unique<DeviceJobs>(Host, std::move(*Commands));
}
