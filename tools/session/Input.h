//===- Input.h - Where a cell ends ------------------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_INPUT_H
#define FERRY_TOOLS_SESSION_INPUT_H

#include <string_view>

namespace ferry::repl {

/// Whether \p Text has only white space and comments.
bool isBlank(std::string_view Text);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_INPUT_H
