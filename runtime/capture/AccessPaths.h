//===- AccessPaths.h - Name captured data as the source does ----*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_ACCESSPATHS_H
#define FERRY_RUNTIME_CAPTURE_ACCESSPATHS_H

#include "runtime/capture/CaptureGraph.h"

namespace ferry::rt {

/// An expression for the pointer at \p Site, such as `net.layers[2].weights`.
std::string pathTo(const CaptureGraph &Graph, const PointerSite &Site);
/// A name such as `std::map` if that pointer is a private member of a standard
/// class, which pathTo() then names in its place. Otherwise it is empty.
std::string libraryTypeAround(const CaptureGraph &Graph,
                              const PointerSite &Site);
/// Whether a Link::Path goes through a private member of a standard class.
bool isLibraryPath(const std::string &Path);
/// The name of a root, or the path to the pointer that leads to the region.
std::string pathTo(const CaptureGraph &Graph, RegionId Id);

/// A region that has the host's byte at \p Address. One that may be written
/// comes first.
RegionId regionOfByte(const CaptureGraph &Graph, const char *Address);
/// An expression for the member, element or container at \p Address.
std::string pathToByte(const CaptureGraph &Graph, const char *Address);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_ACCESSPATHS_H
