//===- StandardOutput.h - Print to stdout and stderr ------------*- C++ -*-===//

#ifndef FERRY_PASSES_PREPARE_STANDARDOUTPUT_H
#define FERRY_PASSES_PREPARE_STANDARDOUTPUT_H

#include "llvm/IR/Instructions.h"

namespace ferry {

/// Whether \p Call is one of fprintf, puts or their kin that lowerOutput() can
/// replace.
bool isStandardOutput(const llvm::CallInst &Call);
/// Replaces the strings that \p Call prints by a placeholder, but for literals.
/// It then needs no host data that the kernel does not read anyway.
/// \returns false if its format is not a literal.
bool keepOnlyLiterals(llvm::CallInst &Call);
/// Replaces \p Call by one of vprintf or of PrintToStderr.
void lowerOutput(llvm::CallInst &Call);

} // namespace ferry

#endif // FERRY_PASSES_PREPARE_STANDARDOUTPUT_H
