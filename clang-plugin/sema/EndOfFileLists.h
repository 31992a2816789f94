//===- EndOfFileLists.h - What Sema checks at the end -----------*- C++ -*-===//
//
// Sema keeps two lists of declarations that it goes through at the end of a
// translation unit: DeclsToCheckForDeferredDiags and UnusedFileScopedDecls. The
// functions here edit them, which is not a supported use of Clang.
//
// Assumption: a precompiled header stores both lists, Sema loads every entry
// before it calls HandleTranslationUnit, and it uses them only for diagnostics.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PLUGIN_SEMA_ENDOFFILELISTS_H
#define FERRY_PLUGIN_SEMA_ENDOFFILELISTS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace clang {
class Decl;
class Sema;
} // namespace clang

namespace ferry {

/// Removes the entries that cannot lead to a diagnostic, before a precompiled
/// header is written. Each user of the header would otherwise load most of the
/// CUDA prelude.
void pruneEndOfFileLists(clang::Sema &S);

/// Empties the lists, so that the next cell of a session does not check the
/// same declarations again.
void clearEndOfFileLists(clang::Sema &S);

/// Makes the precompiled header that is about to be written list the kernels
/// among \p Decls, so that precompiledKernels() finds them.
void saveKernelsForPCH(clang::Sema &S, llvm::ArrayRef<clang::Decl *> Decls);

/// Returns the kernels that came from a precompiled header. Call it at the end
/// of the translation unit.
llvm::SmallVector<clang::Decl *> precompiledKernels(clang::Sema &S);

} // namespace ferry

#endif // FERRY_PLUGIN_SEMA_ENDOFFILELISTS_H
