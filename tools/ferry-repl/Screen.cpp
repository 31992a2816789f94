//===- Screen.cpp - Draw the cell that is being edited --------------------===//

#include "tools/ferry-repl/Screen.h"

#include "tools/ferry-repl/Characters.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Unicode.h"

#include <iostream>
#include <sys/ioctl.h>
#include <unistd.h>

using namespace ferry::prompt;
using llvm::StringRef;

static winsize terminalSize() {
  winsize Size = {};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &Size);
  if (Size.ws_row < 2 || Size.ws_col < 2)
    Size = {24, 80, 0, 0};
  return Size;
}

Screen::Layout Screen::layOut(StringRef Prompt, StringRef Text, size_t Cursor,
                              unsigned Width) {
  constexpr unsigned TabStop = 4;
  Layout Result;
  Position Pen;
  unsigned InLine = 0;
  auto Put = [&](StringRef Character, unsigned Columns) {
    std::string Bytes = Character.str();
    InLine += Columns;
    // The terminal wraps only when it gets a character for the next row.
    if ((Pen.Column += Columns) >= Width) {
      Pen = {Pen.Row + 1, 0};
      Bytes += " \r";
    }
    Result.Glyphs.push_back({std::move(Bytes), Pen});
  };
  auto PutCharacter = [&](StringRef Character) {
    unsigned Columns = columnsOf(Character);
    if (Pen.Column + Columns > Width)
      Put(" ", 1);
    Put(Columns ? Character : "\uFFFD", std::max(Columns, 1u));
  };
  auto PutPrompt = [&](StringRef Rest) {
    for (StringRef Next; !Rest.empty(); Rest = Rest.substr(Next.size()))
      PutCharacter(Next = firstCharacter(Rest));
    InLine = 0;
  };

  PutPrompt(Prompt);
  Result.Cursor = Result.Glyphs.size();
  for (size_t Offset = 0; Offset < Text.size();) {
    StringRef Character = firstCharacter(Text.substr(Offset));
    if (Character == "\n") {
      Pen = {Pen.Row + 1, 0};
      Result.Glyphs.push_back({"\r\n", Pen});
      PutPrompt(NextPrompt);
    } else if (Character == "\t") {
      for (unsigned Left = TabStop - InLine % TabStop; Left; --Left)
        Put(" ", 1);
    } else {
      PutCharacter(Character);
    }
    if ((Offset += Character.size()) <= Cursor)
      Result.Cursor = Result.Glyphs.size();
  }
  return Result;
}

void Screen::moveTo(Position Target) {
  auto Move = [](unsigned From, unsigned To, char Back, char Forth) {
    if (From != To)
      std::cout << "\033[" << (From > To ? From - To : To - From)
                << (From > To ? Back : Forth);
  };
  Move(At.Row, Target.Row, 'A', 'B');
  Move(At.Column, Target.Column, 'D', 'C');
  At = Target;
}

void Screen::draw(StringRef Prompt, StringRef Text, size_t Cursor, bool Whole) {
  winsize Size = terminalSize();
  Layout New = layOut(Prompt, Text, Cursor, Size.ws_col);
  Position Wanted = New.Glyphs[New.Cursor - 1].After;
  if (!Width) {
    // A row of spaces wraps only if a cell has left its last line unfinished.
    std::cout << std::string(Size.ws_col, ' ') << "\r\033[K";
  } else if (Width != Size.ws_col) {
    // Most terminals wrap their lines anew when their width changes.
    std::cout << '\r';
    At = {Wanted.Row - std::min(Wanted.Row, Top), 0};
    moveTo({});
    std::cout << "\033[J";
    Shown.clear();
  }
  Width = Size.ws_col;

  // The last row stays free, since a glyph may leave the cursor in the next.
  unsigned Rows = New.Glyphs.back().After.Row + 1,
           Height = Whole ? Rows : std::min(Rows, Size.ws_row - 1u);
  Top = std::min({Top, Wanted.Row, Rows - Height});
  Top = std::max(Top + Height, Wanted.Row + 1) - Height;
  std::vector<Glyph> Visible;
  unsigned Row = 0;
  for (Glyph &Next : New.Glyphs)
    if (unsigned Start = std::exchange(Row, Next.After.Row);
        Start >= Top && Start < Top + Height)
      Visible.push_back(
          {std::move(Next.Bytes), {Row - Top, Next.After.Column}});

  auto [Stale, Fresh] = std::mismatch(
      Shown.begin(), Shown.end(), Visible.begin(), Visible.end(),
      [](const Glyph &A, const Glyph &B) { return A.Bytes == B.Bytes; });
  if (Stale != Shown.end() || Fresh != Visible.end()) {
    moveTo(Fresh == Visible.begin() ? Position() : Fresh[-1].After);
    if (Stale != Shown.end())
      std::cout << "\033[J";
    for (const Glyph &Next : llvm::make_range(Fresh, Visible.end())) {
      std::cout << Next.Bytes;
      At = Next.After;
    }
  }
  Shown = std::move(Visible);
  moveTo({Wanted.Row - Top, Wanted.Column});
}

void Screen::show(StringRef Prompt, StringRef Text, size_t Cursor) {
  draw(Prompt, Text, Cursor, /*Whole=*/false);
  std::cout.flush();
}

void Screen::leave(StringRef Text) {
  draw(FirstPrompt, Text, Text.size(), /*Whole=*/true);
  std::cout << (At.Column ? "\r\n" : "") << std::flush;
  *this = {};
}

void Screen::list(llvm::ArrayRef<std::string> Names) {
  auto ColumnsOf = [](StringRef Name) {
    return std::max(0, llvm::sys::unicode::columnWidthUTF8(Name));
  };
  int Widest = 0;
  for (StringRef Name : Names)
    Widest = std::max(Widest, ColumnsOf(Name) + 2);
  winsize Size = terminalSize();
  size_t InRow = std::max(1, Size.ws_col / Widest),
         Count = std::min(Names.size(), InRow * (Size.ws_row / 2));
  for (size_t Done = 1; Done <= Count; ++Done) {
    const std::string &Name = Names[Done - 1];
    std::cout << Name
              << (Done % InRow && Done < Count
                      ? std::string(Widest - ColumnsOf(Name), ' ')
                      : "\r\n");
  }
  if (Count < Names.size())
    std::cout << "and " << Names.size() - Count << " more\r\n";
}

void Screen::clear() {
  std::cout << "\033[H\033[2J";
  *this = {};
}
