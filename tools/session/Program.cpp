//===- Program.cpp - The code that the runner has been given --------------===//

#include "tools/session/Program.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <cstring>
#include <sys/wait.h>

using namespace ferry;
using namespace ferry::repl;
using namespace llvm;

std::string repl::explainEnd(int Status) {
  return WIFEXITED(Status) ? "the cell called exit(" +
                                 std::to_string(WEXITSTATUS(Status)) + ")"
                           : std::string("the cell was ended by a signal: ") +
                                 strsignal(WTERMSIG(Status));
}

static Error errorsOf(const Reply &Answer) {
  Error All = Error::success();
  for (const std::string &Each : Answer.Errors)
    All = joinErrors(std::move(All), createStringError(Each));
  return All;
}

Reply Program::ask(const Request &Asked) {
  Reply Answer = Ended ? Reply() : Runner(Asked);
  if (Answer.Ended)
    Ended = Answer.Ended;
  if (Ended)
    Answer.Errors = {explainEnd(*Ended)};
  return Answer;
}

Error Program::open() {
  Reply Answer = ask(OpenDevice{});
  if (Answer.Errors.empty()) {
    GPU = Answer.Text;
    Architecture = Answer.Numbers.front();
  }
  return errorsOf(Answer);
}

std::string Program::describeDevice() const {
  return isSimulator() ? "the simulator"
                       : GPU + " (sm_" + std::to_string(Architecture) + ")";
}

Expected<std::vector<int>> Program::query(const Request &Asked) {
  Reply Answer = ask(Asked);
  if (Error Failure = errorsOf(Answer))
    return Failure;
  return Answer.Numbers;
}

void Program::addLibraryFolder(StringRef Folder) {
  erase(LibraryFolders, Folder);
  LibraryFolders.emplace(LibraryFolders.begin(), Folder);
}

Error Program::loadLibrary(StringRef Library) {
  if (Library.empty())
    return createStringError("name a library to load");
  std::string Name = Library.str();
  if (!Library.contains('/') && !Library.contains(".so"))
    Name = "lib" + Name + ".so";
  auto Locate = [&](const std::string &File) -> std::string {
    for (StringRef Folder : LibraryFolders)
      if (std::string Path = (Folder + "/" + File).str();
          !Library.contains('/') && sys::fs::exists(Path))
        return Path;
    return File;
  };
  Reply Answer = ask(LoadLibrary{Name = Locate(Name)});
  // Cling takes the file's name without its suffix.
  if (!Answer.Errors.empty() &&
      ask(LoadLibrary{Name = Locate(Library.str() + ".so")}).Errors.empty())
    Answer.Errors.clear();
  if (Answer.Errors.empty())
    History.emplace_back(LoadLibrary{Name});
  return errorsOf(Answer);
}

Error Program::link(CompiledCell Cell) {
  if (Error Failure = errorsOf(ask(Cell.Code)))
    return Failure;
  Defined.insert_range(std::exchange(Cell.Defines, {}));
  if (Cell.Code.Image)
    for (const DeviceImage::Variable &Each : Cell.Code.Image->Owned)
      DeviceVariables.insert(Each.Symbol);
  // Only a restart needs the code again.
  if (!Isolated)
    Cell.Code = {};
  History.emplace_back(std::move(Cell));
  return Error::success();
}

Error Program::run(bool Statements, std::optional<Repetition> Repeated,
                   std::string &Notes) {
  auto &Steps = std::get<CompiledCell>(History.back()).Steps;
  RunSteps Asked;
  for (auto [Index, Each] : enumerate(Steps))
    if (Statements || !Each.IsStatement)
      Asked.Steps.push_back(
          {unsigned(Index + 1), Each.IsStatement ? Repeated : std::nullopt});
  Reply Answer = ask(Asked);
  Notes += Answer.Text;
  if (!Answer.StoppedIn)
    return errorsOf(Answer);
  // It would fail or hang again. A restart runs the later initializers.
  Steps[Answer.StoppedIn - 1].Failed = true;
  SmallVector<StringRef> Names;
  for (const CompiledCell::Step &Each : drop_begin(Steps, Answer.StoppedIn - 1))
    if (!Each.IsStatement && Each.Variable && (!Ended || Each.Failed)) {
      Unset.insert(Each.Variable);
      Names.push_back(Each.Name);
    }
  if (!Names.empty())
    Answer.Errors.back() +=
        "\n  this leaves " + join(Names, ", ") + " without a value";
  return errorsOf(Answer);
}

Error Program::resetDevice() {
  Reply Answer = ask(ResetDevice{});
  if (Answer.Errors.empty() || !Isolated)
    return errorsOf(Answer);
  ask(Abandon{});
  return Error::success();
}

/// Sets \p Again if it has left out an initializer or a library, which may have
/// spoilt the process.
Error Program::replay(bool &Again) {
  if (Error Failure = open()) {
    // The next cell tries again.
    ask(Abandon{});
    return Failure;
  }
  Unset.clear();
  for (auto Entry = History.begin(); Entry != History.end(); ++Entry) {
    auto *Cell = std::get_if<CompiledCell>(&*Entry);
    Reply Answer = Cell ? ask(Cell->Code) : ask(std::get<LoadLibrary>(*Entry));
    if (Cell && Answer.Errors.empty())
      Answer = ask(RunSteps{});
    if (!Answer.Errors.empty()) {
      Again = true;
      History.erase(Entry);
      return joinErrors(errorsOf(Answer),
                        createStringError("a library or a cell cannot be "
                                          "loaded again, and is dropped"));
    }
    for (unsigned Index = 0; Cell && Index < Cell->Steps.size(); ++Index) {
      CompiledCell::Step &Step = Cell->Steps[Index];
      if (Step.IsStatement)
        continue;
      if (Step.Failed) {
        Unset.insert(Step.Variable);
        continue;
      }
      Answer = ask(RunSteps{{{Index + 1, std::nullopt}}});
      if (Answer.Errors.empty())
        continue;
      Again = Step.Failed = true;
      return createStringError(
          "the initializer of " + Step.Name + " has failed this time: " +
          StringRef(Answer.Errors.front()).split('\n').first +
          "\n  this leaves it without a value");
    }
  }
  return Error::success();
}

Error Program::restart() {
  Error All = Error::success();
  for (bool Again = true; std::exchange(Again, false);) {
    ask(Abandon{});
    Ended.reset();
    All = joinErrors(std::move(All), replay(Again));
  }
  return All;
}
