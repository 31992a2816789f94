//===- Constrained.cpp - Constrained floating point -----------------------===//
//
// A GPU has no exception flags and no dynamic rounding mode. So all that is
// left of a constrained operation is its own rounding, and that it is not
// fused:
//
//   call float @llvm.experimental.constrained.fadd.f32(%a, %b, "round.upward")
//   call float @llvm.nvvm.add.rp.f(%a, %b)
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

static StringRef suffixOf(RoundingMode Mode) {
  return Mode == RoundingMode::TowardZero          ? "rz"
         : Mode == RoundingMode::TowardPositive    ? "rp"
         : Mode == RoundingMode::TowardNegative    ? "rm"
         : Mode == RoundingMode::NearestTiesToAway ? ""
                                                   : "rn";
}

/// The intrinsic of NVVM, without its rounding, for an operation that has one.
static std::string roundingIntrinsic(StringRef Name, Type *From, Type *To) {
  auto Letters = [](Type *T, bool Unsigned) -> std::string {
    return T->isFloatTy()       ? "f"
           : T->isDoubleTy()    ? "d"
           : T->isIntegerTy(32) ? (Unsigned ? "ui" : "i")
           : T->isIntegerTy(64) ? (Unsigned ? "ull" : "ll")
                                : "?";
  };
  if (is_contained({"fptrunc", "sitofp", "uitofp"}, Name))
    return Letters(From, Name == "uitofp") + "2" + Letters(To, false) + ".@";
  return StringSwitch<std::string>(Name)
             .Cases({"fadd", "fsub"}, "add")
             .Case("fmul", "mul")
             .Case("fdiv", "div")
             .Cases({"fma", "fmuladd"}, "fma")
             .Case("sqrt", "sqrt")
             .Default("?") +
         ".@." + Letters(To, false);
}

static Value *roundAsAsked(IRBuilderBase &B, StringRef Name, StringRef Rounding,
                           Type *T, SmallVector<Value *> Operands) {
  std::string Symbol =
      "llvm.nvvm." + roundingIntrinsic(Name,
                                       Operands[0]->getType()->getScalarType(),
                                       T->getScalarType());
  Symbol.replace(Symbol.find('@'), 1, Rounding);
  const Intrinsic::ID ID = Intrinsic::lookupIntrinsicID(Symbol);
  if (!ID)
    return nullptr;
  if (Name == "fsub")
    Operands[1] = B.CreateFNeg(Operands[1]);
  auto *Vector = dyn_cast<FixedVectorType>(T);
  if (!Vector)
    return B.CreateIntrinsic(ID, Operands);
  Value *Whole = PoisonValue::get(T);
  for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
    SmallVector<Value *> Elements;
    for (Value *Each : Operands)
      Elements.push_back(B.CreateExtractElement(Each, Lane));
    Whole = B.CreateInsertElement(Whole, B.CreateIntrinsic(ID, Elements), Lane);
  }
  return Whole;
}

static Value *lowerCall(Lowering &L, IRBuilderBase &B,
                        ConstrainedFPIntrinsic &I) {
  const StringRef
      Name = Intrinsic::getBaseName(I.getIntrinsicID()).rsplit('.').second,
      Rounding = suffixOf(I.getRoundingMode().value_or(RoundingMode::Dynamic));
  SmallVector<Value *> Operands(I.arg_begin(),
                                I.arg_begin() + I.getNonMetadataArgCount());
  if (auto *Compare = dyn_cast<ConstrainedFPCmpIntrinsic>(&I))
    return B.CreateFCmp(Compare->getPredicate(), Operands[0], Operands[1]);
  if (Name.ends_with("itofp") &&
      Operands[0]->getType()->getScalarSizeInBits() < 32)
    Operands[0] = B.CreateIntCast(
        Operands[0], Operands[0]->getType()->getWithNewBitWidth(32),
        Name == "sitofp");
  if (Rounding != "rn" && (Name.ends_with("rint") || Name == "nearbyint")) {
    Value *Whole = B.CreateUnaryIntrinsic(Rounding == "rz"   ? Intrinsic::trunc
                                          : Rounding == "rp" ? Intrinsic::ceil
                                          : Rounding == "rm" ? Intrinsic::floor
                                                             : Intrinsic::round,
                                          Operands[0]);
    return Name.starts_with("l") ? B.CreateFPToSI(Whole, I.getType()) : Whole;
  }
  if (Value *Rounded = roundAsAsked(B, Name, Rounding, I.getType(), Operands))
    return Rounded;
  if (Rounding != "rn") {
    L.refuse(I, "only the basic arithmetic and conversions of float and double "
                "can be rounded up, down or toward zero");
    return nullptr;
  }
  for (unsigned Opcode = 1; Opcode < Instruction::OtherOpsEnd; ++Opcode) {
    if (Name != Instruction::getOpcodeName(Opcode))
      continue;
    return Instruction::isCast(Opcode)
               ? B.CreateCast(Instruction::CastOps(Opcode), Operands[0],
                              I.getType())
               : B.CreateNAryOp(Opcode, Operands);
  }
  return B.CreateIntrinsic(
      I.getType(),
      Intrinsic::lookupIntrinsicID(("llvm." + Name + ".f32").str()), Operands);
}

void nvvm::lowerConstrained(Lowering &L) {
  L.rewrite([&](IRBuilderBase &B, Instruction &I) {
    auto *Call = dyn_cast<ConstrainedFPIntrinsic>(&I);
    return Call ? lowerCall(L, B, *Call) : nullptr;
  });
}
