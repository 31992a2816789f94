//===- Script.h - Run the cells of a file or a pipe -------------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_REPL_SCRIPT_H
#define FERRY_TOOLS_FERRY_REPL_SCRIPT_H

#include "ferry/session.h"

#include <istream>

namespace ferry::prompt {

/// Runs the cells of \p In, up to its end, %quit, or a call of exit().
/// \returns the status for the program to end with.
int runScript(session &Session, std::istream &In);

} // namespace ferry::prompt

#endif // FERRY_TOOLS_FERRY_REPL_SCRIPT_H
