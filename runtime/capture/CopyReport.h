//===- CopyReport.h - How much a launch copies, and of what -----*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_COPYREPORT_H
#define FERRY_RUNTIME_CAPTURE_COPYREPORT_H

#include "runtime/capture/Placement.h"
#include "runtime/support/Report.h"

namespace ferry::rt {

void trace(const Plan &P, const std::string &Name, uint64_t Bytes,
           const char *How);

/// Traces the bytes that each variable takes in \p Layout. It also adds them up
/// over launches, and says once of each that it has come to a gigabyte.
void reportCopies(const Placement &Layout);
/// The same for the direct blocks alone.
void reportDirectCopies(const Placement &Layout);
/// Traces the bytes of each variable that have come back to the host.
void traceWriteBack(const Placement &Layout);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_COPYREPORT_H
