//===- Intrinsics.h - The PTX that an intrinsic stands for ------*- C++ -*-===//

#ifndef FERRY_SIM_PTX_INTRINSICS_H
#define FERRY_SIM_PTX_INTRINSICS_H

#include "llvm/ADT/StringRef.h"

namespace ferry::sim::ptx {

/// The instruction for llvm.nvvm.\p Name, whose result and arguments are the
/// \p Operands registers from `%0` on. It is empty if the intrinsic is not one
/// that computes or accesses memory.
std::string instructionFor(llvm::StringRef Name, unsigned Operands);

} // namespace ferry::sim::ptx

#endif // FERRY_SIM_PTX_INTRINSICS_H
