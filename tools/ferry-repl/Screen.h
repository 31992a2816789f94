//===- Screen.h - Draw the cell that is being edited ------------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_REPL_SCREEN_H
#define FERRY_TOOLS_FERRY_REPL_SCREEN_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace ferry::prompt {

constexpr llvm::StringRef FirstPrompt = "ferry> ", NextPrompt = "  ...> ";

/// Keeps a text and its prompts on a VT100 terminal, and writes only from where
/// they have changed. Of a text that is taller than the terminal, it shows the
/// rows around the cursor.
class Screen {
public:
  /// Shows \p Text after \p Prompt, with the cursor at a byte offset in it.
  void show(llvm::StringRef Prompt, llvm::StringRef Text, size_t Cursor);
  /// Shows the whole of \p Text and moves below it, where the next show()
  /// starts.
  void leave(llvm::StringRef Text);
  /// Prints \p Names in columns. It must follow leave().
  static void list(llvm::ArrayRef<std::string> Names);
  /// Erases the terminal.
  void clear();

private:
  struct Position {
    unsigned Row = 0, Column = 0;
  };
  /// The bytes that draw one character, and where they leave the cursor.
  struct Glyph {
    std::string Bytes;
    Position After;
  };
  struct Layout {
    std::vector<Glyph> Glyphs;
    /// How many glyphs come before the cursor.
    size_t Cursor = 0;
  };

  static Layout layOut(llvm::StringRef Prompt, llvm::StringRef Text,
                       size_t Cursor, unsigned Width);
  void draw(llvm::StringRef Prompt, llvm::StringRef Text, size_t Cursor,
            bool Whole);
  void moveTo(Position Target);

  /// What is on the terminal. Rows count from the first one that is shown.
  std::vector<Glyph> Shown;
  Position At;
  /// How many rows of the text are hidden above those that are shown.
  unsigned Top = 0;
  /// The terminal's width at the last drawing, or zero before the first.
  unsigned Width = 0;
};

} // namespace ferry::prompt

#endif // FERRY_TOOLS_FERRY_REPL_SCREEN_H
