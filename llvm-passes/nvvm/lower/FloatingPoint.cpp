//===- FloatingPoint.cpp - Rounding, fusing and denormals -----------------===//
//
// LLVM says for each instruction whether it may be fused, and for each function
// whether denormals are flushed. libNVVM has one option for each, and ignores
// the IR. So this pass chooses the options, and if it lets libNVVM fuse, it
// gives the operations that must not be fused an explicit rounding:
//
//   %p = fmul float %a, %b
//   %p = call float @legacy.llvm.nvvm.mul.rn.f(float %a, float %b)
//
// Where only some functions flush denormals, NVPTXFallback.cpp writes their
// operations.
//
// It also calls libdevice for the math that libNVVM lacks or gets wrong.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/support/IRUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

namespace {

/// Each has a function of its own name in libdevice.
constexpr Intrinsic::ID InLibdevice[] = {
    Intrinsic::sin,   Intrinsic::cos,  Intrinsic::tan,   Intrinsic::asin,
    Intrinsic::acos,  Intrinsic::atan, Intrinsic::atan2, Intrinsic::sinh,
    Intrinsic::cosh,  Intrinsic::tanh, Intrinsic::exp,   Intrinsic::exp2,
    Intrinsic::exp10, Intrinsic::log,  Intrinsic::log2,  Intrinsic::log10,
    Intrinsic::pow,   Intrinsic::powi, Intrinsic::ldexp, Intrinsic::round,
    Intrinsic::frexp, Intrinsic::modf};

bool isFusible(const Instruction &I) {
  return is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul},
                      I.getOpcode()) &&
         !I.getType()->getScalarType()->is16bitFPTy();
}

bool chooseContraction(const Module &M) {
  bool AnyStrict = false;
  for (const Function &F : M) {
    for (const Instruction &I : instructions(F)) {
      if (isFusible(I) && I.hasAllowContract())
        return true;
      AnyStrict |= isFusible(I);
    }
  }
  return !AnyStrict;
}

bool computesWithFloat(const Instruction &I) {
  return isa<UnaryOperator, BinaryOperator, FCmpInst, FPExtInst, FPTruncInst,
             IntrinsicInst>(I) &&
         I.getNumOperands() &&
         (I.getType()->getScalarType()->isFloatTy() ||
          I.getOperand(0)->getType()->getScalarType()->isFloatTy());
}

bool dependsOnFlushing(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return computesWithFloat(I) ||
         (Call && I.getType()->isFloatTy() && Call->getCalledFunction() &&
          Call->getCalledFunction()->isDeclaration() &&
          isLibdevice(*Call->getCalledFunction()));
}

bool chooseFlushing(Lowering &L) {
  const Function *Flushes = nullptr, *Keeps = nullptr;
  for (const Function &F : L.M) {
    DenormalMode Mode = F.getDenormalMode(APFloat::IEEEsingle());
    if (Mode.Output != DenormalMode::Dynamic &&
        any_of(instructions(F), dependsOnFlushing))
      (Mode.Output == DenormalMode::PreserveSign ? Flushes : Keeps) = &F;
  }
  if ((L.FlushesByFunction = Flushes && Keeps))
    return false;
  const auto *Flag = mdconst::extract_or_null<ConstantInt>(
      L.M.getModuleFlag("nvvm-reflect-ftz"));
  return Flushes || (!Keeps && Flag && !Flag->isZero());
}

Value *negate(IRBuilderBase &B, Value *X) {
  Type *Integer = X->getType()->getWithNewType(
      B.getIntNTy(X->getType()->getScalarSizeInBits()));
  return B.CreateBitCast(
      B.CreateXor(B.CreateBitCast(X, Integer),
                  APInt::getSignMask(Integer->getScalarSizeInBits())),
      X->getType());
}

Value *roundExplicitly(IRBuilderBase &B, Instruction &I, bool Flush) {
  if (I.getType()->isVectorTy())
    return scalarize(B, I);
  Value *Y = I.getOperand(1);
  return callLegacy(B,
                    Twine(I.getOpcode() == Instruction::FMul ? "nvvm.mul.rn."
                                                             : "nvvm.add.rn.") +
                        (I.getType()->isDoubleTy() ? "d"
                         : Flush                   ? "ftz.f"
                                                   : "f"),
                    I.getType(),
                    {I.getOperand(0),
                     I.getOpcode() == Instruction::FSub ? B.CreateFNeg(Y) : Y});
}

/// `half` and `bfloat` go through `float`.
Value *callLibdevice(IRBuilderBase &B, StringRef Name, Type *Result,
                     SmallVector<Value *> Operands) {
  Type *T = Operands[0]->getType(),
       *Wide = T->isDoubleTy() ? T : B.getFloatTy();
  for (Value *&Operand : Operands) {
    if (Operand->getType() == T) {
      Operand = B.CreateFPExt(Operand, Wide);
    } else if (Operand->getType()->getIntegerBitWidth() <= 32) {
      Operand = B.CreateSExt(Operand, B.getInt32Ty());
    } else {
      return nullptr;
    }
  }
  auto Narrow = [&](Value *V, Type *To) {
    return To->isIntegerTy() ? B.CreateSExtOrTrunc(V, To)
                             : B.CreateFPTrunc(V, To);
  };
  AllocaInst *Temporary = nullptr;
  if (Result->isStructTy()) {
    IRBuilderBase::InsertPointGuard Guard(B);
    B.SetInsertPointPastAllocas(B.GetInsertBlock()->getParent());
    Operands.push_back(
        Temporary = B.CreateAlloca(
            Result->getStructElementType(1) == T ? Wide : B.getInt32Ty()));
  }
  Value *First =
      Narrow(callNamed(B, "__nv_" + Name + (T->isDoubleTy() ? "" : "f"), Wide,
                       Operands),
             T);
  if (!Temporary)
    return First;
  return B.CreateInsertValue(
      B.CreateInsertValue(PoisonValue::get(Result), First, 0),
      Narrow(B.CreateLoad(Temporary->getAllocatedType(), Temporary),
             Result->getStructElementType(1)),
      1);
}

Value *lowerMathIntrinsic(IRBuilderBase &B, IntrinsicInst &I, bool MayFuse) {
  SmallVector<Value *> Operands(I.args());
  Intrinsic::ID ID = I.getIntrinsicID();
  Type *T = I.getType();
  auto Unary = [&](Intrinsic::ID Other) {
    return B.CreateUnaryIntrinsic(Other, Operands[0]);
  };
  if (ID == Intrinsic::fmuladd)
    return MayFuse ? B.CreateIntrinsic(Intrinsic::fma, T, Operands)
                   : B.CreateFAdd(B.CreateFMul(Operands[0], Operands[1]),
                                  Operands[2]);
  if (Operands.empty() || !Operands[0]->getType()->isFloatingPointTy() ||
      Operands[0]->getType()->getScalarSizeInBits() > 64)
    return nullptr;
  switch (ID) {
  case Intrinsic::roundeven:
    return Unary(Intrinsic::rint);
  case Intrinsic::lround:
  case Intrinsic::llround:
    return B.CreateFPToSI(Unary(Intrinsic::round), T);
  case Intrinsic::lrint:
  case Intrinsic::llrint:
    return B.CreateFPToSI(Unary(Intrinsic::rint), T);
  case Intrinsic::sincos: {
    Value *Sine =
        B.CreateInsertValue(PoisonValue::get(T), Unary(Intrinsic::sin), 0);
    return B.CreateInsertValue(Sine, Unary(Intrinsic::cos), 1);
  }
  default:
    if (!is_contained(InLibdevice, ID))
      return nullptr;
  }
  std::string Name = Intrinsic::getBaseName(ID).drop_front(sizeof "llvm").str();
  if (T->isFloatTy() && I.hasApproxFunc() &&
      (ID == Intrinsic::sin || ID == Intrinsic::cos))
    Name.insert(0, "fast_");
  return callLibdevice(B, Name, T, Operands);
}

} // namespace

bool nvvm::flushesByItself(const Lowering &L, const Instruction &I) {
  return L.FlushesByFunction && computesWithFloat(I) &&
         I.getFunction()->getDenormalMode(APFloat::IEEEsingle()).Output ==
             DenormalMode::PreserveSign;
}

void nvvm::lowerFloatingPoint(Lowering &L) {
  Settings &For = L.For;
  if (!For.FlushDenormals)
    For.FlushDenormals = chooseFlushing(L);
  bool Chosen = For.Contract.has_value(), MayFuse = For.Contract.value_or(true);
  if (!Chosen)
    For.Contract = chooseContraction(L.M);

  L.rewrite([&](IRBuilderBase &B, Instruction &I) -> Value * {
    if (auto *Call = dyn_cast<IntrinsicInst>(&I))
      return lowerMathIntrinsic(B, *Call, MayFuse);
    if (I.getOpcode() == Instruction::FRem &&
        I.getType()->getScalarSizeInBits() <= 64)
      return callLibdevice(B, "fmod", I.getType(),
                           SmallVector<Value *>(I.operands()));
    if (I.getOpcode() == Instruction::FNeg) {
      if (I.getType()->getScalarType()->is16bitFPTy())
        return negate(B, I.getOperand(0));
      return B.CreateFSub(ConstantFP::getNegativeZero(I.getType()),
                          I.getOperand(0));
    }
    // Only libNVVM converts 128 bits, and only to and from float and double. No
    // half needs rounding twice.
    if (isa<SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(I)) {
      Value *X = I.getOperand(0);
      auto Opcode = cast<CastInst>(I).getOpcode();
      if (X->getType()->isIntegerTy(128) && I.getType()->isHalfTy())
        return B.CreateFPTrunc(B.CreateCast(Opcode, X, B.getFloatTy()),
                               I.getType());
      if (X->getType()->is16bitFPTy() && I.getType()->isIntegerTy(128))
        return B.CreateCast(Opcode, B.CreateFPExt(X, B.getFloatTy()),
                            I.getType());
    }
    using namespace PatternMatch;
    if (!Chosen && *For.Contract && isFusible(I) && !flushesByItself(L, I) &&
        !I.hasAllowContract() && !match(&I, m_FNeg(m_Value())))
      return roundExplicitly(B, I, *For.FlushDenormals);
    return nullptr;
  });
}
