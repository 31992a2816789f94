//===- Shadows.h - Keep the host off device variables -----------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_SHADOWS_H
#define FERRY_TOOLS_SESSION_RUN_SHADOWS_H

#include "tools/session/run/CudaCalls.h"
#include "tools/session/run/Requests.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace ferry::repl {

/// Gives \p Variable an address at which any access faults.
llvm::Expected<void *> reserveShadow(const Shadow &Variable);
void releaseShadows();

/// The start of the shadow that holds \p Address, or null.
const char *shadowAround(const void *Address);

/// Runs \p Work, and fails if it has accessed a shadow. An access by the cell's
/// own code ends \p Work there, and its destructors do not run.
llvm::Error watchShadows(llvm::function_ref<void()> Work);

/// The guards of static locals, which such an end must release.
Interposers shadowInterposers();

/// The error for the host's access to the variable \p Name.
std::string explainHostAccess(llvm::StringRef Name);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_SHADOWS_H
