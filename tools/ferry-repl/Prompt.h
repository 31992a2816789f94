//===- Prompt.h - Run cells as they are typed -------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_REPL_PROMPT_H
#define FERRY_TOOLS_FERRY_REPL_PROMPT_H

#include "ferry/session.h"

namespace ferry::prompt {

/// Reads cells from the terminal and runs them, until the user ends the session
/// or a cell calls exit(). \returns the status for the program to end with.
int converse(session &Session);

} // namespace ferry::prompt

#endif // FERRY_TOOLS_FERRY_REPL_PROMPT_H
