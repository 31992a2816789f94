//===- MachineCode.h - A kernel's SASS and resources ------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_MACHINECODE_H
#define FERRY_TOOLS_SESSION_MACHINECODE_H

#include "llvm-passes/nvvm/toolkit/Toolkit.h"
#include "tools/session/Program.h"

namespace ferry::repl {

/// Assembles \p PTX, and describes each of its kernels in \p Symbols: the
/// registers, spills, shared memory and occupancy, after the SASS if nvdisasm
/// is installed.
llvm::Expected<std::string>
describeMachineCode(llvm::StringRef PTX, llvm::ArrayRef<std::string> Symbols,
                    const nvvm::Toolkit &Tools, Program &Target);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_MACHINECODE_H
