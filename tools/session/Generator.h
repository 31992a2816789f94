//===- Generator.h - IR for some declarations -------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_GENERATOR_H
#define FERRY_TOOLS_SESSION_GENERATOR_H

#include "tools/session/Frontend.h"

namespace ferry::repl {

struct GeneratedCode {
  /// Null after an error.
  std::unique_ptr<llvm::Module> IR;
  /// The declaration of each global that it defines and that has one.
  llvm::StringMap<const clang::Decl *> Defined;
  /// Those that the module defines or declares.
  llvm::StringMap<const clang::VarDecl *> Variables;
};

using DeclSet = llvm::SetVector<clang::Decl *>;

/// Generates \p ToEmit, and \p Kept even if nothing names them. \p
/// AddDefinitions is called with the definitions that the code turns out to
/// lack, unless \p Exists knows their symbol, and adds them and what they need
/// to \p ToEmit.
GeneratedCode generate(
    Frontend &FE, llvm::LLVMContext &Context, DeclSet &ToEmit,
    llvm::ArrayRef<clang::ValueDecl *> Kept,
    llvm::function_ref<bool(llvm::StringRef, const clang::Decl &)> Exists,
    llvm::function_ref<void(llvm::ArrayRef<clang::Decl *>)> AddDefinitions);

/// The function's or variable's definition, if it has a valid one at namespace
/// or class scope.
clang::Decl *definitionOf(const clang::Decl &D);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_GENERATOR_H
