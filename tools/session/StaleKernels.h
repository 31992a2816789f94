//===- StaleKernels.h - The kernels that a redefinition misses --*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_STALEKERNELS_H
#define FERRY_TOOLS_SESSION_STALEKERNELS_H

#include "tools/session/DeclHistory.h"

namespace ferry::repl {

/// Says which kernels keep what the current cell has replaced.
std::string noteStaleKernels(const DeclHistory &Names);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_STALEKERNELS_H
