//===- LayoutCheck.h - Host and device must agree on a type -----*- C++ -*-===//

#ifndef FERRY_PASSES_HOST_LAYOUTCHECK_H
#define FERRY_PASSES_HOST_LAYOUTCHECK_H

#include "runtime/format/Manifest.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <optional>

namespace ferry {

/// Compares the types in a manifest with those of the host compilation.
class LayoutCheck {
public:
  /// Types may be added to \p Device while this object is in use.
  LayoutCheck(const std::vector<format::Type> &Device,
              llvm::ArrayRef<format::Type> Host)
      : Device(Device), Host(Host) {}

  /// Says how the two types differ, if they do. \p Name is that of the object.
  /// What its pointers and containers lead to is not compared.
  std::optional<std::string> compare(uint32_t DeviceType, uint32_t HostType,
                                     const std::string &Name);

  /// The host's counterpart of a type that compare() has passed, or None.
  uint32_t hostTypeOf(uint32_t DeviceType) const {
    return Counterparts.lookup_or(DeviceType, format::None);
  }

  /// Returns the host's type of the member that has the type \p Wanted and lies
  /// at \p Offset in \p DeviceType, or None. The layouts need not agree.
  uint32_t findMember(uint32_t DeviceType, uint32_t HostType, uint64_t Offset,
                      uint32_t Wanted) const;

private:
  std::optional<std::string> compareFields(const format::Type &OnDevice,
                                           const format::Type &OnHost,
                                           const std::string &Name);

  const std::vector<format::Type> &Device;
  llvm::ArrayRef<format::Type> Host;
  llvm::DenseSet<std::pair<uint32_t, uint32_t>> Equal;
  llvm::DenseMap<uint32_t, uint32_t> Counterparts;
};

} // namespace ferry

#endif // FERRY_PASSES_HOST_LAYOUTCHECK_H
