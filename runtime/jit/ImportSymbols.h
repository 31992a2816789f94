//===- ImportSymbols.h - Use the general code's addresses -------*- C++ -*-===//

#ifndef FERRY_RUNTIME_JIT_IMPORTSYMBOLS_H
#define FERRY_RUNTIME_JIT_IMPORTSYMBOLS_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace ferry::jit {

/// Makes \p M load the address of each shared variable and function from
/// format::ImportTable. \returns the index of the symbol for each entry.
llvm::Expected<std::vector<uint32_t>> importSymbols(llvm::Module &M);

} // namespace ferry::jit

#endif // FERRY_RUNTIME_JIT_IMPORTSYMBOLS_H
