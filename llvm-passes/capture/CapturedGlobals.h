//===- CapturedGlobals.h - The globals whose address varies -----*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_CAPTUREDGLOBALS_H
#define FERRY_PASSES_CAPTURE_CAPTUREDGLOBALS_H

#include "llvm-passes/analysis/ConstantPointsTo.h"

namespace ferry {

/// The globals of a module that have another address, or value, in each launch.
struct CapturedGlobals {
  /// Finds them, and moves them to the generic address space. \returns false
  /// after an error.
  bool gather(llvm::Module &M, Annotations &Notes, TypeLayouts &Types);
  /// Makes the promoted constant of \p Note a host variable, so that it has the
  /// address that the host's pointers to it have, or else adds it to
  /// KeptOnDevice. \returns false after an error.
  bool demote(llvm::Module &M, Annotations &Notes, TypeLayouts &Types,
              GlobalNote &Note);

  /// The constants that demote() has left as they were, because a kernel
  /// follows a raw pointer in them.
  llvm::SmallPtrSet<const GlobalNote *, 2> KeptOnDevice;

  GlobalNotes HostVariables;
  /// What threadAddresses() must replace: the host variables, and the
  /// constants that hold their addresses.
  llvm::SetVector<llvm::GlobalVariable *> Threaded;
};

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_CAPTUREDGLOBALS_H
