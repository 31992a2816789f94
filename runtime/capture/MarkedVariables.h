//===- MarkedVariables.h - Variables that are written back ------*- C++ -*-===//
//
// [[ferry::writeback]] holds by whichever path a kernel reaches an object. A
// kernel that gets a reference to a marked variable has no plan for that
// variable, so each file also registers its marked variables.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_MARKEDVARIABLES_H
#define FERRY_RUNTIME_CAPTURE_MARKEDVARIABLES_H

#include "runtime/capture/OwnedData.h"

namespace ferry::rt {

/// Both \p Image and \p Manifest must stay until removeMarkedVariables().
void addMarkedVariables(const format::ImageRecord &Image,
                        const format::Manifest &Manifest);
void removeMarkedVariables(const format::ImageRecord &Image);

/// Adds the marked bytes of the variables that overlap \p Bytes to \p Marked.
void findMarkedVariables(const RangeSet &Bytes, RangeSet &Marked);
/// Adds what is marked of \p Bytes in the containers of the marked variables
/// and of \p Others.
void findMarkedContents(std::vector<TypedObjects> Others, Depth How,
                        const RangeSet &Bytes, RangeSet &Marked);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_MARKEDVARIABLES_H
