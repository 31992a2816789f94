//===- WriteCheck.h - Refuse writes that would be lost ----------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_WRITECHECK_H
#define FERRY_RUNTIME_CAPTURE_WRITECHECK_H

#include "runtime/capture/CaptureGraph.h"

namespace ferry::rt {

/// The last step of the traversal. Each region that the kernel may write must
/// be marked [[ferry::writeback]] in whole or in part, or be an alias of bytes
/// that are. This sets WriteBack on such aliases, and WritesBack on the graph.
cudaError_t checkWrites(CaptureGraph &Graph);

/// The fix that a message gives for a write that would be lost.
constexpr const char *WriteBackFix =
    "declare it [[ferry::writeback]], or keep it in device memory";

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_WRITECHECK_H
