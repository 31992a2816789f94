//===- FloatInstructions.cpp - Floating-point arithmetic ------------------===//
//
// Each operation is done on doubles, and its result is rounded to the type. A
// double is wide enough for the two roundings to give what one would, except in
// a fused multiply-add and in the conversion of a 64-bit integer.
//
// An approximate instruction gives the nearest value here, so its last bits can
// differ from a GPU's. So can the sign and the payload of an f64 NaN.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/ptx/Forms.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

#include <cfenv>
#include <cmath>

using namespace ferry::sim;
using namespace ferry::sim::ptx;
using namespace llvm;

namespace {

/// The values of one lane of the inputs.
struct Reals {
  double A, B, C;
};
using Operation = double(const Form &, Reals);

/// Runs \p Compute under the host's rounding mode for \p Mode.
template <class Body> double roundedAs(Rounding Mode, Body Compute) {
  if (Mode == Rounding::Nearest)
    return Compute();
  std::fesetround(Mode == Rounding::Zero   ? FE_TOWARDZERO
                  : Mode == Rounding::Down ? FE_DOWNWARD
                                           : FE_UPWARD);
  // The compiler does not move a call through this pointer past the others.
  double (*volatile Call)(Body &) = [](Body &B) -> double { return B(); };
  double Result = Call(Compute);
  std::fesetround(FE_TONEAREST);
  return Result;
}

/// Of the two doubles around Rounded + Error, the one whose last bit is set. It
/// rounds to a narrower format as the exact value would.
double roundToOdd(double Rounded, double Error) {
  if (!std::isfinite(Rounded) || Error == 0 || bit_cast<uint64_t>(Rounded) & 1)
    return Rounded;
  return std::nextafter(Rounded, Error > 0 ? INFINITY : -INFINITY);
}

/// Applies the modifiers to one lane of the result, and encodes it.
uint64_t finish(const Form &F, double Value) {
  const FloatFormat &Format = *F.type().Format;
  if (F.has("sat"))
    Value = Value > 0 ? std::min(Value, 1.0) : 0;
  if (F.has("relu") && Value <= 0)
    Value = 0;
  // A GPU rounds to full precision before it decides whether to flush. Twice
  // the value has that precision in the format.
  if (F.flushes(F.type()) &&
      (Format.encode(2 * Value, F.Mode) & Format.nan()) >> Format.FractionBits <
          2)
    Value = std::copysign(0, Value);
  return Format.encode(Value, F.Mode, F.has("satfinite"));
}

template <Operation Compute> uint64_t perLane(const Form &F, Inputs X) {
  const DataType &T = F.type();
  uint64_t Result = 0;
  for (unsigned Lane = 0; Lane < T.Lanes; ++Lane) {
    Reals R{F.real(T, X.A, Lane), F.real(T, X.B, Lane), F.real(T, X.C, Lane)};
    Result |= finish(F, roundedAs(F.Mode, [&] { return Compute(F, R); }))
              << Lane * T.LaneBits;
  }
  return Result;
}

double basic(const Form &F, Reals X) {
  return F.Opcode == "add"   ? X.A + X.B
         : F.Opcode == "sub" ? X.A - X.B
         : F.Opcode == "mul" ? X.A * X.B
                             : X.A / X.B;
}

double fused(const Form &F, Reals X) {
  if (F.type().Format == &F64 || F.Mode != Rounding::Nearest)
    return std::fma(X.A, X.B, X.C);
  // The product is exact, and Knuth's two-sum gives the error of the sum.
  double Product = X.A * X.B, Sum = Product + X.C, Part = Sum - Product;
  return roundToOdd(Sum, (Product - (Sum - Part)) + (X.C - Part));
}

/// A GPU multiplies by the reciprocal, which it flushes to zero.
double roughQuotient(const Form &, Reals X) {
  return std::fabs(X.B) > 0x1p126 ? X.A * std::copysign(0, X.B) : X.A / X.B;
}

/// A GPU reduces an angle through a float that counts turns, so it loses the
/// digits of a large one.
double reduceAngle(double Radians) {
  double Turns =
      F32.decode(F32.encode(Radians * (numbers::inv_pif / 2), Rounding::Zero));
  return 2 * numbers::pi * std::remainder(Turns, 1);
}

double unary(const Form &F, Reals X) {
  static constexpr std::pair<StringLiteral, double (*)(double)> Functions[] = {
      {"abs", [](double A) { return std::fabs(A); }},
      {"neg", [](double A) { return -A; }},
      {"rcp", [](double A) { return 1 / A; }},
      {"sqrt", [](double A) { return std::sqrt(A); }},
      {"rsqrt", [](double A) { return 1 / std::sqrt(A); }},
      {"ex2", [](double A) { return std::exp2(A); }},
      {"lg2", [](double A) { return std::log2(A); }},
      {"sin", [](double A) { return std::sin(reduceAngle(A)); }},
      {"cos", [](double A) { return std::cos(reduceAngle(A)); }},
      {"tanh", [](double A) { return std::tanh(A); }}};
  for (auto [Name, Function] : Functions)
    if (F.Opcode == Name)
      return Function(X.A);
  llvm_unreachable("each row's opcode is among the functions");
}

/// These read and write only the upper half of a double.
uint64_t upperHalf(const Form &F, Inputs X) {
  constexpr uint64_t Upper = ~uint64_t(0) << 32;
  uint64_t Result = perLane<unary>(F, {X.A & Upper, 0, 0, 0});
  return (std::isnan(F64.decode(Result)) ? F64.nan() : Result) & Upper;
}

double extreme(const Form &F, Reals X) {
  bool Negative = std::signbit(X.A) != std::signbit(X.B);
  if (F.has("abs"))
    X = {std::fabs(X.A), std::fabs(X.B), 0};
  // Here -0 is less than +0.
  bool FirstIsLess = X.A < X.B || (X.A == X.B && std::signbit(X.A));
  double Result = FirstIsLess == (F.Opcode == "min") ? X.A : X.B;
  if (std::isunordered(X.A, X.B))
    Result = F.has("NaN") ? NAN : std::isnan(X.A) ? X.B : X.A;
  return F.has("xorsign") && Negative ? -Result : Result;
}

uint64_t copySign(const Form &F, Inputs X) {
  uint64_t Sign = F.type().Format->signBit();
  return (X.A & Sign) | (X.B & ~Sign);
}

uint64_t fromInteger(const Form &F, Inputs X) {
  uint64_t Bits = F.type(1).lane(X.A);
  long double Exact = Bits;
  if (F.type(1).isSigned())
    Exact = int64_t(Bits);
  if (F.type().Format == &F64)
    return finish(F, roundedAs(F.Mode, [&] { return double(Exact); }));
  return finish(F, roundToOdd(double(Exact), double(Exact - double(Exact))));
}

uint64_t toInteger(const Form &F, Inputs X) {
  unsigned Width = F.type().bits();
  double Value = roundToInteger(F.real(F.type(1), X.A), F.Mode);
  uint64_t TopBit = uint64_t(1) << (Width - 1);
  if (std::isnan(Value))
    return Width == 64 || F.type(1).Format == &F64 ? TopBit : 0;
  auto Half = double(TopBit);
  if (F.type().isSigned())
    return Value >= Half ? TopBit - 1 : int64_t(std::max(Value, -Half));
  return Value >= 2 * Half ? maxUIntN(Width) : uint64_t(std::max(Value, 0.0));
}

uint64_t convert(const Form &F, Inputs X) {
  const DataType &To = F.type(), &From = F.type(1);
  // These are moves, which leave a NaN as it is.
  if (F.Modifiers.empty() && To.Format == &F32 && From.Format != &F16)
    return X.A << (To.LaneBits - From.LaneBits);
  uint64_t Result = 0;
  for (unsigned Lane = 0; Lane < To.Lanes; ++Lane) {
    // Of two inputs, the first is for the upper lane.
    double Value = From.Lanes == To.Lanes ? F.real(From, X.A, Lane)
                                          : F.real(From, Lane ? X.A : X.B);
    Result |= finish(F, F.ToInteger ? roundToInteger(Value, F.Mode) : Value)
              << Lane * To.LaneBits;
  }
  return Result;
}

/// Only from a double does a NaN keep its sign and its first digits.
uint64_t fromDouble(const Form &F, Inputs X) {
  if (!std::isnan(F64.decode(X.A)) || F.has("sat"))
    return convert(F, X);
  const FloatFormat &To = *F.type().Format;
  uint64_t Digits = X.A >> (F64.FractionBits - To.FractionBits) & To.nan();
  return (X.A & F64.signBit() ? To.signBit() : 0) | Digits | To.quietBit();
}

/// A tf32 is in the upper bits of a float. With .rna, a GPU cuts a NaN short,
/// even if that leaves an infinity.
uint64_t toTensorFloat(const Form &F, Inputs X) {
  constexpr int Unused = F32.FractionBits - TF32.FractionBits;
  if (F.has("rna") && std::isnan(F32.decode(X.A)))
    return ((X.A >> Unused) - F.has("satfinite")) << Unused;
  return convert(F, X) << Unused;
}

} // namespace

ArrayRef<Row> ptx::floatRows() {
  static constexpr Row Rows[] = {
      {"add|sub|mul [<round>] [ftz] [sat] f32", "t=tt", perLane<basic>},
      {"add|sub|mul [<round>] f64", "t=tt", perLane<basic>},
      {"add|sub|mul [rn] [ftz] [sat] f16|f16x2", "t=tt", perLane<basic>},
      {"add|sub|mul [rn] bf16|bf16x2", "t=tt", perLane<basic>},
      {"fma|mad <round> [ftz] [sat] f32", "t=ttt", perLane<fused>},
      {"fma|mad <round> f64", "t=ttt", perLane<fused>},
      {"fma rn [ftz] [sat|relu] f16|f16x2", "t=ttt", perLane<fused>},
      {"fma rn [relu] bf16|bf16x2", "t=ttt", perLane<fused>},
      {"div <round>|full [ftz] f32", "t=tt", perLane<basic>},
      {"div approx [ftz] f32", "t=tt", perLane<roughQuotient>},
      {"div <round> f64", "t=tt", perLane<basic>},
      {"rcp|sqrt <round> [ftz] f32", "t=t", perLane<unary>},
      {"rcp|sqrt <round> f64", "t=t", perLane<unary>},
      {"rcp|sqrt|rsqrt|ex2|lg2|sin|cos approx [ftz] f32", "t=t",
       perLane<unary>},
      {"rcp|rsqrt approx ftz f64", "t=t", upperHalf},
      {"rsqrt approx f64", "t=t", perLane<unary>},
      {"ex2 approx f16|f16x2", "t=t", perLane<unary>},
      {"ex2 approx ftz bf16|bf16x2", "t=t", perLane<unary>},
      {"tanh approx f32|f16|f16x2|bf16|bf16x2", "t=t", perLane<unary>},
      {"abs|neg [ftz] f32|f16|f16x2", "t=t", perLane<unary>},
      {"abs|neg f64|bf16|bf16x2", "t=t", perLane<unary>},
      {"min|max [ftz] [NaN] f32|f16|f16x2", "t=tt", perLane<extreme>},
      {"min|max [ftz] [NaN] xorsign abs f32|f16|f16x2", "t=tt",
       perLane<extreme>},
      {"min|max [NaN] bf16|bf16x2", "t=tt", perLane<extreme>},
      {"min|max [NaN] xorsign abs bf16|bf16x2", "t=tt", perLane<extreme>},
      {"min|max f64", "t=tt", perLane<extreme>},
      {"copysign f32|f64", "t=tt", copySign},

      {"cvt <round> f16|bf16|f32|f64 <any-int>", "t=u", fromInteger},
      {"cvt <whole> [sat] <any-int> f16|f32|f64", "t=u", toInteger},
      {"cvt <whole> ftz [sat] <any-int> f32", "t=u", toInteger},
      {"cvt <whole> <any-int> bf16", "t=u", toInteger},
      {"cvt [<whole>] [ftz] [sat] f32 f32", "t=u", convert},
      {"cvt [<whole>] [sat] f64 f64", "t=u", convert},
      {"cvt [<whole>] [sat] f16 f16", "t=u", convert},
      {"cvt <whole> bf16 bf16", "t=u", convert},
      {"cvt [ftz] [sat] f32 f16", "t=u", convert},
      {"cvt [ftz] [sat] f64 f32", "t=u", convert},
      {"cvt f32 bf16", "t=u", convert},
      {"cvt f64 f16|bf16", "t=u", convert},
      {"cvt <round> [ftz] [sat] f32 f64", "t=u", fromDouble},
      {"cvt <round> [ftz] [sat] f16 f32", "t=u", convert},
      {"cvt <round> [ftz] bf16 f32", "t=u", convert},
      {"cvt <round> f16 bf16", "t=u", convert},
      {"cvt <round> bf16 f16", "t=u", convert},
      {"cvt <round> f16|bf16 f64", "t=u", fromDouble},
      {"cvt rn|rz [relu] [satfinite] f16|bf16 f32", "t=u", convert},
      {"cvt rn|rz [relu] [satfinite] f16x2|bf16x2 f32", "t=uu", convert},
      {"cvt rn satfinite [relu] e4m3x2|e5m2x2 f32", "t=uu", convert},
      {"cvt rn satfinite [relu] e4m3x2|e5m2x2 f16x2", "t=u", convert},
      {"cvt rn [relu] f16x2 e4m3x2|e5m2x2", "t=u", convert},
      {"cvt rna [satfinite] tf32 f32", "t=u", toTensorFloat},
      {"cvt rn|rz [relu] tf32 f32", "t=u", toTensorFloat},
  };
  return Rows;
}
