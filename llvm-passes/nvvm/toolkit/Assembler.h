//===- Assembler.h - From PTX to a cubin, with nvJitLink --------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_TOOLKIT_ASSEMBLER_H
#define FERRY_PASSES_NVVM_TOOLKIT_ASSEMBLER_H

#include "llvm-passes/nvvm/toolkit/Toolkit.h"

namespace ferry::nvvm {

/// Loads nvJitLink, so that assemble() will be quicker.
void warmUpAssembler(const Toolkit &With);
/// Makes a cubin of \p PTX with nvJitLink, in this process. \p Log gets its
/// warnings.
llvm::Expected<std::string> assemble(const Toolkit &With, llvm::StringRef PTX,
                                     llvm::ArrayRef<std::string> Options,
                                     std::string &Log);

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_TOOLKIT_ASSEMBLER_H
