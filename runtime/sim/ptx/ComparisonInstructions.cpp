//===- ComparisonInstructions.cpp - set, setp and testp -------------------===//

#include "runtime/sim/ptx/Forms.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace ferry::sim;
using namespace ferry::sim::ptx;
using namespace llvm;

bool ptx::holds(const Form &F, Relation Found) {
  static constexpr std::pair<StringLiteral, unsigned> Comparisons[] = {
      {"eq", Equal},
      {"ne", Less | Greater},
      {"lt", Less},
      {"le", Less | Equal},
      {"gt", Greater},
      {"ge", Greater | Equal},
      {"lo", Less},
      {"ls", Less | Equal},
      {"hi", Greater},
      {"hs", Greater | Equal},
      {"equ", Unordered | Equal},
      {"neu", Unordered | Less | Greater},
      {"ltu", Unordered | Less},
      {"leu", Unordered | Less | Equal},
      {"gtu", Unordered | Greater},
      {"geu", Unordered | Greater | Equal},
      {"num", Less | Equal | Greater},
      {"nan", Unordered}};
  for (auto [Name, TrueFor] : Comparisons)
    if (F.has(Name))
      return TrueFor & Found;
  llvm_unreachable("each row that compares has a comparison");
}

template <class T> static Relation relate(T A, T B) {
  return A < B ? Less : A == B ? Equal : A > B ? Greater : Unordered;
}

static bool compare(const Form &F, Inputs X, unsigned Lane) {
  const DataType &T = *F.Types.back();
  return holds(F, T.Format ? relate(F.real(T, X.A, Lane), F.real(T, X.B, Lane))
                  : T.isSigned() ? relate<int64_t>(T.lane(X.A), T.lane(X.B))
                                 : relate(X.A, X.B));
}

static bool combine(const Form &F, bool Result, bool Other) {
  return F.has("and")   ? Result && Other
         : F.has("or")  ? Result || Other
         : F.has("xor") ? Result != Other
                        : Result;
}

/// The second result is for the upper lane, or else for the opposite.
static uint64_t setPredicates(const Form &F, Inputs X) {
  bool First = compare(F, X, 0);
  bool Second = F.type().Lanes == 2 ? compare(F, X, 1) : !First;
  return combine(F, First, X.C) | combine(F, Second, X.C) << 1;
}

static uint64_t setValue(const Form &F, Inputs X) {
  const DataType &To = F.type();
  unsigned Lanes = F.type(1).Lanes, Width = To.bits() / Lanes;
  uint64_t True = To.Format ? To.Format->encode(1) : maxUIntN(Width),
           Result = 0;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    if (combine(F, compare(F, X, Lane), X.C))
      Result |= True << Lane * Width;
  return Result;
}

static uint64_t testClass(const Form &F, Inputs X) {
  double Value = F.real(F.type(), X.A);
  bool Subnormal = F.type().Format->flush(X.A) != X.A;
  return F.has("finite")       ? std::isfinite(Value)
         : F.has("infinite")   ? std::isinf(Value)
         : F.has("number")     ? !std::isnan(Value)
         : F.has("notanumber") ? std::isnan(Value)
         : F.has("normal")     ? std::isfinite(Value) && !Subnormal
                               : Subnormal;
}

ArrayRef<Row> ptx::comparisonRows() {
  static constexpr Row Rows[] = {
      {"setp eq|ne <bits>", "pp=tt", setPredicates},
      {"setp <order> <int>", "pp=tt", setPredicates},
      {"setp lo|ls|hi|hs u16|u32|u64", "pp=tt", setPredicates},
      {"setp eq|ne <logic> <bits>", "pp=ttp", setPredicates},
      {"setp <order> <logic> <int>", "pp=ttp", setPredicates},
      {"setp <float-order> [ftz] f32|f16x2", "pp=tt", setPredicates},
      {"setp <float-order> f64|bf16x2", "pp=tt", setPredicates},
      {"setp <float-order> <logic> f32|f64", "pp=ttp", setPredicates},
      {"setp <float-order> [ftz] f16", "p=tt", setPredicates},
      {"setp <float-order> bf16", "p=tt", setPredicates},
      {"set <order> u32|s32|f32 <int>", "t=uu", setValue},
      {"set <float-order> u32|s32|f32 f32|f64", "t=uu", setValue},
      {"set <float-order> ftz u32|s32|f32 f32", "t=uu", setValue},
      {"set <float-order> f16|u16|u32 f16", "t=uu", setValue},
      {"set <float-order> f16x2|u32 f16x2", "t=uu", setValue},
      {"set <float-order> bf16|u16|u32 bf16", "t=uu", setValue},
      {"set <float-order> bf16x2|u32 bf16x2", "t=uu", setValue},
      {"testp finite|infinite|number|notanumber|normal|subnormal f32|f64",
       "p=t", testClass},
  };
  return Rows;
}
