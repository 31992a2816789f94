//===- Report.h - What the runtime prints -----------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_SUPPORT_REPORT_H
#define FERRY_RUNTIME_SUPPORT_REPORT_H

#include <string>

namespace ferry::rt {

/// Prints one line on standard error.
void say(const std::string &Message);

/// Whether the environment variable \p Name is set, and not to 0.
bool isEnabled(const char *Name);
/// Whether FERRY_TRACE asks for a line on all that is copied.
bool isTracing();

} // namespace ferry::rt

#endif // FERRY_RUNTIME_SUPPORT_REPORT_H
