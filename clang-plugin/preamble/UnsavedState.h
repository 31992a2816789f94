//===- UnsavedState.h - What a precompiled header would lose ----*- C++ -*-===//

#ifndef FERRY_PLUGIN_PREAMBLE_UNSAVEDSTATE_H
#define FERRY_PLUGIN_PREAMBLE_UNSAVEDSTATE_H

#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"

namespace ferry {

/// Follows the headers that are being precompiled, from their start.
class UnsavedState : public clang::PPCallbacks {
public:
  explicit UnsavedState(clang::Preprocessor &PP) : PP(PP) {}

  /// Describes something that the headers leave in effect for the rest of the
  /// file, and that Clang does not write to a precompiled header. It is empty
  /// if there is no such thing.
  llvm::StringRef describe(clang::Sema &S) const;

  using MacroStacks =
      llvm::DenseMap<clang::IdentifierInfo *, std::vector<clang::MacroInfo *>>;

private:
  void LexedFileChanged(clang::FileID File, LexedFileChangeReason Reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID,
                        clang::SourceLocation) override;

  clang::Preprocessor &PP;
  /// The CUDA prelude pushes macros of its own that it never pops.
  std::optional<MacroStacks> AfterPrelude;
};

} // namespace ferry

#endif // FERRY_PLUGIN_PREAMBLE_UNSAVEDSTATE_H
