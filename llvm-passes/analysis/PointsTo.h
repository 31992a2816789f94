//===- PointsTo.h - Points-to sets ------------------------------*- C++ -*-===//

#ifndef FERRY_PASSES_ANALYSIS_POINTSTO_H
#define FERRY_PASSES_ANALYSIS_POINTSTO_H

#include "llvm-passes/analysis/StridedInterval.h"
#include "llvm/ADT/SmallVector.h"

namespace ferry {

struct MemoryObject;

/// Where a pointer may point, within one object.
struct PointsTo {
  /// In an array of unknown length: which element, compared with the one that
  /// the host's pointer names. At then counts from the start of an element.
  enum Position : uint8_t { Before = 1, Same = 2, After = 4, Anywhere = 7 };

  MemoryObject *Object = nullptr;
  StridedInterval At;
  uint8_t Element = Same;
  uint8_t JoinCount = 0;

  PointsTo operator+(const StridedInterval &Step) const;
};

class PointsToSet : public llvm::SmallVector<PointsTo, 1> {
public:
  PointsToSet() = default;
  explicit PointsToSet(MemoryObject *Object) { push_back({Object, {}}); }

  /// Both say whether the set grew.
  bool add(const PointsTo &T);
  bool add(const PointsToSet &Others);
  PointsToSet operator+(const StridedInterval &Step) const;
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_POINTSTO_H
