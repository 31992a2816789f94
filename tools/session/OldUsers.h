//===- OldUsers.h - The kernels that a redefinition misses ------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_OLDUSERS_H
#define FERRY_TOOLS_SESSION_OLDUSERS_H

#include "tools/session/History.h"

namespace ferry::repl {

/// Says which kernels keep what the current cell has replaced.
std::string noteOldUsers(const History &Names);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_OLDUSERS_H
