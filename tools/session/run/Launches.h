//===- Launches.h - Report the launches that CUDA refuses -------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_LAUNCHES_H
#define FERRY_TOOLS_SESSION_RUN_LAUNCHES_H

#include "tools/session/run/CudaCalls.h"
#include "llvm/Support/Error.h"

namespace ferry::repl {

/// The functions that register and launch kernels, for cells.
Interposers launchInterposers();

/// Fails if CUDA has refused a launch since the last call, unless the cell has
/// taken that error with cudaGetLastError(). The error stays for a later cell
/// to take.
llvm::Error takeRefusedLaunches();
/// Whether takeRefusedLaunches() would fail.
bool hasRefusedLaunch();

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_LAUNCHES_H
