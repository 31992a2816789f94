//===- AbstractMemory.h - The objects that a kernel can reach ---*- C++ -*-===//
//
// The memory model of the access analysis. Device code may keep the address of
// host data in a local struct and load it later, so each object has cells for
// the pointers that are stored in it. They are kept by offset, and are flow-
// insensitive: a store adds to a cell and never replaces what is there.
//
// The host's own pointers are not visible in the IR. They come from the types
// in the annotations: loading a pointer field of a host object creates the
// object behind it, on demand. So the graph holds only what the kernel uses.
//
// Every fact only grows, and the number of objects and cells is bounded, so the
// analysis reaches a fixed point.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H
#define FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H

#include "llvm-passes/analysis/MemoryObject.h"

#include <deque>

namespace ferry {

/// The limits on the analysis' size that a kernel has run into.
struct LimitsHit {
  bool Cells = false;
  bool HostObjects = false;
  bool Contexts = false;
  bool Nesting = false;
};

class AbstractMemory {
public:
  explicit AbstractMemory(TypeLayouts &Types);

  MemoryObject *unknown() { return &Objects.front(); }
  MemoryObject *create(MemoryObject::Origin Kind,
                       const llvm::Value *Source = nullptr,
                       uint32_t Type = format::None);
  const std::deque<MemoryObject> &objects() const { return Objects; }

  /// An integer can hold an address, but a floating-point number cannot.
  enum class LoadKind { Pointer, Integer, Other };
  /// Records the read, and returns what the loaded value may point to.
  PointsToSet load(const PointsToSet &From, int64_t Size, LoadKind What,
                   Access By);
  void store(const PointsToSet &To, int64_t Size, const PointsToSet &Value,
             Access By);
  /// A memcpy. \p Size is StridedInterval::Unbounded if it is not a constant.
  void copy(const PointsToSet &To, const PointsToSet &From, int64_t Size,
            Access By);
  /// Gives a device variable its initial value.
  void initialize(MemoryObject &Object, int64_t Offset,
                  const PointsToSet &Value);

  /// Code that the analysis does not follow may read all that \p Pointers lead
  /// to. It is not taken to write. If \p MayBeCaptured, it may also keep the
  /// addresses, which AccessChecker warns of.
  void escape(const PointsToSet &Pointers, bool MayBeCaptured, Access By);
  /// The kernel compares or subtracts these addresses. Two different host
  /// objects may be one at run time, so their copies must keep their identity.
  void compare(const PointsToSet &Left, const PointsToSet &Right);

  LimitsHit Limits;

private:
  format::Interval bytesAt(const PointsTo &T, int64_t Size) const;
  format::Interval recordAccess(const PointsTo &T, int64_t Size, Access By);
  void recordRead(const PointsTo &T, int64_t Size, Access By);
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
  /// An object for each pointer field of each type, to reuse past the limit.
  std::map<std::pair<uint32_t, int64_t>, MemoryObject *> FirstOfField;
  unsigned HostObjects = 0;
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H
