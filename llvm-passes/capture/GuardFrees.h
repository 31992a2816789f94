//===- GuardFrees.h - Keep kernels from freeing host memory -----*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_GUARDFREES_H
#define FERRY_PASSES_CAPTURE_GUARDFREES_H

#include "llvm-passes/Metadata.h"

namespace ferry {

/// Makes device code call GuardedFree in place of `free`, and adds the variable
/// BufferBounds to \p Notes.
void guardFrees(llvm::Module &M, Annotations &Notes);

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_GUARDFREES_H
