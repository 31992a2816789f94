//===- DeviceImages.h - Find the device code in a file ----------*- C++ -*-===//

#ifndef FERRY_TOOLS_MANIFEST_DEVICEIMAGES_H
#define FERRY_TOOLS_MANIFEST_DEVICEIMAGES_H

#include "runtime/format/Fatbin.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace ferry {

/// Appends the cubins and the PTX in \p File to \p Images. The architecture is
/// 0 if \p File is itself one of those.
llvm::Error findDeviceImages(llvm::MemoryBufferRef File,
                             std::vector<format::Image> &Images);

} // namespace ferry

#endif // FERRY_TOOLS_MANIFEST_DEVICEIMAGES_H
