//===- Prompt.cpp - Run cells as they are typed ---------------------------===//

#include "tools/ferry-repl/Prompt.h"

#include "tools/ferry-repl/Cells.h"
#include "tools/ferry-repl/Editor.h"
#include "llvm/ADT/StringExtras.h"

#include <csignal>
#include <iostream>
#include <poll.h>
#include <unistd.h>

using namespace ferry::prompt;
using namespace llvm;

static volatile std::sig_atomic_t Interrupted = 0;

/// The cells in \p Text, which has several if it was pasted, or nothing if the
/// last one is unfinished. %quit abandons an unfinished cell.
static std::optional<std::vector<std::string>> splitCells(StringRef Text) {
  std::vector<std::string> Cells;
  CellSplitter Lines;
  for (StringRef Line : split(Text, '\n')) {
    if (Line.trim() == "%quit" && !Lines.isComplete())
      Lines.take();
    Cells.push_back(Lines.add(Line));
  }
  if (!Lines.isComplete())
    return std::nullopt;
  Cells.push_back(Lines.take());
  erase(Cells, "");
  return Cells;
}

static bool isComplete(StringRef Text) { return splitCells(Text).has_value(); }

static bool endsSession(StringRef Cell) {
  return is_contained({"%quit", "quit", "exit"}, Cell.trim());
}

/// As Editor::read(), where the cursor cannot be moved. The terminal's driver
/// does the editing, and each read returns one line.
static std::optional<std::string> readPlainly() {
  pollfd Input = {STDIN_FILENO, POLLIN, 0};
  std::string Text;
  do {
    std::cout << (Text.empty() ? FirstPrompt : NextPrompt).str() << std::flush;
    char Line[4096];
    ssize_t Count = read(STDIN_FILENO, Line, sizeof Line);
    if (Count <= 0) {
      bool Discarded = Count < 0 && errno == EINTR;
      std::cout << '\n';
      return Discarded ? std::optional<std::string>("") : std::nullopt;
    }
    Text.append(Line, Count);
  } while (!isComplete(StringRef(Text).drop_back(Text.back() == '\n')) ||
           poll(&Input, 1, 0) > 0);
  if (Text.back() == '\n')
    Text.pop_back();
  return Text;
}

int ferry::prompt::converse(session &Session) {
  std::cout << "Ferry " FERRY_VERSION " on " << Session.device()
            << ". %help lists the commands, and %quit or Ctrl-D ends.\n";
  struct sigaction OnInterrupt = {};
  OnInterrupt.sa_handler = [](int) { Interrupted = 1; };
  sigaction(SIGINT, &OnInterrupt, nullptr);

  bool Plain = !isatty(STDOUT_FILENO) || StringRef(getenv("TERM")) == "dumb";
  History Earlier;
  Editor Input(Session, Earlier);
  while (std::optional<std::string> Text =
             Plain ? readPlainly() : Input.read(isComplete)) {
    std::vector<std::string> Cells = *splitCells(*Text);
    for (StringRef Cell : Cells)
      if (!endsSession(Cell))
        Earlier.add(Cell);
    Interrupted = 0;
    for (StringRef Cell : Cells) {
      if (endsSession(Cell))
        return 0;
      session::request Request;
      Request.cell = Cell;
      session::result Result = Session.execute(Request);
      if (Result.exit_status)
        return *Result.exit_status;
      std::cerr << Result.diagnostics;
      if (Interrupted)
        break;
    }
  }
  return 0;
}
