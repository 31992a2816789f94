//===- FloatFormats.cpp - A GPU's floating-point formats ------------------===//

#include "runtime/sim/ptx/FloatFormats.h"

#include "llvm/ADT/bit.h"

#include <algorithm>
#include <cmath>

using namespace ferry::sim;
using namespace ferry::sim::ptx;
using llvm::bit_cast;

static double powerOfTwo(int Exponent) {
  return bit_cast<double>(uint64_t(Exponent + F64.bias()) << F64.FractionBits);
}

double ptx::roundToInteger(double Value, Rounding Mode) {
  switch (Mode) {
  case Rounding::Nearest:
    return std::rint(Value);
  case Rounding::NearestAway:
    return std::round(Value);
  case Rounding::Zero:
    return std::trunc(Value);
  case Rounding::Down:
    return std::floor(Value);
  case Rounding::Up:
    break;
  }
  return std::ceil(Value);
}

double FloatFormat::decode(uint64_t Bits) const {
  if (this == &F64)
    return bit_cast<double>(Bits);
  uint64_t Magnitude = Bits & nan();
  uint64_t Aligned = Magnitude << (F64.FractionBits - FractionBits);
  double Value =
      Magnitude >= overflow()
          ? bit_cast<double>(Aligned | F64.overflow())
          : bit_cast<double>(Aligned) * powerOfTwo(F64.bias() - bias());
  return Bits & signBit() ? -Value : Value;
}

uint64_t FloatFormat::encode(double Value, Rounding Mode,
                             bool StayFinite) const {
  auto Wide = bit_cast<uint64_t>(Value);
  if (this == &F64)
    return std::isnan(Value) ? Wide | quietBit() : Wide;
  if (std::isnan(Value))
    return nan();
  bool Negative = std::signbit(Value);
  uint64_t Magnitude = overflow();
  if (std::isfinite(Value)) {
    // A subnormal value has the exponent of the least normal one.
    int Exponent = std::max(
        int((Wide & F64.nan()) >> F64.FractionBits) - F64.bias(), 1 - bias());
    double Units =
        roundToInteger(Value * powerOfTwo(FractionBits - Exponent), Mode);
    // The leading bit of Units adds one to the exponent, and so does a carry.
    Magnitude = (uint64_t(Exponent + bias() - 1) << FractionBits) +
                uint64_t(std::fabs(Units));
    StayFinite |= Mode == Rounding::Zero ||
                  Mode == (Negative ? Rounding::Up : Rounding::Down);
  }
  return std::min(Magnitude, overflow() - StayFinite) |
         (Negative ? signBit() : 0);
}
