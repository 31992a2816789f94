//===- History.h - The cells of this run and earlier ones -------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_REPL_HISTORY_H
#define FERRY_TOOLS_FERRY_REPL_HISTORY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace ferry::prompt {

/// Keeps the latest cells in ~/.ferry-history. Each cell is appended at once,
/// so prompts that run side by side keep each other's cells. If the file cannot
/// be written, the history lasts for this run.
class History {
public:
  History();
  void add(llvm::StringRef Cell);
  /// The oldest cell comes first.
  llvm::ArrayRef<std::string> cells() const { return Cells; }

private:
  void write(llvm::ArrayRef<std::string> Some, bool Append) const;

  std::string Path;
  std::vector<std::string> Cells;
};

} // namespace ferry::prompt

#endif // FERRY_TOOLS_FERRY_REPL_HISTORY_H
