//===- AbstractMemory.h - The objects that a kernel can reach ---*- C++ -*-===//
//
// The memory model of the access analysis. An object is a stack slot, a device
// variable or a piece of host data. It remembers the pointers stored in it,
// by offset but in no order. Host data also holds the pointers that its type
// declares, and loading one of those brings a further host object into being.
//
// Everything here only grows, so the analysis ends.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H
#define FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H

#include "llvm-passes/analysis/MemoryObject.h"

#include <deque>

namespace ferry {

class AbstractMemory {
public:
  explicit AbstractMemory(TypeLayouts &Types);

  MemoryObject *unknown() { return &Objects.front(); }
  MemoryObject *create(MemoryObject::Origin Kind,
                       const llvm::Value *Source = nullptr,
                       uint32_t Type = format::None);
  std::deque<MemoryObject> &objects() { return Objects; }

  enum class LoadKind { Pointer, Integer, Other };
  PointsToSet load(const PointsToSet &From, int64_t Size, LoadKind What,
                   Access By);
  void store(const PointsToSet &To, int64_t Size, const PointsToSet &Value,
             Access By);
  /// A \p Size of StridedInterval::Unbounded is one that is not known.
  void copy(const PointsToSet &To, const PointsToSet &From, int64_t Size,
            Access By);
  /// Gives a device variable its initial value.
  void initialize(MemoryObject &Object, int64_t Offset,
                  const PointsToSet &Value);

  /// Code that the analysis cannot see may read all of \p Pointers. If \p
  /// MayBeCaptured it may also do worse, which deserves a warning.
  void escape(const PointsToSet &Pointers, bool MayBeCaptured, Access By);
  void compare(const PointsToSet &Left, const PointsToSet &Right);

private:
  format::Interval bytesAt(const PointsTo &T, int64_t Size) const;
  format::Interval recordAccess(const PointsTo &T, int64_t Size, Access By);
  void recordWrite(const PointsTo &T, int64_t Size, Access By);
  void storePointers(MemoryObject &Object, const StridedInterval &At,
                     const PointsToSet &Value, Access By);
  bool addCell(MemoryObject &Object, const StridedInterval &At,
               const PointsToSet &Value);
  /// The pointers that the type of T's object has in these bytes.
  llvm::SmallVector<MemoryObject::Cell> declaredPointers(const PointsTo &T,
                                                         int64_t Size);
  MemoryObject *followUntyped(const PointsTo &T);
  MemoryObject *follow(MemoryObject &From, int64_t Key,
                       const PointerField &Through, format::Interval Loaded);

  TypeLayouts &Types;
  std::deque<MemoryObject> Objects;
  /// The first object made for each slot of each type.
  std::map<std::pair<uint32_t, int64_t>, MemoryObject *> FirstOfField;
  unsigned HostObjects = 0;
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H
