//===- Launches.h - Report the launches that CUDA refuses -------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_LAUNCHES_H
#define FERRY_TOOLS_SESSION_RUN_LAUNCHES_H

#include "tools/session/run/CudaCalls.h"
#include "llvm/Support/Error.h"

namespace ferry::repl {

/// The functions that register and launch kernels, for cells.
Interposers launchInterposers();
/// Stands for __cudaRegisterFunction.
void registerKernel(void **Module, const void *Handle, const char *,
                    const char *Symbol, int, void *, void *, void *, void *,
                    int *);

/// What a system header calls in the place of cudaGetLastError(). Thrust takes
/// errors that are not its own, and the user has then not seen them.
constexpr const char *LibraryGetLastError = "ferry_library_get_last_error";

/// Fails if CUDA has refused a launch since the last call, unless the cell has
/// taken that error with cudaGetLastError(). A later cell can still take it, up
/// to its first launch.
llvm::Error takeRefusedLaunches();
/// Whether takeRefusedLaunches() would fail.
bool hasRefusedLaunch();

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_LAUNCHES_H
