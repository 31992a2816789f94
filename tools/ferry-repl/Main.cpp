//===- Main.cpp - The program ferry-repl ----------------------------------===//

#include "ferry/session.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/LineEditor/LineEditor.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <fstream>
#include <iostream>
#include <unistd.h>

using namespace llvm;

namespace {

volatile std::sig_atomic_t Interrupted = 0;

/// At the prompt, Ctrl-C makes the editor's read fail.
void interrupt(int) { Interrupted = 1; }

/// Gathers lines into cells, and runs each.
class Reader {
public:
  explicit Reader(ferry::session &Session) : Session(Session) {}

  void add(StringRef Line) {
    Line.consume_back("\r");
    if (Cell.empty())
      Line.consume_front("\xef\xbb\xbf");
    (Cell += Line) += '\n';
  }
  bool isComplete() const { return ferry::session::is_complete(Cell); }
  bool isEmpty() const { return Cell.empty(); }
  bool isCommand() const { return StringRef(Cell).ltrim().starts_with("%"); }
  void drop() { Cell.clear(); }

  void run() {
    ferry::session::outcome Result = Session.run(std::exchange(Cell, ""));
    Interrupted = 0;
    std::cerr << Result.diagnostics;
    Failed |= !Result.ok;
  }

  bool Failed = false;

private:
  ferry::session &Session;
  std::string Cell;
};

/// Whether a line that starts so goes on with the statement before it.
bool continues(StringRef Line) {
  Line = Line.ltrim();
  return Line == ";" ||
         ((Line.consume_front("else") || Line.consume_front("catch")) &&
          (Line.empty() || StringRef(" \t\r{(").contains(Line[0])));
}

bool runScript(ferry::session &Session, std::istream &In) {
  Reader Cells(Session);
  for (std::string Line; std::getline(In, Line);) {
    if (!Cells.isEmpty() && Cells.isComplete() &&
        (Cells.isCommand() || !continues(Line)))
      Cells.run();
    if (Cells.isEmpty() && StringRef(Line).trim() == "%quit")
      break;
    Cells.add(Line);
    // A program at the other end of a pipe may wait for the answer.
    if (In.rdbuf()->in_avail() <= 0 && Cells.isComplete())
      Cells.run();
  }
  Cells.run();
  return !Cells.Failed;
}

void converse(ferry::session &Session) {
  std::cout << "Ferry " FERRY_VERSION " on " << Session.device()
            << ". %help lists the commands, and %quit or Ctrl-D ends.\n";
  LineEditor Editor("ferry");
  Editor.setListCompleter([&](StringRef Line, size_t Position) {
    size_t Length = 0;
    std::vector<LineEditor::Completion> Found;
    for (const std::string &Name :
         Session.complete(Line.take_front(Position), Length))
      Found.emplace_back(Name.substr(Length), Name);
    return Found;
  });
  struct sigaction OnInterrupt = {};
  OnInterrupt.sa_handler = interrupt;
  sigaction(SIGINT, &OnInterrupt, nullptr);

  for (Reader Cells(Session);;) {
    Editor.setPrompt(Cells.isEmpty() ? "ferry> " : "  ...> ");
    std::optional<std::string> Line = Editor.readLine();
    if (Interrupted) {
      Interrupted = 0;
      std::cout << '\n';
      Cells.drop();
      continue;
    }
    if (!Line || StringRef(*Line).trim() == "%quit")
      return;
    Cells.add(*Line);
    if (Cells.isComplete())
      Cells.run();
  }
}

int fail(const Twine &Message) {
  std::cerr << "error: " << Message.str() << '\n';
  return 2;
}

} // namespace

int main(int Count, char **Given) {
  std::vector<std::string> Words(Given + 1, Given + Count);
  ferry::session_options Options;
  std::string Problem = Options.parse(Words);
  if (!Problem.empty())
    return fail(Problem);
  Options.load_heap(Given);
  for (StringRef Word : Words) {
    if (Word == "--help" || Word == "-h") {
      std::cout << "usage: ferry-repl [OPTION...] [FILE]\n\nRuns CUDA C++ as "
                   "it is typed, or from FILE or a pipe.\n\n"
                << ferry::session_options::help();
      return 0;
    }
    if (Word.starts_with("-") || Words.size() > 1)
      return fail("'" + Words.back() + "' is not expected here; see --help");
  }
  bool Typed = Words.empty() && isatty(STDIN_FILENO);
  std::ifstream File;
  if (!Typed) {
    std::string Path = Words.empty() ? "/dev/stdin" : Words[0];
    File.open(Path);
    if (!Words.empty() && (!File || sys::fs::is_directory(Path)))
      return fail("cannot read '" + Path + "'");
  }

  std::unique_ptr<ferry::session> Session =
      ferry::session::create(Options, Problem);
  if (!Session)
    return fail(Problem);
  if (!Typed)
    return !runScript(*Session, File.is_open() ? File : std::cin);
  converse(*Session);
  return 0;
}
