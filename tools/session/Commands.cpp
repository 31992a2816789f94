//===- Commands.cpp - The commands that start with % ----------------------===//

#include "tools/session/Session.h"

#include "tools/session/DeviceCompiler.h"
#include "tools/session/HostCompiler.h"
#include "tools/session/MachineCode.h"
#include "tools/session/Pragmas.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ferry;
using namespace ferry::repl;
using namespace llvm;

struct Session::Command {
  StringLiteral Name, Argument, Help;
  Error (Session::*Run)(const Part &);
  /// Such a command is obeyed even if only a cell's declarations are wanted.
  bool ChangesSession = false;
};

const Session::Command Session::Commands[] = {
    {"help", "", "list these commands", &Session::help},
    {"undo", "", "take back the last cell's declarations and macros",
     &Session::undo, true},
    {"time", "[CODE]", "time the code, or start or stop timing each cell",
     &Session::time, true},
    {"timeit", "[-n N] [-r N] CODE",
     "repeat the code, and time it with the device's clock",
     &Session::timeRepeatedly, true},
    {"%time", "CODE", "as %time, for the rest of the cell", &Session::time,
     true},
    {"%timeit", "CODE", "as %timeit, for the rest of the cell",
     &Session::timeRepeatedly, true},
    {"ptx", "[KERNEL]", "show the PTX of a kernel, or of the latest",
     &Session::showKernel},
    {"ir", "[KERNEL]", "show its optimized IR", &Session::showKernel},
    {"sass", "[KERNEL]", "show its SASS, resources and occupancy",
     &Session::showKernel},
    {"host", "", "show the last cell's host IR", &Session::showHostIR},
    {"reset", "",
     "reset the device; definitions stay, and device memory is lost",
     &Session::reset},
    {"load", "LIBRARY", "load a shared library, by its path or as for -l",
     &Session::load, true},
    {"include_path", "DIR", "search a folder for headers, as -I does",
     &Session::addPath, true},
    {"library_path", "DIR", "search a folder for libraries, as -L does",
     &Session::addPath, true},
};

static void print(StringRef Text) {
  std::fwrite(Text.data(), 1, Text.size(), stdout);
}

/// A name or a path, which may be in quotes or be followed by a comment.
static StringRef argumentOf(const Part &Given) {
  StringRef Text = Given.Text.trim();
  if (Text.consume_front("\""))
    return Text.split('"').first;
  return isBlank(Text) ? "" : Text.split(" // ").first.rtrim();
}

bool Session::isCommand(StringRef Name) {
  return any_of(Commands,
                [&](const Command &Each) { return Each.Name == Name; });
}

Error Session::runCommand(const Part &Given) {
  for (const Command &Each : Commands) {
    if (Each.Name != Given.Command ||
        (Each.Argument.empty() && !isBlank(Given.Text)))
      continue;
    if (!Statements && !Each.ChangesSession)
      return Error::success();
    Error Failure = (this->*Each.Run)(Given);
    Result.kept |= !Failure && Each.ChangesSession && !Given.hasCode();
    return Failure;
  }
  return createStringError(
      "there is no command '%" +
      StringRef((Given.Command + " " + Given.Text).str()).trim() +
      "'; %help lists them");
}

Error Session::help(const Part &) {
  for (const Command &Each : Commands)
    print(formatv("%{,-26} {}\n", (Each.Name + " " + Each.Argument).str(),
                  Each.Help)
              .str());
  return Error::success();
}

Error Session::undo(const Part &) {
  if (KeptIn.empty())
    return createStringError("there is no cell to undo");
  for (unsigned Last = KeptIn.back(); !KeptIn.empty() && KeptIn.back() == Last;
       KeptIn.pop_back()) {
    Host->frontend().undo();
    Kernels->frontend().undo();
  }
  return Error::success();
}

Error Session::time(const Part &Given) {
  if (Given.isTimed())
    runCode(Given, /*ShowTime=*/true, std::nullopt);
  else
    Timing = !Timing;
  return Error::success();
}

Error Session::timeRepeatedly(const Part &Given) {
  Part Code = Given;
  Repetition Wanted;
  while (Code.Text.starts_with("-n") || Code.Text.starts_with("-r")) {
    unsigned &Count = Code.Text[1] == 'n' ? Wanted.Loops : Wanted.Runs;
    StringRef Rest = Code.Text.drop_front(2).ltrim(" \t");
    if (Rest.consumeInteger(10, Count) || !Count)
      return createStringError("the option " + Code.Text.take_front(2) +
                               " of %timeit needs a number from 1 up");
    Code.Text = Rest.ltrim(" \t");
  }
  if (isBlank(Code.Text))
    return createStringError("give %timeit the code to repeat");
  Code.Column += Given.Text.size() - Code.Text.size();
  runCode(Code, /*ShowTime=*/false, Wanted);
  return Error::success();
}

Error Session::showKernel(const Part &Given) {
  auto Found = Kernels->findKernels(argumentOf(Given));
  if (!Found)
    return Found.takeError();
  Expected<std::string> Text =
      Given.Command == "ptx" ? Found->In->PTX
      : Given.Command == "ir"
          ? Found->In->IR.text()
          : describeMachineCode(Found->In->PTX, Found->Symbols, Chosen.Tools,
                                Linked);
  if (!Text)
    return Text.takeError();
  print(*Text);
  return Error::success();
}

Error Session::showHostIR(const Part &) {
  print(Host->listing());
  return Error::success();
}

Error Session::reset(const Part &) {
  if (Error Failure = Linked.resetDevice())
    return Failure;
  restartIfEnded();
  return Error::success();
}

Error Session::load(const Part &Given) {
  return Linked.loadLibrary(argumentOf(Given));
}

Error Session::addPath(const Part &Given) {
  Expected<std::string> Folder = findFolder(argumentOf(Given));
  if (!Folder)
    return Folder.takeError();
  if (Given.Command == "library_path")
    Linked.addLibraryFolder(*Folder);
  else
    for (Frontend *FE : {&Host->frontend(), &Kernels->frontend()})
      addIncludeFolder(FE->sema().PP, *Folder);
  return Error::success();
}
