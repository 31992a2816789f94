//===- Compile.h - From a module to what libNVVM makes of it ----*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_COMPILE_H
#define FERRY_PASSES_NVVM_COMPILE_H

#include "llvm-passes/nvvm/Legalize.h"
#include "llvm-passes/nvvm/toolkit/Toolkit.h"
#include "runtime/format/Specialization.h"

namespace ferry::nvvm {

enum class Output { PTX, Cubin, LinkTimeIR, Bitcode, LegalIR, OptimizedIR };

struct Job {
  Settings For;
  Toolkit With;
  Output Emit = Output::PTX;
  bool Optimize = true, PreciseDivision = true, PreciseRoot = true;
  /// Modules that libNVVM reads as they are, and takes what it needs from.
  std::vector<llvm::StringRef> Libraries;
  /// More options for libNVVM.
  std::vector<std::string> Passed;
  /// libNVVM runs in a child process, where it cannot crash or hang the caller.
  bool Isolated = true;
  /// If set, it is told how long each stage took.
  std::function<void(llvm::StringRef Stage, double Seconds)> Timed;
};

/// The job for code that Clang has generated with \p Options.
Job jobFor(const format::BackEndOptions &Options);

/// Changes \p M. \returns nothing once it has reported an error to its context.
std::optional<std::string> compile(llvm::Module &M, Job Wanted);

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_COMPILE_H
