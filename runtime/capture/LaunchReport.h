//===- LaunchReport.h - What the user is told of a launch -------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_LAUNCHREPORT_H
#define FERRY_RUNTIME_CAPTURE_LAUNCHREPORT_H

#include "runtime/capture/CaptureGraph.h"

namespace ferry::rt {

/// Says why a launch fails, and sees to it that cudaGetLastError() says so too.
cudaError_t refuse(const Plan &P, const std::string &Problem,
                   const std::string &Fix);

/// Whether FERRY_TRACE asks for a line on each root that a launch copies.
bool isTracing();
void trace(const Plan &P, const std::string &Name, uint64_t Bytes,
           const char *How);

/// Traces the bytes that each root of \p Graph takes. It also adds them up over
/// launches, and says once of each root that it has come to a gigabyte.
void reportCopies(const CaptureGraph &Graph);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_LAUNCHREPORT_H
