//===- PointsTo.h - Points-to sets ------------------------------*- C++ -*-===//
//
// The lattice of the access analysis. A set has at most one entry for each
// object, so adding a second place in the same object joins the offsets:
//
//   {a + 0} and {a + 8, b + 0}   give   {a + [0, 8] step 8, b + 0}
//
// A pointer that a loop advances would grow like this for ever. So a bound that
// keeps moving is widened to infinity.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_ANALYSIS_POINTSTO_H
#define FERRY_PASSES_ANALYSIS_POINTSTO_H

#include "llvm-passes/analysis/StridedInterval.h"
#include "llvm/ADT/SmallVector.h"

namespace ferry {

struct MemoryObject;

/// Where a pointer may point, within one object.
struct PointsTo {
  /// The length of a container, or of what a raw pointer points to, is not
  /// known until the launch. In such an object At counts from the start of an
  /// element, and Element says where that element may be, relative to the one
  /// that the host's pointer points to.
  enum Position : uint8_t { Before = 1, Same = 2, After = 4, Anywhere = 7 };

  MemoryObject *Object = nullptr;
  StridedInterval At;
  uint8_t Element = Same; ///< A mask of Positions.
  /// How often a join has enlarged this entry. It decides when to widen.
  uint8_t JoinCount = 0;

  PointsTo operator+(const StridedInterval &Step) const;
};

class PointsToSet : public llvm::SmallVector<PointsTo, 1> {
public:
  PointsToSet() = default;
  explicit PointsToSet(MemoryObject *Object) { push_back({Object, {}}); }

  /// Joins the argument into this set. \returns whether the set grew.
  bool add(const PointsTo &T);
  bool add(const PointsToSet &Others);
  PointsToSet operator+(const StridedInterval &Step) const;
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_POINTSTO_H
