//===- PointsTo.cpp - Points-to sets --------------------------------------===//

#include "llvm-passes/analysis/PointsTo.h"

#include "llvm-passes/analysis/MemoryObject.h"

using namespace ferry;
using namespace llvm;

/// After this many joins, a bound that moves again is widened to infinity.
static constexpr unsigned WideningThreshold = 3;

/// The elements that are reached from \p From by going \p Elements further.
static uint8_t advance(uint8_t From, int64_t Elements) {
  if (!Elements)
    return From;
  uint8_t Ahead = Elements > 0 ? PointsTo::After : PointsTo::Before;
  return From & ~(Ahead | PointsTo::Same) ? uint8_t(PointsTo::Anywhere) : Ahead;
}

PointsTo PointsTo::operator+(const StridedInterval &Step) const {
  PointsTo Sum = {Object, At, Element};
  if (Object->Kind == MemoryObject::Unknown)
    return Sum;
  if (!Object->isArray()) {
    Sum.At = At + Step;
    return Sum;
  }

  // Split the sum into whole elements and an offset within one.
  auto Size = static_cast<int64_t>(Object->Use.Size);
  assert(Size && "an element of unknown or empty type counts as one byte");
  if (!Step.isExact() && Step.Stride % Size == 0) {
    Sum.At = At + StridedInterval::exactly(Step.Anchor);
    Sum.Element = Anywhere;
  } else {
    Sum.At = At + Step;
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

bool PointsToSet::add(const PointsTo &T) {
  assert(T.Object && T.Element && "an entry must point somewhere");
  auto *Known = find_if(*this, [&](auto &K) { return K.Object == T.Object; });
  if (Known == end()) {
    push_back({T.Object, T.At, T.Element});
    return true;
  }
  StridedInterval Joined = Known->At.join(T.At);
  if (Joined == Known->At && !(T.Element & ~Known->Element))
    return false;
  // Offsets within an element are bounded by its size, and need no widening.
  if (!T.Object->isArray() && ++Known->JoinCount > WideningThreshold) {
    if (Joined.Lo < Known->At.Lo)
      Joined.Lo = -StridedInterval::Unbounded;
    if (Joined.Hi > Known->At.Hi)
      Joined.Hi = StridedInterval::Unbounded;
    T.Object->Widened |= Joined.Lo < Known->At.Lo || Joined.Hi > Known->At.Hi;
  }
  Known->At = Joined;
  Known->Element |= T.Element;
  return true;
}

bool PointsToSet::add(const PointsToSet &Others) {
  bool Grew = false;
  for (const PointsTo &T : Others)
    Grew |= add(T);
  return Grew;
}

PointsToSet PointsToSet::operator+(const StridedInterval &Step) const {
  PointsToSet Sum;
  for (const PointsTo &T : *this)
    Sum.push_back(T + Step);
  return Sum;
}
