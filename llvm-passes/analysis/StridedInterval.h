//===- StridedInterval.h - A set of byte offsets ----------------*- C++ -*-===//
//
// A plain interval cannot tell `a[i].x` from `a[i].y`, so a kernel that reads
// one member of each element would seem to load the pointers in all the others.
// A stride keeps them apart. For `struct { float x; int *y; } a[4]`:
//
//   &a[i].x   Anchor 0, Stride 16, Lo 0, Hi 48   {0, 16, 32, 48}
//   &a[i].y   Anchor 8, Stride 16, Lo 8, Hi 56   {8, 24, 40, 56}
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_ANALYSIS_STRIDEDINTERVAL_H
#define FERRY_PASSES_ANALYSIS_STRIDEDINTERVAL_H

#include "runtime/format/Manifest.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>

namespace ferry {

/// The offsets between Lo and Hi that differ from Anchor by a multiple of
/// Stride. A Stride of 0 means Anchor alone.
struct StridedInterval {
  /// Infinity. It is small enough that a sum of two bounds cannot overflow.
  static constexpr int64_t Unbounded = int64_t(1) << 60;

  int64_t Anchor = 0;
  int64_t Stride = 0;
  int64_t Lo = 0;
  int64_t Hi = 0;

  static int64_t saturate(int64_t X) {
    return std::clamp(X, -Unbounded, Unbounded);
  }

  static StridedInterval exactly(int64_t X) {
    X = saturate(X);
    return {X, 0, X, X};
  }
  static StridedInterval multiplesOf(int64_t Stride) {
    return Stride ? StridedInterval{0, std::abs(Stride), -Unbounded, Unbounded}
                  : StridedInterval{};
  }
  /// 0, Stride, and so on: \p Count of them.
  static StridedInterval steps(int64_t Stride, uint64_t Count) {
    if (Count <= 1 || Stride <= 0)
      return {};
    bool Huge = Count > static_cast<uint64_t>(Unbounded / Stride);
    return {0, Stride, 0, Huge ? Unbounded : Stride * int64_t(Count - 1)};
  }

  bool isExact() const { return Stride == 0; }
  bool isBounded() const { return Lo > -Unbounded && Hi < Unbounded; }

  bool operator==(const StridedInterval &O) const {
    return Anchor == O.Anchor && Stride == O.Stride && Lo == O.Lo && Hi == O.Hi;
  }
  StridedInterval operator+(const StridedInterval &O) const {
    return {saturate(Anchor + O.Anchor), std::gcd(Stride, O.Stride),
            Lo == -Unbounded || O.Lo == -Unbounded ? -Unbounded
                                                   : saturate(Lo + O.Lo),
            Hi == Unbounded || O.Hi == Unbounded ? Unbounded
                                                 : saturate(Hi + O.Hi)};
  }
  StridedInterval operator-() const { return {-Anchor, Stride, -Hi, -Lo}; }

  /// The smallest strided interval that holds both.
  StridedInterval join(const StridedInterval &O) const {
    return {Anchor, std::gcd(std::gcd(Stride, O.Stride), Anchor - O.Anchor),
            std::min(Lo, O.Lo), std::max(Hi, O.Hi)};
  }

  /// The offsets that are also between \p Least and \p Most, if there are any.
  std::optional<StridedInterval> within(int64_t Least, int64_t Most) const {
    int64_t First = std::max(Lo, Least), Last = std::min(Hi, Most);
    if (Stride && First > -Unbounded)
      First += ((Anchor - First) % Stride + Stride) % Stride;
    if (Stride && Last < Unbounded)
      Last -= ((Last - Anchor) % Stride + Stride) % Stride;
    if (First > Last)
      return std::nullopt;
    if (First == Last)
      return exactly(First);
    return StridedInterval{std::clamp(Anchor, First, Last), Stride, First,
                           Last};
  }

  /// Whether an access of \p Size bytes here may share a byte with one of
  /// \p OtherSize bytes at \p O.
  bool mayOverlap(int64_t Size, const StridedInterval &O,
                  int64_t OtherSize) const {
    if (!bytes(Size).overlaps(O.bytes(OtherSize)))
      return false;
    int64_t Period = std::gcd(Stride, O.Stride);
    if (!Period)
      return true;
    int64_t Ahead = ((O.Anchor - Anchor) % Period + Period) % Period;
    return Ahead < Size || Period - Ahead < OtherSize;
  }

  /// All the bytes that an access of \p Size bytes may touch.
  format::Interval bytes(int64_t Size) const {
    return {Lo, saturate(Hi + Size)};
  }
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_STRIDEDINTERVAL_H
