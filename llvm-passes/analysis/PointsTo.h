//===- PointsTo.h - Points-to sets ------------------------------*- C++ -*-===//
//
// The lattice of the access analysis. A set has at most one entry for each
// object, so adding a second place in the same object joins the offsets:
//
//   {a + 0} and {a + 8, b + 0}   give   {a + [0, 8] step 8, b + 0}
//
// A pointer that a loop advances would grow like this for ever. So a bound that
// keeps moving is widened, to the end of its array or to infinity.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_ANALYSIS_POINTSTO_H
#define FERRY_PASSES_ANALYSIS_POINTSTO_H

#include "llvm-passes/analysis/StridedInterval.h"
#include "llvm/ADT/SmallVector.h"

namespace ferry {

struct MemoryObject;

/// The C array that a pointer is in. The type that an object was declared with
/// bounds nothing, as a cast gets past it. But C++ keeps a pointer that was
/// made from an array inside that array, and the IR shows where that happens.
struct ArrayBounds {
  StridedInterval Start; ///< Of the array, in the object.
  int64_t Size = 0;      ///< It is 0 if no array is known.
  int64_t ElementSize = 0;
  /// Where the pointer may be, from Start on. It may be at the array's end.
  int64_t Lo = 0, Hi = 0;
  /// Otherwise the pointer only starts in the array. That is all that is known
  /// of a constant, for which the IR is the same as for the enclosing struct.
  bool Proven = false;

  explicit operator bool() const { return Size != 0; }
  auto members() const {
    return std::tie(Start.Anchor, Start.Stride, Start.Lo, Start.Hi, Size,
                    ElementSize, Lo, Hi, Proven);
  }
};

/// Where a value may point, within one object.
struct PointsTo {
  /// The length of a container, or of what a raw pointer points to, is not
  /// known until the launch. In such an object At counts from the start of an
  /// element, and Element says where that element may be, relative to the one
  /// that the host's pointer points to.
  enum Position : uint8_t { Before = 1, Same = 2, After = 4, Anywhere = 7 };

  /// Any value can hold the bits of an address, so all are followed, and each
  /// kind becomes an Address once the kernel makes a pointer of it. Until then
  /// the kinds differ in what it means to compare the value, or to store it
  /// where the analysis loses it.
  enum Likelihood : uint8_t {
    /// A distance, a remainder, or a number in a union with a pointer. Neither
    /// means anything.
    Number,
    /// Loaded beyond the array that a loop started in, or computed from a
    /// Piece.
    /// Comparing counts, but for a pointer that owns its target.
    Stray,
    /// Some bytes of a pointer of the host's. Both count, but are no reason to
    /// refuse a raw pointer.
    Piece,
    Address,
  };

  MemoryObject *Object = nullptr;
  StridedInterval At;
  uint8_t Element = Same; ///< A mask of Positions.
  Likelihood Is = Address;
  /// How often a join has enlarged this entry. It decides when to widen.
  uint8_t JoinCount = 0;
  ArrayBounds Array = {};

  /// Moves the pointer. A step that must leave its array is taken for a cast to
  /// what holds the array, and ends the bound.
  PointsTo operator+(const StridedInterval &Step) const;
  /// The pointer, as one to an element of the array that it points to.
  PointsTo inArray(int64_t Size, int64_t ElementSize) const;
  /// The pointer, given that it points to an object of \p Size bytes.
  PointsTo toObjectOf(int64_t Size) const;

  /// All the bytes that an access of \p Size bytes may touch.
  format::Interval bytes(int64_t Size) const;
  /// Whether it may touch one of the \p OtherSize bytes at \p Other.
  bool mayOverlap(int64_t Size, const StridedInterval &Other,
                  int64_t OtherSize) const;
  /// Whether it touches those only if it runs out of the array that it starts
  /// in.
  bool straysTo(int64_t Size, const StridedInterval &Other,
                int64_t OtherSize) const;
};

class PointsToSet : public llvm::SmallVector<PointsTo, 1> {
public:
  PointsToSet() = default;
  explicit PointsToSet(MemoryObject *Object) { push_back({Object, {}}); }

  /// Every cycle in the flow of values must have a join that widens.
  enum class Widening : bool { Off, On };
  /// Joins the argument into this set. \returns whether the set grew.
  bool add(const PointsTo &T, Widening Widens = Widening::On);
  bool add(const PointsToSet &Others, Widening Widens = Widening::On);
  PointsToSet operator+(const StridedInterval &Step) const;

  /// The same places, with no entry more likely than \p Most.
  PointsToSet atMost(PointsTo::Likelihood Most) const;
  /// The same places, for a value that is used as a pointer.
  PointsToSet asAddresses() const;
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_POINTSTO_H
