//===- NVPTXTarget.h - LLVM's NVPTX back end --------------------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_NVPTXTARGET_H
#define FERRY_PASSES_SUPPORT_NVPTXTARGET_H

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace ferry {

/// 90 for sm_90a.
unsigned smVersionOf(llvm::StringRef Architecture);
/// 82 for a list of features that has +ptx82, and 0 if it has no such thing.
unsigned ptxVersionIn(llvm::StringRef Features);

/// What the functions of \p M are compiled for, or else sm_75.
std::string architectureOf(const llvm::Module &M);

/// \p PTXVersion is the newest that it may write, as in 82.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createNVPTXMachine(llvm::StringRef Architecture, unsigned PTXVersion);

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_NVPTXTARGET_H
