//===- History.cpp - The cells of this run and earlier ones ---------------===//
//
// The file has libedit's format: a heading, then a line for each entry, with
// white space and backslashes as octal escapes.
//
//===----------------------------------------------------------------------===//

#include "tools/ferry-repl/History.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <fstream>

using namespace ferry::prompt;
using namespace llvm;

constexpr StringRef Heading = "_HiStOrY_V2_";
constexpr size_t MostCells = 800;

static std::string decode(StringRef Line) {
  std::string Cell;
  while (!Line.empty()) {
    unsigned char Byte = Line[0];
    bool Escaped = Byte == '\\' && !Line.substr(1, 3).getAsInteger(8, Byte);
    Cell += Byte;
    Line = Line.substr(Escaped ? 4 : 1);
  }
  return StringRef(Cell).rtrim('\n').str();
}

static std::string encode(StringRef Cell) {
  std::string Line;
  raw_string_ostream Out(Line);
  for (unsigned char Byte : Cell)
    if (Byte <= ' ' || Byte == '\\')
      Out << format("\\%03o", Byte);
    else
      Out << Byte;
  return Line + '\n';
}

History::History() {
  SmallString<128> Home;
  if (!sys::path::home_directory(Home))
    return;
  Path = (Home + "/.ferry-history").str();
  std::ifstream In(Path);
  for (std::string Line; std::getline(In, Line);)
    if (std::string Cell = decode(Line); Line != Heading && !Cell.empty())
      Cells.push_back(std::move(Cell));
  // The file may grow to twice the limit, so that it is seldom rewritten.
  if (Cells.size() > 2 * MostCells) {
    Cells.erase(Cells.begin(), Cells.end() - MostCells);
    write(Cells, /*Append=*/false);
  }
}

void History::add(StringRef Cell) {
  Cell = Cell.rtrim('\n');
  if (Cell.empty() || (!Cells.empty() && Cells.back() == Cell))
    return;
  write(Cells.emplace_back(Cell), /*Append=*/true);
}

void History::write(ArrayRef<std::string> Some, bool Append) const {
  using namespace sys::fs;
  std::string Text = Append && exists(Path) ? "" : Heading.str() + '\n';
  for (StringRef Cell : Some)
    Text += encode(Cell);
  int File;
  if (openFileForWrite(Path, File, Append ? CD_OpenAlways : CD_CreateAlways,
                       Append ? OF_Append : OF_None, owner_read | owner_write))
    return;
  raw_fd_ostream Out(File, /*shouldClose=*/true, /*unbuffered=*/true);
  Out << Text;
  Out.close();
  Out.clear_error();
}
