//===- Arithmetic.cpp - The instructions that libdevice is made of --------===//
//
// libdevice runs as it is. Its intrinsics are named
// operation.rounding.ftz.type, and one host function serves them all. An
// approximate one gives the exact answer here, so last bits can differ from a
// GPU's.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Retarget.h"

#include "runtime/sim/ptx/Expand.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

#include <cfenv>
#include <cmath>

using namespace ferry::sim;
using namespace llvm;

namespace {

enum : unsigned { Single = 1, FlushToZero = 2, Signed = 4 };

struct FloatRow {
  StringLiteral Name;
  double (*Wide)(double, double, double);
  float (*Narrow)(float, float, float);
};

#define FERRY_ROW(Name, Result)                                                \
  {Name,                                                                       \
   []([[maybe_unused]] double A, [[maybe_unused]] double B,                    \
      [[maybe_unused]] double C) -> double { return Result; },                 \
   []([[maybe_unused]] float A, [[maybe_unused]] float B,                      \
      [[maybe_unused]] float C) -> float { return Result; }}

const FloatRow FloatRows[] = {
    FERRY_ROW("add", A + B),
    FERRY_ROW("sub", A - B),
    FERRY_ROW("mul", A *B),
    FERRY_ROW("div", A / B),
    FERRY_ROW("fma", std::fma(A, B, C)),
    FERRY_ROW("rcp", 1 / A),
    FERRY_ROW("sqrt", std::sqrt(A)),
    FERRY_ROW("rsqrt", 1 / std::sqrt(A)),
    FERRY_ROW("ex2", std::exp2(A)),
    FERRY_ROW("lg2", std::log2(A)),
    FERRY_ROW("sin", std::sin(A)),
    FERRY_ROW("cos", std::cos(A)),
    FERRY_ROW("fabs", std::fabs(A)),
    FERRY_ROW("fmin", std::fmin(A, B)),
    FERRY_ROW("fmax", std::fmax(A, B)),
    FERRY_ROW("floor", std::floor(A)),
    FERRY_ROW("ceil", std::ceil(A)),
    FERRY_ROW("trunc", std::trunc(A)),
    FERRY_ROW("round", std::nearbyint(A)),
    FERRY_ROW("saturate", A > 0 ? (A < 1 ? A : 1) : 0),
    FERRY_ROW("d2f", A),
};

/// Sets the host's rounding mode for as long as it lives.
struct RoundingAs {
  explicit RoundingAs(int Mode) : Changed(Mode != FE_TONEAREST) {
    if (Changed)
      std::fesetround(Mode);
  }
  ~RoundingAs() {
    if (Changed)
      std::fesetround(FE_TONEAREST);
  }
  bool Changed;
};

struct Modifiers {
  int Rounding = FE_TONEAREST;
  unsigned Flags = 0;
};

std::optional<Modifiers> parseModifiers(StringRef Text) {
  Modifiers Found;
  for (StringRef Word : split(Text, '.')) {
    if (Word == "ftz")
      Found.Flags |= FlushToZero;
    else if (is_contained({"rz", "rm", "rp"}, Word))
      Found.Rounding = Word == "rz"   ? FE_TOWARDZERO
                       : Word == "rm" ? FE_DOWNWARD
                                      : FE_UPWARD;
    else if (!is_contained({"rn", "approx", "full", "f", "d", "f32", "f64"},
                           Word))
      return std::nullopt;
  }
  return Found;
}

Value *emitFloat(IRBuilderBase &Builder, StringRef Operation, Modifiers How,
                 CallInst &Call, Type *Result) {
  const FloatRow *Row = find_if(
      FloatRows, [&](const FloatRow &R) { return R.Name == Operation; });
  if (Row == std::end(FloatRows) ||
      !(Result->isFloatTy() || Result->isDoubleTy()))
    return nullptr;
  SmallVector<Value *> Arguments = {
      Builder.getInt32(Row - FloatRows), Builder.getInt32(How.Rounding),
      Builder.getInt32(How.Flags | (Result->isFloatTy() ? Single : 0U))};
  for (Value *Operand : Call.args())
    Arguments.push_back(Builder.CreateFPExt(Operand, Builder.getDoubleTy()));
  Arguments.resize(6, ConstantFP::getZero(Builder.getDoubleTy()));
  return Builder.CreateFPTrunc(
      callSimulator(Builder, "float", Builder.getDoubleTy(), Arguments),
      Result);
}

Value *emitConversion(IRBuilderBase &Builder, StringRef Name, Modifiers How,
                      CallInst &Call) {
  auto [From, To] = Name.split('2');
  Type *Result = Call.getType();
  Value *Operand = Call.getArgOperand(0);
  auto IsInteger = [](StringRef T) {
    return is_contained({"i", "ui", "ll", "ull"}, T);
  };
  if (IsInteger(To)) {
    Value *Whole = emitFloat(Builder, "round", How, Call, Operand->getType());
    return Builder.CreateIntrinsic(
        Result, To[0] == 'u' ? Intrinsic::fptoui_sat : Intrinsic::fptosi_sat,
        Whole);
  }
  if (!IsInteger(From) || !Result->isFloatingPointTy())
    return nullptr;
  bool IsSigned = From[0] != 'u';
  return Builder.CreateFPTrunc(
      callSimulator(
          Builder, "integer", Builder.getDoubleTy(),
          {Builder.getInt32(How.Rounding),
           Builder.getInt32((IsSigned ? Signed : 0U) |
                            (Result->isFloatTy() ? Single : 0U)),
           Builder.CreateIntCast(Operand, Builder.getInt64Ty(), IsSigned)}),
      Result);
}

/// \p Low and \p High as one integer of twice their width.
Value *joinHalves(IRBuilderBase &Builder, Value *Low, Value *High) {
  unsigned Width = Low->getType()->getIntegerBitWidth();
  Type *Wide = Builder.getIntNTy(2 * Width);
  return Builder.CreateOr(
      Builder.CreateZExt(Low, Wide),
      Builder.CreateShl(Builder.CreateZExt(High, Wide), Width));
}

Value *half(IRBuilderBase &Builder, Value *Wide, bool High) {
  unsigned Width = Wide->getType()->getIntegerBitWidth() / 2;
  return Builder.CreateTrunc(Builder.CreateLShr(Wide, High ? Width : 0),
                             Builder.getIntNTy(Width));
}

Value *widen(IRBuilderBase &Builder, Value *V, bool IsSigned = false) {
  return Builder.CreateIntCast(
      V, Builder.getIntNTy(2 * V->getType()->getIntegerBitWidth()), IsSigned);
}

Value *emitPermute(IRBuilderBase &Builder, CallInst &Call) {
  Value *Bytes = Builder.CreateBitCast(
      joinHalves(Builder, Call.getArgOperand(0), Call.getArgOperand(1)),
      FixedVectorType::get(Builder.getInt8Ty(), 8));
  Value *Result = Builder.getInt32(0);
  for (unsigned I = 0; I < 4; ++I) {
    Value *Nibble = Builder.CreateLShr(Call.getArgOperand(2), uint64_t(4) * I);
    Value *Byte =
        Builder.CreateExtractElement(Bytes, Builder.CreateAnd(Nibble, 7));
    Byte =
        Builder.CreateSelect(Builder.CreateIsNull(Builder.CreateAnd(Nibble, 8)),
                             Byte, Builder.CreateAShr(Byte, 7));
    Result = Builder.CreateOr(
        Result, Builder.CreateShl(Builder.CreateZExt(Byte, Result->getType()),
                                  uint64_t(8) * I));
  }
  return Result;
}

} // namespace

static double computeFloat(unsigned Operation, int Rounding, unsigned Flags,
                           double A, double B, double C) {
  auto Flush = [&](auto X) {
    return Flags & FlushToZero && std::fpclassify(X) == FP_SUBNORMAL ? X * 0
                                                                     : X;
  };
  RoundingAs Mode(Rounding);
  // Volatile, so that nothing is computed under the wrong rounding.
  volatile double X = A, Y = B, Z = C;
  const FloatRow &Row = FloatRows[Operation];
  volatile double Result =
      Flags & Single
          ? Flush(Row.Narrow(Flush(float(X)), Flush(float(Y)), Flush(float(Z))))
          : Flush(Row.Wide(Flush(X), Flush(Y), Flush(Z)));
  return Result;
}

static double convertInteger(int Rounding, unsigned Flags, uint64_t Value) {
  RoundingAs Mode(Rounding);
  volatile long double Exact = Flags & Signed
                                   ? static_cast<long double>(int64_t(Value))
                                   : static_cast<long double>(Value);
  volatile double Result = Flags & Single ? float(Exact) : double(Exact);
  return Result;
}

static Value *lowerArithmetic(IRBuilderBase &Builder, StringRef Name,
                              CallInst &Call) {
  auto Operand = [&](unsigned Index) { return Call.getArgOperand(Index); };
  auto [Operation, Rest] = Name.split('.');
  bool IsSigned = !Rest.starts_with("u");
  if (Name == "d2i.lo" || Name == "d2i.hi")
    return half(Builder,
                Builder.CreateBitCast(Operand(0), Builder.getInt64Ty()),
                Rest == "hi");
  if (Name == "lohi.i2d")
    return Builder.CreateBitCast(joinHalves(Builder, Operand(0), Operand(1)),
                                 Call.getType());
  if (Name == "prmt")
    return emitPermute(Builder, Call);
  if (Operation == "mulhi")
    return half(Builder,
                Builder.CreateMul(widen(Builder, Operand(0), IsSigned),
                                  widen(Builder, Operand(1), IsSigned)),
                /*High=*/true);
  if (Operation == "sad") {
    Value *Less =
        Builder.CreateICmp(IsSigned ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT,
                           Operand(0), Operand(1));
    Value *Difference = Builder.CreateSub(Operand(0), Operand(1));
    return Builder.CreateAdd(
        Operand(2),
        Builder.CreateSelect(Less, Builder.CreateNeg(Difference), Difference));
  }
  std::optional<Modifiers> How = parseModifiers(Rest);
  if (!How || !Call.arg_size())
    return nullptr;
  if (Value *Result = emitFloat(Builder, Operation, *How, Call, Call.getType()))
    return Result;
  return emitConversion(Builder, Operation, *How, Call);
}

static Value *lowerAssembly(IRBuilderBase &Builder, StringRef Text,
                            CallInst &Call) {
  auto Operand = [&](unsigned Index) { return Call.getArgOperand(Index); };
  auto Pair = [&](Value *Wide) {
    return Builder.CreateInsertValue(
        Builder.CreateInsertValue(PoisonValue::get(Call.getType()),
                                  half(Builder, Wide, false), 0),
        half(Builder, Wide, true), 1);
  };
  auto Product = [&] {
    return Builder.CreateMul(widen(Builder, Operand(0)),
                             widen(Builder, Operand(1)));
  };
  auto Joined = [&](unsigned Index) {
    return joinHalves(Builder, Operand(Index), Operand(Index + 1));
  };

  if (Text.trim().empty() && Call.getType()->isVoidTy())
    return Builder.getTrue();
  if (Text == "mov.u64 $0, $1;")
    return Operand(0);
  if (Text == "bfind.shiftamt.u32 $0, $1;")
    return Builder.CreateSelect(
        Builder.CreateIsNull(Operand(0)), Builder.getInt32(~0U),
        Builder.CreateBinaryIntrinsic(Intrinsic::ctlz, Operand(0),
                                      Builder.getFalse()));
  static const Regex OneInstruction(
      R"(^(rcp|rsqrt|sub)\.([a-z0-9.]+) \$0, ?\$1(, \$2)?;$)");
  if (SmallVector<StringRef> Parts; OneInstruction.match(Text, &Parts))
    if (std::optional<Modifiers> How = parseModifiers(Parts[2]))
      return emitFloat(Builder, Parts[1], *How, Call, Call.getType());

  // The longer passages in libdevice are known by the hash of their text.
  switch (xxh3_64bits(Text)) {
  case 0x23f61fefda5b4dc3:
    return Builder.CreateSelect(Builder.CreateFCmpUEQ(Operand(0), Operand(1)),
                                Operand(2), Operand(3));
  case 0x1152bf93aa17ef4a:
    return Pair(Builder.CreateAdd(Joined(0), Joined(2)));
  case 0xe85a9aca786568de:
    return Pair(Builder.CreateSub(Joined(0), Joined(2)));
  case 0x3d9180b59f1bd025:
    return Pair(Product());
  case 0x13637d3dd46c4f42:
  case 0xc93462c6e8a24851:
    return Pair(Builder.CreateAdd(Product(), widen(Builder, Operand(2))));
  default:
    return nullptr;
  }
}

void ptx::expand(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call)
      continue;
    IRBuilder<> Builder(Call);
    StringRef Name = Call->getCalledOperand()->getName();
    Value *Result = nullptr;
    if (const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand())) {
      Result = lowerAssembly(Builder, Assembly->getAsmString(), *Call);
      if (!Result)
        callSimulator(
            Builder, "refuse", Builder.getVoidTy(),
            Builder.CreateGlobalString(
                ("the inline PTX '" + Assembly->getAsmString() + "'").str()));
    } else if (!Name.consume_front("llvm.nvvm.") ||
               !(Result = lowerArithmetic(Builder, Name, *Call))) {
      continue;
    }
    if (!Call->getType()->isVoidTy())
      Call->replaceAllUsesWith(Result ? Result
                                      : PoisonValue::get(Call->getType()));
    Call->eraseFromParent();
  }
}

ArrayRef<std::pair<const char *, void *>> ptx::hostFunctions() {
  static const std::pair<const char *, void *> Table[] = {
      {"float", reinterpret_cast<void *>(&computeFloat)},
      {"integer", reinterpret_cast<void *>(&convertInteger)}};
  return Table;
}
