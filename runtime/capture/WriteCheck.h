//===- WriteCheck.h - Refuse writes that would be lost ----------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_WRITECHECK_H
#define FERRY_RUNTIME_CAPTURE_WRITECHECK_H

#include "runtime/capture/CaptureGraph.h"

namespace ferry::rt {

/// The last step of the traversal. Each region that the kernel may write must
/// be marked [[ferry::writeback]] in whole or in part, by any path. This sets
/// the graph's Marked, Returned and WritesBack, and WriteBack on the regions
/// that turn out to be marked.
cudaError_t checkWrites(CaptureGraph &Graph);

/// Whether a mark on the object that holds the pointer \p Link also covers its
/// target. It extends to what an object contains or refers to, but not through
/// a raw pointer or a closure's capture.
inline bool passesMarkOn(const CaptureGraph &Graph, const format::Link &Link) {
  return !Link.HostLocal &&
         Graph.typeOf(Link).Kind != format::TypeKind::Pointer;
}

/// Whether the target of the pointer at \p Site, which the kernel gets as it
/// is, is marked by any path.
bool isMarkedInPlace(const CaptureGraph &Graph, const PointerSite &Site,
                     const char *Target);

/// The fix that a message gives for a write to \p Id that would be lost.
std::string writeBackFix(const CaptureGraph &Graph, RegionId Id);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_WRITECHECK_H
