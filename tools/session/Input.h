//===- Input.h - Where a cell and its parts end -----------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_INPUT_H
#define FERRY_TOOLS_SESSION_INPUT_H

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace ferry::repl {

/// Whether \p Text has only white space and comments.
bool isBlank(llvm::StringRef Text);

/// A cell is a series of commands and pieces of code.
struct Part {
  /// The name after the `%`, or empty.
  llvm::StringRef Command;
  /// The code, or the command's argument.
  llvm::StringRef Text;
  /// Where Text starts in the cell, from 1.
  unsigned Line, Column;

  /// Whether it is `%time` or `%timeit` with code.
  bool isTimed() const;
  bool hasCode() const { return Command.empty() || isTimed(); }
};
std::vector<Part> splitCell(llvm::StringRef Cell);

/// Whether \p Cell has more than commands. Only such cells are counted.
bool hasCode(llvm::StringRef Cell);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_INPUT_H
