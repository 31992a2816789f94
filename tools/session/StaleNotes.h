//===- StaleNotes.h - The code that a redefinition misses -------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_STALENOTES_H
#define FERRY_TOOLS_SESSION_STALENOTES_H

#include "tools/session/DeclHistory.h"
#include "clang/Lex/Preprocessor.h"

namespace ferry::repl {

/// Says which kernels keep what the current cell has replaced. \p Names is the
/// device's.
std::string noteStaleKernels(const DeclHistory &Names);
/// The same for all other declarations, from the host's \p Names.
std::string noteStaleDeclarations(const DeclHistory &Names);

/// Records where cells have expanded or tested each macro.
class MacroUses : public clang::PPCallbacks {
public:
  /// \p PP owns the result.
  static MacroUses &watch(clang::Preprocessor &PP);
  explicit MacroUses(clang::Preprocessor &PP) : PP(PP) {}

  /// Says which declarations keep the old value of a macro that the current
  /// cell has changed.
  std::string noteStale(const DeclHistory &Names) const;

private:
  void MacroExpands(const clang::Token &Name,
                    const clang::MacroDefinition &Macro, clang::SourceRange,
                    const clang::MacroArgs *) override {
    note(Name, Macro);
  }
  void Defined(const clang::Token &Name, const clang::MacroDefinition &Macro,
               clang::SourceRange) override {
    note(Name, Macro);
  }
  void Ifdef(clang::SourceLocation, const clang::Token &Name,
             const clang::MacroDefinition &Macro) override {
    note(Name, Macro);
  }
  void Ifndef(clang::SourceLocation, const clang::Token &Name,
              const clang::MacroDefinition &Macro) override {
    note(Name, Macro);
  }
  void note(const clang::Token &Name, const clang::MacroDefinition &Macro);

  struct Use {
    clang::SourceLocation Place;
    /// Null if it was not defined.
    const clang::MacroInfo *Value;
  };
  clang::Preprocessor &PP;
  llvm::DenseMap<const clang::IdentifierInfo *, std::vector<Use>> Uses;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_STALENOTES_H
