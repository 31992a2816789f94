//===- HostObject.h - A cell's host code as an object file ------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_HOSTOBJECT_H
#define FERRY_TOOLS_SESSION_HOSTOBJECT_H

#include "tools/session/Program.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace ferry::repl {

/// Tells what the function of a step does.
using StepDescriber =
    llvm::function_ref<CompiledCell::Step(const llvm::Function &)>;

/// Compiles \p M, less what \p Earlier defines, into \p Cell. \p Number differs
/// for each module.
llvm::Error compileHostObject(llvm::Module &M, unsigned Number,
                              llvm::TargetMachine &BackEnd, Program &Earlier,
                              StepDescriber Describe, CompiledCell &Cell);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_HOSTOBJECT_H
