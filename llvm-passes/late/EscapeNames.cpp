//===- EscapeNames.cpp - Rename symbols that are not ASCII ----------------===//
//
// C++ allows such names and PTX does not. The back end renames local symbols,
// and stops at any other. So those get the name that ptxName() gives, which the
// host code also registers:
//
//   define i32 @"_Z9fakult\C3\A4ti"(i32)
//   define i32 @_Z9fakult$C3$A4ti(i32)
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/PTXNames.h"

#include "llvm/IR/Module.h"

using namespace llvm;

bool ferry::escapeNames(Module &M) {
  bool Changed = false;
  for (GlobalValue &Global : M.global_values()) {
    if (!M.getTargetTriple().isNVPTX() || Global.hasLocalLinkage() ||
        isASCII(Global.getName()))
      continue;
    Global.setName(ptxName(Global.getName()));
    Changed = true;
  }
  return Changed;
}
