//===- HiddenCUDAAttrs.h - Make CodeGen skip a function ---------*- C++ -*-===//
//
// Clang emits a kernel as soon as it is parsed, but an overlay further down the
// file can still change it. Such a function is therefore disguised as a host
// function while code generation looks at it, and is handed over again at the
// end of the file.
//
// Assumption: on the device side, CodeGen skips a function that has no CUDA
// attribute, keeps no record of that, and emits it when it sees it again.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PLUGIN_CODEGEN_HIDDENCUDAATTRS_H
#define FERRY_PLUGIN_CODEGEN_HIDDENCUDAATTRS_H

#include "clang/AST/Attr.h"
#include "clang/AST/Decl.h"

namespace ferry {

class HiddenCUDAAttrs {
public:
  /// Takes __device__ and __global__ off \p F until restore() is called.
  void hide(clang::FunctionDecl &F) {
    for (clang::Attr *A : F.attrs())
      if (llvm::isa<clang::CUDADeviceAttr, clang::CUDAGlobalAttr>(A))
        Removed.emplace_back(&F, A);
    F.dropAttrs<clang::CUDADeviceAttr, clang::CUDAGlobalAttr>();
  }

  void restore() {
    for (auto [D, A] : std::exchange(Removed, {}))
      D->addAttr(A);
  }

private:
  llvm::SmallVector<std::pair<clang::Decl *, clang::Attr *>> Removed;
};

} // namespace ferry

#endif // FERRY_PLUGIN_CODEGEN_HIDDENCUDAATTRS_H
