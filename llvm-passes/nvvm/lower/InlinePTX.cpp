//===- InlinePTX.cpp - Pass any value to inline PTX -----------------------===//
//
// An operand of inline PTX is one register of 16, 32 or 64 bits. So a value of
// any other type is split into such registers before the call, and the result
// is joined from them after it.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/InlinePTX.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ferry;
using namespace llvm;

unsigned nvvm::effectsOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return (I.mayReadFromMemory() || I.mayHaveSideEffects() ? Ordered : Pure) |
         (Call && Call->isConvergent() ? Convergent : Pure);
}

/// How many members a value is taken apart into, or 0 if it is taken as bits.
static unsigned countMembers(Type *T) {
  if (auto *Vector = dyn_cast<FixedVectorType>(T)) {
    bool Packs =
        T->getPrimitiveSizeInBits() == 32 && T->getScalarSizeInBits() >= 8;
    return Packs ? 0 : Vector->getNumElements();
  }
  return T->isArrayTy()    ? T->getArrayNumElements()
         : T->isStructTy() ? T->getStructNumElements()
                           : 0;
}

static Type *memberOf(Type *T, unsigned Index) {
  return T->getContainedType(T->isStructTy() ? Index : 0);
}

SmallVector<Type *> nvvm::registersFor(Type *T, const DataLayout &Layout) {
  SmallVector<Type *> Registers;
  for (unsigned I = 0; I < countMembers(T); ++I)
    Registers.append(registersFor(memberOf(T, I), Layout));
  if (!Registers.empty() || T->isAggregateType() || T->isVoidTy())
    return Registers;
  if (T->isFloatTy() || T->isDoubleTy())
    return {T};
  uint64_t Bits = Layout.getTypeSizeInBits(T);
  Registers.assign(
      divideCeil(Bits, 64),
      Type::getIntNTy(T->getContext(),
                      std::clamp<uint64_t>(PowerOf2Ceil(Bits), 16, 64)));
  return Registers;
}

static void split(IRBuilderBase &Builder, Value *V,
                  SmallVectorImpl<Value *> &Registers) {
  Type *T = V->getType();
  for (unsigned I = 0; I < countMembers(T); ++I)
    split(Builder,
          T->isVectorTy() ? Builder.CreateExtractElement(V, I)
                          : Builder.CreateExtractValue(V, I),
          Registers);
  if (countMembers(T) || T->isAggregateType())
    return;
  if (T->isFloatTy() || T->isDoubleTy())
    return Registers.push_back(V);
  const DataLayout &Layout = Builder.GetInsertBlock()->getDataLayout();
  Value *Bits = Builder.CreateBitOrPointerCast(
      V, Builder.getIntNTy(Layout.getTypeSizeInBits(T)));
  for (auto [Index, Register] : enumerate(nvvm::registersFor(T, Layout)))
    Registers.push_back(Builder.CreateZExtOrTrunc(
        Index ? Builder.CreateLShr(Bits, 64 * Index) : Bits, Register));
}

static Value *join(IRBuilderBase &Builder, Type *T,
                   function_ref<Value *()> NextRegister) {
  if (countMembers(T) || T->isAggregateType()) {
    Value *Whole = PoisonValue::get(T);
    for (unsigned I = 0; I < countMembers(T); ++I) {
      Value *Member = join(Builder, memberOf(T, I), NextRegister);
      Whole = T->isVectorTy() ? Builder.CreateInsertElement(Whole, Member, I)
                              : Builder.CreateInsertValue(Whole, Member, I);
    }
    return Whole;
  }
  if (T->isFloatTy() || T->isDoubleTy())
    return NextRegister();
  uint64_t Size =
      Builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(T);
  Type *Integer = Builder.getIntNTy(Size);
  Value *Bits = Builder.CreateZExtOrTrunc(NextRegister(), Integer);
  for (uint64_t Shift = 64; Shift < Size; Shift += 64)
    Bits = Builder.CreateOr(
        Bits,
        Builder.CreateShl(Builder.CreateZExt(NextRegister(), Integer), Shift));
  return Builder.CreateBitOrPointerCast(Bits, T);
}

static std::string constraintFor(Type *Register) {
  if (Register->isFloatingPointTy())
    return Register->isFloatTy() ? "f" : "d";
  return Register->isIntegerTy(16)   ? "h"
         : Register->isIntegerTy(32) ? "r"
                                     : "l";
}

Value *nvvm::emitPTX(IRBuilderBase &Builder, const Twine &Text, Type *Result,
                     ArrayRef<Value *> Operands, unsigned EffectFlags) {
  SmallVector<Type *> Outputs = registersFor(
                          Result, Builder.GetInsertBlock()->getDataLayout()),
                      InputTypes;
  SmallVector<Value *> Inputs;
  for (Value *Operand : Operands)
    split(Builder, Operand, Inputs);
  SmallVector<std::string> Constraints;
  for (Type *Register : Outputs)
    Constraints.push_back("=" + constraintFor(Register));
  for (Value *Register : Inputs) {
    InputTypes.push_back(Register->getType());
    Constraints.push_back(constraintFor(Register->getType()));
  }
  if (EffectFlags & Ordered)
    Constraints.push_back("~{memory}");

  Type *Returned = Outputs.empty() ? Builder.getVoidTy()
                   : Outputs.size() == 1
                       ? Outputs[0]
                       : StructType::get(Builder.getContext(), Outputs);
  CallInst *Call = Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Returned, InputTypes, false), Text.str(),
                     llvm::join(Constraints, ","), EffectFlags != Pure),
      Inputs);
  Call->setDoesNotThrow();
  if (EffectFlags & Convergent)
    Call->setConvergent();
  if (EffectFlags == Pure) {
    Call->setDoesNotAccessMemory();
    Call->addFnAttr(Attribute::WillReturn);
  }
  if (Result->isVoidTy())
    return Call;
  unsigned Taken = 0;
  Value *Joined = ::join(Builder, Result, [&] {
    unsigned Index = Taken++;
    return Outputs.size() == 1 ? Call : Builder.CreateExtractValue(Call, Index);
  });
  assert(Taken == Outputs.size() && "join() and registersFor() disagree");
  return Joined;
}

Value *nvvm::opaqueCopy(IRBuilderBase &Builder, Value *V) {
  SmallVector<Type *> Registers =
      registersFor(V->getType(), Builder.GetInsertBlock()->getDataLayout());
  std::string Text;
  for (auto [Index, Register] : enumerate(Registers))
    Text += formatv("mov.b{} ${}, ${};", Register->getScalarSizeInBits(), Index,
                    Index + Registers.size());
  return Registers.empty() ? V
                           : emitPTX(Builder, Text, V->getType(), {V}, Pure);
}
