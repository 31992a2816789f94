//===- ObjectLayout.h - Read host objects by their types --------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_OBJECTLAYOUT_H
#define FERRY_RUNTIME_CAPTURE_OBJECTLAYOUT_H

#include "runtime/format/Manifest.h"
#include "runtime/format/Registration.h"
#include "runtime/support/HostRanges.h"

namespace ferry::rt {

/// The value of a Choice's selector, which is at \p Selector in \p Object.
inline uint64_t readSelector(const char *Object, format::Interval Selector) {
  uint64_t Value = 0;
  std::memcpy(&Value, Object + Selector.Begin, Selector.size());
  return Value;
}

/// Reads the container of the manifest's type \p Type at \p Container.
/// \returns how many elements it has, and sets \p First to the first.
size_t countElements(const format::Type *Types,
                     const format::ImageRecord &Image, uint32_t Type,
                     const char *Container, const char *&First);

/// Whether the bytes at \p Container, which may be those of another member of a
/// union, can be a container of \p Type whose elements the host can read.
bool isPlausibleContainer(const format::Type *Types,
                          const format::ImageRecord &Image, uint32_t Type,
                          const char *Container);

/// The size of one of the elements of the type \p Container, or at least 1.
uint64_t elementSize(const format::Type *Types, uint32_t Container);

/// Adds the members that are marked [[ferry::writeback]] to \p Marked, for
/// those of \p Objects that overlap \p Wanted. They are of \p Type, and are not
/// read.
void addMarkedMembers(const format::Type *Types, uint32_t Type,
                      HostRange Objects, HostRange Wanted, RangeSet &Marked);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_OBJECTLAYOUT_H
