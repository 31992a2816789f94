//===- Script.cpp - Run the cells of a file or a pipe ---------------------===//

#include "tools/ferry-repl/Script.h"

#include "tools/ferry-repl/Cells.h"

#include <iostream>

int ferry::prompt::runScript(session &Session, std::istream &In) {
  int Status = 0;
  // This returns whether the script goes on.
  auto Run = [&](llvm::StringRef Cell) {
    if (Cell.empty())
      return true;
    if (Cell.trim() == "%quit")
      return false;
    session::request Request;
    Request.cell = Cell;
    session::result Result = Session.execute(Request);
    if (Result.exit_status) {
      Status = *Result.exit_status;
      return false;
    }
    std::cerr << Result.diagnostics;
    Status |= !Result.ok;
    return true;
  };

  CellSplitter Lines;
  for (std::string Line; std::getline(In, Line);) {
    if (!Run(Lines.add(Line)))
      return Status;
    // A program at the other end of a pipe may wait for the answer.
    if (In.rdbuf()->in_avail() <= 0 && Lines.isComplete() && !Run(Lines.take()))
      return Status;
  }
  Run(Lines.take());
  return Status;
}
