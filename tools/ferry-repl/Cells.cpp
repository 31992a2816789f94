//===- Cells.cpp - Split lines into cells ---------------------------------===//

#include "tools/ferry-repl/Cells.h"

#include "ferry/session.h"

using namespace ferry::prompt;
using llvm::StringRef;

/// Whether \p Line goes on with the statement before it.
static bool continues(StringRef Line) {
  Line = Line.trim();
  return Line == ";" ||
         ((Line.consume_front("else") || Line.consume_front("catch")) &&
          (Line.empty() || StringRef(" \t{(/").contains(Line[0])));
}

static bool isGap(StringRef Line) {
  Line = Line.trim();
  return Line.empty() || (Line.starts_with("//") && !Line.ends_with("\\"));
}

std::string CellSplitter::add(StringRef Line) {
  Line.consume_back("\r");
  std::string Ended;
  if (Complete) {
    Line.consume_front("\xef\xbb\xbf");
    if (isGap(Line)) {
      (Gap += Line) += '\n';
      return "";
    }
    if (continues(Line))
      Cell += std::exchange(Gap, "");
    else
      Ended = take();
  }
  (Cell += Line) += '\n';
  Complete = ferry::session::is_complete(Cell);
  return Ended;
}

std::string CellSplitter::take() { return std::exchange(*this, {}).Cell; }
