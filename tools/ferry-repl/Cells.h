//===- Cells.h - Split lines into cells -------------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_REPL_CELLS_H
#define FERRY_TOOLS_FERRY_REPL_CELLS_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace ferry::prompt {

/// Gathers lines into cells. A complete cell is held until the next line shows
/// that it does not go on, as it would with `else`.
class CellSplitter {
public:
  /// \returns the cell that ended before \p Line, or an empty string.
  std::string add(llvm::StringRef Line);
  /// Whether the lines that are held could run as they are.
  bool isComplete() const { return Complete; }
  /// Removes the lines that are held, and returns them.
  std::string take();

private:
  std::string Cell;
  /// The blank lines and comments after a complete cell.
  std::string Gap;
  bool Complete = true;
};

} // namespace ferry::prompt

#endif // FERRY_TOOLS_FERRY_REPL_CELLS_H
