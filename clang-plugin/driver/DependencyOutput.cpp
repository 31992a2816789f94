//===- DependencyOutput.cpp - Dependencies for build tools ----------------===//
//
// Make, Ninja and ccache judge an object by -MD's list of files, or by the
// output of -E. Both show only the host compilation, because each compilation
// overwrites the output of the one before. A change under __CUDA_ARCH__, or a
// new Ferry, would therefore leave a stale object in place.
//
// -MD therefore keeps what the earlier sides have listed. And -E gets a pair of
// line markers for each of the device's headers, and one with a hash:
//
//   # 1 "device_only.h" 1 3
//   # 1 "<ferry 6F1C...>" 1 3
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/driver/DependencyOutput.h"

#include "clang-plugin/driver/DriverCommandLine.h"
#include "clang-plugin/support/Options.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <set>

using namespace clang;
using namespace ferry;

namespace {

/// The loader stands for all of Ferry: it is small, and it changes whenever the
/// rest of the plugin does.
std::string pathOfLoader() {
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&pathOfLoader), &Self);
  return (llvm::sys::path::parent_path(Self.dli_fname) + "/FerryClang.so")
      .str();
}

/// The prerequisites of the first rule of a file that Clang has written for
/// Make.
std::vector<std::string> readPrerequisites(StringRef Text) {
  std::vector<std::string> Names(1);
  Text = Text.split(": ").second;
  while (!Text.empty() && !Text.starts_with("\n")) {
    if (Text.consume_front("\\\n") || Text.consume_front(" ")) {
      Names.emplace_back();
      continue;
    }
    if (Text.starts_with("\\ ") || Text.starts_with("\\#") ||
        Text.starts_with("$$"))
      Text = Text.drop_front();
    Names.back() += Text.front();
    Text = Text.drop_front();
  }
  return Names;
}

class DependencyCompleter : public ASTConsumer {
public:
  explicit DependencyCompleter(CompilerInstance &CI) : CI(CI) {}

private:
  void HandleTranslationUnit(ASTContext &) override {
    const std::string &Path = CI.getDependencyOutputOpts().OutputFile;
    std::optional<llvm::sys::TimePoint<>> Start = startOfParentDriver();
    llvm::sys::fs::file_status Status;
    if (Start && !llvm::sys::fs::status(Path, Status) &&
        is_regular_file(Status) && Status.getLastModificationTime() >= *Start)
      if (auto Earlier = llvm::MemoryBuffer::getFile(Path))
        for (const std::string &Name :
             readPrerequisites((*Earlier)->getBuffer()))
          addDependency(CI, Name, /*IsSystem=*/false);
    addDependency(CI, pathOfLoader(), /*IsSystem=*/false);
  }
  CompilerInstance &CI;
};

struct Preprocess : PreprocessorFrontendAction {
  void ExecuteAction() override {
    PreprocessorOutputOptions How;
    How.ShowCPP = true;
    llvm::raw_string_ostream Out(Text);
    DoPrintPreprocessedInput(getCompilerInstance().getPreprocessor(), &Out,
                             How);
  }
  std::string Text;
};

llvm::Expected<std::vector<DeviceCommand>>
deviceCommandsOf(const DriverCommandLine &Line) {
  llvm::Expected<std::vector<std::string>> Arguments = Line.pluginArguments();
  if (!Arguments)
    return Arguments.takeError();
  llvm::Expected<Options> Opts = Options::parse(*Arguments);
  if (!Opts)
    return Opts.takeError();
  return Line.deviceCommands(Opts->Architectures);
}

} // namespace

/// Assumption: Clang's writer of -MD lists a file that is reported to it as a
/// skipped #include.
void ferry::addDependency(CompilerInstance &CI, StringRef Name, bool IsSystem) {
  Token Nothing;
  Nothing.startToken();
  if (OptionalFileEntryRef File = CI.getFileManager().getOptionalFileRef(Name);
      File && llvm::sys::fs::exists(Name))
    CI.getPreprocessor().getPPCallbacks()->FileSkipped(
        *File, Nothing, IsSystem ? SrcMgr::C_System : SrcMgr::C_User);
}

std::unique_ptr<ASTConsumer> ferry::completeDependencies(CompilerInstance &CI) {
  return CI.getDependencyOutputOpts().OutputFile.empty()
             ? nullptr
             : std::make_unique<DependencyCompleter>(CI);
}

void ferry::markPreprocessedOutput(Preprocessor &PP, SourceLocation At) {
  SourceManager &Sources = PP.getSourceManager();
  OptionalFileEntryRef Main =
      Sources.getFileEntryRefForID(Sources.getMainFileID());
  if (!Main || !llvm::sys::fs::is_regular_file(Main->getName()))
    return;
  std::optional<DriverCommandLine> Line =
      expectedToOptional(DriverCommandLine::read(
          Main->getName(), PP.getTargetInfo().getTriple().str()));
  if (!Line || !Line->onlyPreprocesses())
    return;

  llvm::BLAKE3 Hash;
  std::set<std::string> Files = {pathOfLoader()};
  if (auto Loader = llvm::MemoryBuffer::getFile(*Files.begin()))
    Hash.update((*Loader)->getBuffer());
  // What fails here fails again in the compilation, and is reported there.
  std::vector<DeviceCommand> Commands;
  Hash.update(toString(deviceCommandsOf(*Line).moveInto(Commands)));
  for (const DeviceCommand &Each : Commands) {
    DiagnosticConsumer Counter;
    auto Read = std::make_shared<HeaderList>();
    Each.Frontend->getDependencyOutputOpts() = {};
    CompilerInstance Device(Each.Frontend);
    Device.createVirtualFileSystem(llvm::vfs::getRealFileSystem(), &Counter);
    Device.createDiagnostics(&Counter, /*ShouldOwnClient=*/false);
    Device.setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());
    Device.addDependencyCollector(Read);
    Preprocess Action;
    Hash.update(Device.ExecuteAction(Action) ? "whole" : "failed");
    Hash.update(Action.Text);
    for (const auto &[Name, IsSystem] : Read->Headers)
      Files.insert(Name);
  }
  Files.insert("<ferry " + llvm::toHex(Hash.final<16>()) + ">");

  At = Sources.getExpansionLoc(At);
  for (const std::string &Name : Files) {
    FileID Empty = Sources.createFileID(
        llvm::MemoryBuffer::getMemBuffer("", Name), SrcMgr::C_System, 0, 0, At);
    PP.getPPCallbacks()->FileChanged(Sources.getLocForStartOfFile(Empty),
                                     PPCallbacks::EnterFile, SrcMgr::C_System);
    PP.getPPCallbacks()->FileChanged(At, PPCallbacks::ExitFile,
                                     Sources.getFileCharacteristic(At), Empty);
  }
}
