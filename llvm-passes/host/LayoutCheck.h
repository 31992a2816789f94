//===- LayoutCheck.h - Host and device must agree on a type -----*- C++ -*-===//

#ifndef FERRY_PASSES_HOST_LAYOUTCHECK_H
#define FERRY_PASSES_HOST_LAYOUTCHECK_H

#include "runtime/format/Manifest.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <optional>

namespace ferry {

/// Compares the types in a manifest with those of the host compilation. The
/// elements behind a reference or in a container count only if a kernel reads
/// them.
class LayoutCheck {
public:
  LayoutCheck(const format::Manifest &Device,
              llvm::ArrayRef<format::Type> Host);

  /// Says how the two types differ, if they do. \p Name is that of the object.
  std::optional<std::string> compare(uint32_t DeviceType, uint32_t HostType,
                                     const std::string &Name);

  /// The host's counterpart of a type that compare() has passed, or None.
  uint32_t hostTypeOf(uint32_t DeviceType) const {
    return Counterparts.lookup_or(DeviceType, format::None);
  }

private:
  std::optional<std::string> compareFields(const format::Type &OnDevice,
                                           const format::Type &OnHost,
                                           const std::string &Name);

  llvm::ArrayRef<format::Type> Device, Host;
  /// The references and containers that some kernel reads through.
  llvm::DenseSet<uint32_t> Followed;
  llvm::DenseSet<std::pair<uint32_t, uint32_t>> Compared;
  llvm::DenseMap<uint32_t, uint32_t> Counterparts;
};

} // namespace ferry

#endif // FERRY_PASSES_HOST_LAYOUTCHECK_H
