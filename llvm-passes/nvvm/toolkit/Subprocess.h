//===- Subprocess.h - Run a job in a child process --------------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_TOOLKIT_SUBPROCESS_H
#define FERRY_PASSES_NVVM_TOOLKIT_SUBPROCESS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace ferry::nvvm {

/// Runs \p Job in a fork of this process. If it crashes, or takes more than
/// \p Seconds, the error has \p JobName and what the job printed.
llvm::Expected<std::string>
runInSubprocess(llvm::StringRef JobName, unsigned Seconds,
                llvm::function_ref<llvm::Expected<std::string>()> Job);

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_TOOLKIT_SUBPROCESS_H
