//===- DeclHistory.h - Take declarations back, and replace them -*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_DECLHISTORY_H
#define FERRY_TOOLS_SESSION_DECLHISTORY_H

#include "clang/AST/Decl.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace clang {
class MacroDirective;
class Sema;
} // namespace clang

namespace ferry::repl {

/// Whether \p Place is in a cell, and not in a header.
bool isInCell(const clang::SourceManager &Sources, clang::SourceLocation Place);

/// What each cell has added to one side's global scope.
class DeclHistory {
public:
  explicit DeclHistory(clang::Sema &S);

  /// Starts an attempt to parse \p File.
  void begin(clang::FileID File);
  /// Ends it. The cell is then either kept or taken back.
  void end();
  /// Gives what takes an old name a symbol of its own.
  void tagReplacements(unsigned CellNumber);
  void commit();
  void rollBack();
  /// Takes back the last cell that was kept.
  void undo();

  /// Takes back the attempt, and hides from the next the earlier cells'
  /// declarations at \p Places. \returns false if there are none.
  bool hideConflicts(llvm::ArrayRef<clang::SourceLocation> Places);

  /// What the cell has written at namespace scope, and what it replaces.
  llvm::ArrayRef<clang::NamedDecl *> added() const { return Current.Added; }
  llvm::ArrayRef<clang::NamedDecl *> replaced() const {
    return Current.Replaced;
  }
  clang::FileID file() const { return Current.File; }
  bool hasHidden() const { return !Hidden.empty(); }
  /// The macros that the cell has defined or undefined.
  llvm::SetVector<const clang::IdentifierInfo *> changedMacros() const;
  /// The declarations of the cells before that still have their name.
  std::vector<clang::NamedDecl *> visible() const;
  bool isHidden(const clang::Decl *D) const { return Hidden.contains(D); }

private:
  class MacroWatcher;
  struct Cell {
    clang::FileID File;
    std::vector<clang::NamedDecl *> Added, Replaced;
    /// Each with the directive that was the latest before.
    std::vector<std::pair<clang::IdentifierInfo *, clang::MacroDirective *>>
        Macros;
  };

  void collect(clang::Decl &D);
  void hide(clang::NamedDecl &D);
  void show(clang::NamedDecl &D);
  void removeCell(Cell &Old);
  void discardCurrent();

  clang::Sema &S;
  std::vector<Cell> Kept;
  Cell Current;
  clang::Decl *Marker = nullptr;
  llvm::DenseMap<clang::SourceLocation, clang::NamedDecl *> ByPlace;
  llvm::DenseSet<const clang::Decl *> Hidden;
  /// The names whose plain symbol may be taken by code that is no longer meant.
  llvm::DenseSet<clang::DeclarationName> ReusedNames;
  /// The functions and variables that cells have defined.
  llvm::DenseMap<clang::DeclarationName, std::vector<const clang::NamedDecl *>>
      Definitions;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_DECLHISTORY_H
