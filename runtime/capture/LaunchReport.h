//===- LaunchReport.h - What the user is told of a launch -------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_LAUNCHREPORT_H
#define FERRY_RUNTIME_CAPTURE_LAUNCHREPORT_H

#include "runtime/registry/Plan.h"

namespace ferry::rt {

/// Says why a launch fails, and sees to it that cudaGetLastError() says so too.
cudaError_t refuse(const Plan &P, const std::string &Problem,
                   const std::string &Fix);

/// Whether FERRY_TRACE asks for a line on each thing that a launch carries.
bool isTracing();
void trace(const Plan &P, const std::string &Name, uint64_t Bytes,
           const char *How);

/// Adds up what launches have copied of the variable that \p Identity stands
/// for, and says once that it has come to a gigabyte.
void countCopy(const void *Identity, const std::string &Name, uint64_t Bytes);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_LAUNCHREPORT_H
