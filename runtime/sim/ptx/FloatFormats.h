//===- FloatFormats.h - A GPU's floating-point formats ----------*- C++ -*-===//
//
// A double holds each value of each format. APFloat could convert them, but a
// kernel does so for every operation on a half, and would take several times as
// long.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_SIM_PTX_FLOATFORMATS_H
#define FERRY_SIM_PTX_FLOATFORMATS_H

#include <cstdint>

namespace ferry::sim::ptx {

enum class Rounding { Nearest, NearestAway, Zero, Down, Up };

double roundToInteger(double Value, Rounding Mode);

struct FloatFormat {
  int ExponentBits, FractionBits;
  bool HasInfinity = true;

  uint64_t signBit() const {
    return uint64_t(1) << (ExponentBits + FractionBits);
  }
  /// The NaN that a GPU gives in every format but f64.
  uint64_t nan() const { return signBit() - 1; }
  uint64_t quietBit() const { return uint64_t(1) << (FractionBits - 1); }
  /// The bits that follow those of the largest finite value.
  uint64_t overflow() const {
    return signBit() - (uint64_t(1) << (HasInfinity ? FractionBits : 0));
  }
  int bias() const { return (1 << (ExponentBits - 1)) - 1; }
  /// Turns a subnormal value into a zero of the same sign.
  uint64_t flush(uint64_t Bits) const {
    return (Bits & nan()) >> FractionBits ? Bits : Bits & signBit();
  }

  double decode(uint64_t Bits) const;
  /// With \p StayFinite, the largest value takes the place of an infinity.
  uint64_t encode(double Value, Rounding Mode = Rounding::Nearest,
                  bool StayFinite = false) const;
};

inline constexpr FloatFormat F16{5, 10}, BF16{8, 7}, F32{8, 23}, F64{11, 52},
    TF32{8, 10}, E4M3{4, 3, false}, E5M2{5, 2};

} // namespace ferry::sim::ptx

#endif // FERRY_SIM_PTX_FLOATFORMATS_H
