//===- EndOfFileLists.cpp - What Sema checks at the end -------------------===//

#include "clang-plugin/sema/EndOfFileLists.h"

#include "clang-plugin/support/CUDATargets.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"

using namespace clang;

static bool isKernel(const Decl *D) { return D->hasAttr<CUDAGlobalAttr>(); }

void ferry::pruneEndOfFileLists(Sema &S) {
  S.DeclsToCheckForDeferredDiags.remove_if([](Decl *D) {
    auto *F = dyn_cast<FunctionDecl>(D);
    return F && !isAlwaysEmitted(*F) && !isKernel(F);
  });
  auto &Unused = S.UnusedFileScopedDecls;
  Unused.erase(
      std::remove_if(Unused.begin(nullptr, /*LocalOnly=*/true), Unused.end(),
                     [&](const Decl *D) {
                       return S.SourceMgr.isInSystemHeader(D->getLocation());
                     }),
      Unused.end());
}

void ferry::clearEndOfFileLists(Sema &S) {
  S.DeclsToCheckForDeferredDiags.clear();
  auto &Unused = S.UnusedFileScopedDecls;
  Unused.erase(Unused.begin(nullptr, /*LocalOnly=*/true), Unused.end());
}

void ferry::saveKernelsForPCH(Sema &S, ArrayRef<Decl *> Decls) {
  assert(S.TUKind == TU_Prefix && "not compiling a precompiled header");
  S.DeclsToCheckForDeferredDiags.insert_range(
      llvm::make_filter_range(Decls, isKernel));
}

SmallVector<Decl *> ferry::precompiledKernels(Sema &S) {
  SmallVector<Decl *> Kernels;
  for (Decl *D : S.DeclsToCheckForDeferredDiags)
    if (D->isFromASTFile() && isKernel(D) && !D->isTemplated())
      Kernels.push_back(D);
  return Kernels;
}
