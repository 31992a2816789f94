//===- PointsTo.cpp - Points-to sets --------------------------------------===//

#include "llvm-passes/analysis/PointsTo.h"

#include "llvm-passes/analysis/MemoryObject.h"

using namespace ferry;
using namespace llvm;

/// After this many joins, a bound that moves again is widened.
static constexpr unsigned WideningThreshold = 3;

/// The elements that are reached from \p From by going \p Elements further.
static uint8_t advance(uint8_t From, int64_t Elements) {
  if (!Elements)
    return From;
  uint8_t Ahead = Elements > 0 ? PointsTo::After : PointsTo::Before;
  return From & ~(Ahead | PointsTo::Same) ? uint8_t(PointsTo::Anywhere) : Ahead;
}

/// Narrows the offsets of \p T to what its array leaves of them.
static void confineToArray(PointsTo &T) {
  if (!T.Array.Proven)
    return;
  StridedInterval InArray =
      T.Array.Start + StridedInterval{T.Array.Lo, 1, T.Array.Lo, T.Array.Hi};
  T.At = T.At.within(InArray.Lo, InArray.Hi).value_or(T.At);
}

static ArrayBounds join(const ArrayBounds &A, const ArrayBounds &B) {
  if (!A || !B)
    return {};
  return {A.Start.join(B.Start),
          std::max(A.Size, B.Size),
          std::gcd(A.ElementSize, B.ElementSize),
          std::min(A.Lo, B.Lo),
          std::max(A.Hi, B.Hi),
          A.Proven && B.Proven};
}

/// The bounds that hold for \p From after \p Step.
static ArrayBounds boundsAfter(const PointsTo &From,
                               const StridedInterval &Step) {
  ArrayBounds Array = From.Array;
  int64_t Lo = Array.Lo + Step.Lo, Hi = Array.Hi + Step.Hi;
  // A step back that is no whole number of elements is what container_of does.
  bool LeavesByBytes =
      Array && Step.isExact() && Lo < 0 && Step.Anchor % Array.ElementSize != 0;
  // A constant that is moved by bytes is a struct, as in `s.*member`.
  LeavesByBytes |= !Array.Proven && Step.Stride == 1 && Array.ElementSize != 1;
  if (!Array || Hi < 0 || Lo > Array.Size || LeavesByBytes)
    return {};
  Array.Lo = std::max<int64_t>(Lo, 0);
  Array.Hi = std::min(Hi, Array.Size);
  return Array;
}

PointsTo PointsTo::operator+(const StridedInterval &Step) const {
  PointsTo Sum = {Object, At, Element, Is};
  if (!Object->hasOffsets())
    return Sum;
  Sum.At = At + Step;
  Sum.Array = boundsAfter(*this, Step);
  // In `table + year - 1900`, the pointer was outside its array and returns.
  if (Array.Proven && Array.Lo != Array.Hi && Step.isExact() && At.Stride &&
      Step.Anchor % At.Stride == 0 &&
      std::abs(Step.Anchor) >= Array.ElementSize) {
    Sum.At = Sum.At.join(At);
    Sum.Array = join(Sum.Array, Array);
  }
  confineToArray(Sum);
  if (!Object->isArray() || Sum.Array)
    return Sum;

  // Split the sum into whole elements and an offset within one.
  auto Size = static_cast<int64_t>(Object->Use.Size);
  assert(Size && "an element of unknown or empty type counts as one byte");
  if (!Step.isExact() && Step.Stride % Size == 0) {
    Sum.At = At + StridedInterval::exactly(Step.Anchor);
    Sum.Element = Anywhere;
  }
  int64_t Elements = divideFloorSigned(Sum.At.Anchor, Size);
  Sum.At = Sum.At + StridedInterval::exactly(-Elements * Size);
  Sum.Element = advance(Sum.Element, Elements);
  if (Sum.At.Lo < 0 || Sum.At.Hi >= Size) {
    Sum.At = {Sum.At.Anchor, std::gcd(Sum.At.Stride, Size), 0, Size - 1};
    Sum.Element = Anywhere;
  }
  return Sum;
}

PointsTo PointsTo::toObjectOf(int64_t Size) const {
  PointsTo Result = *this;
  if (!Array)
    return Result;
  if (Array.Lo + Size > Array.Size ||
      (!Array.Proven && Size > Array.ElementSize))
    Result.Array = {};
  else
    Result.Array.Hi = std::min(Array.Hi, Array.Size - Size);
  confineToArray(Result);
  return Result;
}

PointsTo PointsTo::inArray(int64_t Size, int64_t ElementSize) const {
  // Code may index from one row of a matrix into the next.
  if (!Object->hasOffsets() || (Array.Proven && Size == Array.ElementSize)) {
    PointsTo Row = *this;
    Row.Array.ElementSize = Array ? ElementSize : 0;
    return Row;
  }
  PointsTo Result = toObjectOf(Size);
  Result.Array = {};
  // Offsets in the elements of a container wrap around, and a bound cannot.
  if (!Object->isArray() || Result.At.Hi + Size <= int64_t(Object->Use.Size))
    Result.Array = {Result.At, Size, ElementSize, 0, 0, /*Proven=*/true};
  return Result;
}

/// Where an access of \p Size bytes may be if it stays in \p Array: the offsets
/// of its first byte, and the number of bytes from there.
static std::pair<StridedInterval, int64_t> extentIn(const ArrayBounds &Array,
                                                    int64_t Size) {
  int64_t End = std::min(Array.Hi + Size, Array.Size);
  if (Size < StridedInterval::Unbounded)
    End = std::max(End, Array.Lo + Size);
  return {Array.Start + StridedInterval::exactly(Array.Lo), End - Array.Lo};
}

format::Interval PointsTo::bytes(int64_t Size) const {
  format::Interval Bytes = At.bytes(Size);
  if (Array.Proven) {
    auto [First, Count] = extentIn(Array, Size);
    Bytes.End = std::min(Bytes.End, First.bytes(Count).End);
  }
  return Bytes;
}

static bool overlapsInArray(const ArrayBounds &Array, int64_t Size,
                            const StridedInterval &Other, int64_t OtherSize) {
  auto [First, Count] = extentIn(Array, Size);
  return First.mayOverlap(Count, Other, OtherSize);
}

bool PointsTo::mayOverlap(int64_t Size, const StridedInterval &Other,
                          int64_t OtherSize) const {
  return At.mayOverlap(Size, Other, OtherSize) &&
         (!Array.Proven || overlapsInArray(Array, Size, Other, OtherSize));
}

bool PointsTo::straysTo(int64_t Size, const StridedInterval &Other,
                        int64_t OtherSize) const {
  return Array && !At.isExact() && Size <= Array.Size &&
         !overlapsInArray(Array, Size, Other, OtherSize);
}

/// Sets each bound of \p New that has moved since \p Old to infinity.
static bool widen(const StridedInterval &Old, StridedInterval &New) {
  if (New.Lo < Old.Lo)
    New.Lo = -StridedInterval::Unbounded;
  if (New.Hi > Old.Hi)
    New.Hi = StridedInterval::Unbounded;
  return New.Lo < Old.Lo || New.Hi > Old.Hi;
}

bool PointsToSet::add(const PointsTo &T, Widening Widens) {
  assert(T.Object && T.Element && "an entry must point somewhere");
  auto *Known = find_if(*this, [&](auto &K) { return K.Object == T.Object; });
  if (Known == end()) {
    emplace_back(T).JoinCount = 0;
    return true;
  }
  PointsTo Joined = {T.Object,
                     Known->At.join(T.At),
                     uint8_t(Known->Element | T.Element),
                     std::max(Known->Is, T.Is),
                     /*JoinCount=*/0,
                     join(Known->Array, T.Array)};
  // A pointer at the end of its array may be at the start of the next element.
  if (!Joined.Array && T.Object->isArray())
    Joined = Joined + StridedInterval();
  Joined.JoinCount = Known->JoinCount;
  if (Joined.At == Known->At && Joined.Element == Known->Element &&
      Joined.Is == Known->Is &&
      Joined.Array.members() == Known->Array.members())
    return false;

  if (Widens == Widening::On && Joined.JoinCount < WideningThreshold) {
    ++Joined.JoinCount;
  } else if (Widens == Widening::On) {
    ArrayBounds &Array = Joined.Array;
    if (Array) {
      Array.Lo = Array.Lo < Known->Array.Lo ? 0 : Array.Lo;
      Array.Hi = Array.Hi > Known->Array.Hi ? Array.Size : Array.Hi;
    }
    // Offsets within an element are bounded by its size.
    if (Array && !T.Object->isArray())
      widen(Known->Array.Start, Array.Start);
    if (Array || !T.Object->isArray())
      T.Object->Widened |= widen(Known->At, Joined.At);
    StridedInterval Least = Known->At.join(T.At);
    confineToArray(Joined);
    Joined.At = Least.join(Joined.At);
  }
  *Known = Joined;
  return true;
}

bool PointsToSet::add(const PointsToSet &Others, Widening Widens) {
  bool Grew = false;
  for (const PointsTo &T : Others)
    Grew |= add(T, Widens);
  return Grew;
}

PointsToSet PointsToSet::atMost(PointsTo::Likelihood Most) const {
  PointsToSet Result = *this;
  for (PointsTo &T : Result)
    T.Is = std::min(T.Is, Most);
  return Result;
}

PointsToSet PointsToSet::asAddresses() const {
  PointsToSet Result = *this;
  for (PointsTo &T : Result)
    T.Is = PointsTo::Address;
  return Result;
}

PointsToSet PointsToSet::operator+(const StridedInterval &Step) const {
  PointsToSet Sum;
  for (const PointsTo &T : *this)
    Sum.push_back(T + Step);
  return Sum;
}
