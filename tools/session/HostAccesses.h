//===- HostAccesses.h - The host's use of device variables ------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_HOSTACCESSES_H
#define FERRY_TOOLS_SESSION_HOSTACCESSES_H

#include "tools/session/Frontend.h"

namespace ferry::repl {

/// Reports where the current cell's statements and initializers plainly read or
/// write a device variable. The runner catches all other ways.
/// \returns false after an error.
bool checkHostAccesses(Frontend &Host);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_HOSTACCESSES_H
