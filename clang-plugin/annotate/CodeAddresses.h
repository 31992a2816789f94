//===- CodeAddresses.h - Host code that has a counterpart -------*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_CODEADDRESSES_H
#define FERRY_PLUGIN_ANNOTATE_CODEADDRESSES_H

#include "clang-plugin/annotate/TypeDescriber.h"
#include "clang-plugin/inference/HostCode.h"
#include "llvm-passes/Metadata.h"

namespace llvm {
class GlobalValue;
} // namespace llvm

namespace ferry {

/// The global of each declaration that Clang has emitted, by the canonical one.
using EmittedDecls = llvm::DenseMap<const clang::Decl *, llvm::GlobalValue *>;

/// Makes the notes on \p Code for the side that \p M is for.
std::vector<CodeNote> describeCode(llvm::Module &M, const HostCode &Code,
                                   const EmittedDecls &Emitted,
                                   TypeDescriber &Types);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_CODEADDRESSES_H
