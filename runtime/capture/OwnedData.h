//===- OwnedData.h - Search what host objects own ---------------*- C++ -*-===//
//
// This reads objects that no kernel has asked for. Another thread may be
// changing them, and they may not be constructed yet. So nothing here can
// fault, and the result says only where to look.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_OWNEDDATA_H
#define FERRY_RUNTIME_CAPTURE_OWNEDDATA_H

#include "runtime/format/Manifest.h"
#include "runtime/format/Registration.h"
#include "runtime/support/HostRanges.h"

#include <functional>

namespace ferry::rt {

/// One object, or an array of them.
struct TypedObjects : HostRange {
  const format::Type *Types;
  const format::ImageRecord *Image;
  uint32_t Type;
  /// All of their containers count. Otherwise only those in marked members do.
  bool IsMarked;
};

enum class Depth : bool { Shallow, Deep };

/// Calls \p Visit with the elements of the containers in \p Roots, outer ones
/// first, until it returns true. A deep search goes on into what these own.
/// \returns whether \p Visit ended the search.
bool searchContainers(std::vector<TypedObjects> Roots, Depth How,
                      const std::function<bool(const TypedObjects &)> &Visit);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_OWNEDDATA_H
