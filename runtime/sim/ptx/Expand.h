//===- Expand.h - Replace PTX with ordinary IR ------------------*- C++ -*-===//

#ifndef FERRY_SIM_PTX_EXPAND_H
#define FERRY_SIM_PTX_EXPAND_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/IR/Instructions.h"

namespace ferry::sim::ptx {

/// Replaces the inline PTX in \p F, and the intrinsics that compute or access
/// memory. PTX that cannot be replaced becomes a call of ferry_sim_refuse. What
/// concerns other threads stays, or becomes, a call of an llvm.nvvm intrinsic.
void expand(llvm::Function &F);

/// The integer operation that PTX's `atom` calls \p Word, or BAD_BINOP.
llvm::AtomicRMWInst::BinOp atomicOperation(llvm::StringRef Word, bool IsSigned);

/// What the expanded code calls, each with ferry_sim_ before its name.
llvm::ArrayRef<std::pair<const char *, void *>> hostFunctions();

} // namespace ferry::sim::ptx

#endif // FERRY_SIM_PTX_EXPAND_H
