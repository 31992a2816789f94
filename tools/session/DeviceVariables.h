//===- DeviceVariables.h - One copy of each, for all cells ------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_DEVICEVARIABLES_H
#define FERRY_TOOLS_SESSION_DEVICEVARIABLES_H

#include "tools/session/Generator.h"
#include "tools/session/Program.h"

namespace ferry::repl {

/// Whether \p D is a __managed__ variable.
bool isManaged(const clang::Decl *D);

/// Clang takes a static __constant__ variable for fixed unless it has seen the
/// host name it, but a later cell may.
void markConstantsExternallyInitialized(GeneratedCode &Code);

/// Makes \p Code reach the variables of earlier cells through slots, and lists
/// those and its own in \p Image. \returns false after an error.
bool shareVariables(GeneratedCode &Code, const Program &Target,
                    DeviceImage &Image);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_DEVICEVARIABLES_H
