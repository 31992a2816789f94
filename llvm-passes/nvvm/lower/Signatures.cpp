//===- Signatures.cpp - Parameters and results of unusual types -----------===//
//
// libNVVM fails, crashes or writes invalid PTX for many types in a signature. A
// short integer is widened, as LLVM's back end does. Any other such value is
// passed as the bytes that it has in memory:
//
//   define i24 @f(i24 %a, i256 %b)
//   define i32 @f(i32 %a, ptr byval([32 x i8]) align 32 %b)
//
// The new signature depends on nothing but the old one, so indirect calls and
// other modules agree with it.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/nvvm/bitcode/Writer.h"
#include "llvm/IR/InstIterator.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

static bool isPassedWell(Type *T) {
  if (auto *Vector = dyn_cast<FixedVectorType>(T))
    return !Vector->getElementType()->isIntegerTy(1) &&
           T->getScalarSizeInBits() <= 64 && isPassedWell(T->getScalarType()) &&
           Vector->getNumElements() * std::max(T->getScalarSizeInBits(),
                                               T->isPtrOrPtrVectorTy() * 64U) <=
               1024;
  if (T->isIntegerTy())
    return is_contained({1U, 8U, 16U, 32U, 64U, 128U}, T->getIntegerBitWidth());
  return !T->isAggregateType() || all_of(T->subtypes(), isPassedWell);
}

namespace {

class SignatureLowering {
public:
  explicit SignatureLowering(Module &M) : M(M), Layout(M.getDataLayout()) {}
  void run();

private:
  /// PTX allows no more for a parameter.
  Align alignmentOf(Type *T) const {
    return std::min(Layout.getABITypeAlign(T), Align(128));
  }
  bool goesInMemory(Type *T) const {
    return !isPassedWell(T) &&
           !(T->isIntegerTy() && T->getIntegerBitWidth() < 64);
  }
  Type *resultOf(Type *T) const;
  FunctionType *lower(FunctionType *T) const;
  AttributeList lower(AttributeList Attributes, FunctionType *T) const;
  AllocaInst *spill(IRBuilderBase &B, Value *V, Type *Room) const;
  Value *convert(IRBuilderBase &B, Value *V, Type *To, AttributeSet Of) const;
  void lowerCall(CallInst &Call);
  void lowerFunction(Function &Old);

  Module &M;
  const DataLayout &Layout;
};

} // namespace

Type *SignatureLowering::resultOf(Type *T) const {
  if (isPassedWell(T))
    return T;
  if (!goesInMemory(T))
    return Type::getIntNTy(M.getContext(), Layout.getTypeAllocSizeInBits(T));
  const uint64_t Word = std::min<uint64_t>(alignmentOf(T).value(), 8);
  return ArrayType::get(Type::getIntNTy(M.getContext(), 8 * Word),
                        Layout.getTypeAllocSize(T) / Word);
}

FunctionType *SignatureLowering::lower(FunctionType *T) const {
  SmallVector<Type *> Parameters;
  for (Type *Each : T->params())
    Parameters.push_back(goesInMemory(Each)
                             ? PointerType::getUnqual(M.getContext())
                             : resultOf(Each));
  return FunctionType::get(resultOf(T->getReturnType()), Parameters,
                           T->isVarArg());
}

AttributeList SignatureLowering::lower(AttributeList Attributes,
                                       FunctionType *T) const {
  LLVMContext &Context = M.getContext();
  auto Keep = [&](AttributeSet Old, Type *Of) {
    AttrBuilder New(Context);
    for (Attribute Each : Old)
      if (isPassedWell(Of)
              ? !Each.hasAttribute(Attribute::Returned)
              : !goesInMemory(Of) && (Each.hasAttribute(Attribute::SExt) ||
                                      Each.hasAttribute(Attribute::ZExt)))
        New.addAttribute(Each);
    return New;
  };
  SmallVector<AttributeSet> Parameters;
  for (auto [Index, Each] : enumerate(T->params())) {
    AttrBuilder Own = Keep(Attributes.getParamAttrs(Index), Each);
    if (goesInMemory(Each))
      Own.addByValAttr(ArrayType::get(Type::getInt8Ty(Context),
                                      Layout.getTypeAllocSize(Each)))
          .addAlignmentAttr(alignmentOf(Each));
    Parameters.push_back(AttributeSet::get(Context, Own));
  }
  return AttributeList::get(
      Context,
      Attributes.getFnAttrs().removeAttribute(Context, Attribute::Memory),
      AttributeSet::get(Context,
                        Keep(Attributes.getRetAttrs(), T->getReturnType())),
      Parameters);
}

AllocaInst *SignatureLowering::spill(IRBuilderBase &B, Value *V,
                                     Type *Room) const {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  AllocaInst *Slot = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Room);
  Slot->setAlignment(std::max(alignmentOf(Room), alignmentOf(V->getType())));
  B.CreateAlignedStore(V, Slot, Slot->getAlign());
  return Slot;
}

/// Converts between a value's own type and that of resultOf(), either way.
Value *SignatureLowering::convert(IRBuilderBase &B, Value *V, Type *To,
                                  AttributeSet Of) const {
  if (V->getType() == To)
    return V;
  if (V->getType()->isIntegerTy() && To->isIntegerTy())
    return B.CreateIntCast(V, To, Of.hasAttribute(Attribute::SExt));
  AllocaInst *Slot = spill(B, V, To);
  return B.CreateAlignedLoad(To, Slot, Slot->getAlign());
}

void SignatureLowering::lowerCall(CallInst &Call) {
  IRBuilder<> B(&Call);
  FunctionType *Old = Call.getFunctionType(), *New = lower(Old);
  AttributeList Attributes = Call.getAttributes();
  SmallVector<Value *> Arguments;
  for (auto [Index, V] : enumerate(Call.args())) {
    if (Call.paramHasAttr(Index, Attribute::SExt))
      Attributes =
          Attributes.addParamAttribute(M.getContext(), Index, Attribute::SExt);
    Arguments.push_back(goesInMemory(V->getType())
                            ? spill(B, V, V->getType())
                            : convert(B, V, resultOf(V->getType()),
                                      Attributes.getParamAttrs(Index)));
  }
  CallInst *Made = B.CreateCall(New, Call.getCalledOperand(), Arguments);
  Made->setAttributes(lower(Attributes, Old));
  Made->setCallingConv(Call.getCallingConv());
  Call.replaceAllUsesWith(convert(B, Made, Call.getType(), {}));
  Call.eraseFromParent();
}

void SignatureLowering::lowerFunction(Function &Old) {
  Function *New = Function::Create(lower(Old.getFunctionType()),
                                   Old.getLinkage(), Old.getAddressSpace());
  M.getFunctionList().insert(Old.getIterator(), New);
  New->copyAttributesFrom(&Old);
  New->setAttributes(lower(Old.getAttributes(), Old.getFunctionType()));
  New->copyMetadata(&Old, 0);
  New->takeName(&Old);
  New->splice(New->begin(), &Old);
  if (!New->isDeclaration()) {
    IRBuilder<> B(&*New->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    for (auto [From, To] : zip(Old.args(), New->args()))
      From.replaceAllUsesWith(
          goesInMemory(From.getType())
              ? B.CreateAlignedLoad(From.getType(), &To,
                                    alignmentOf(From.getType()))
              : convert(B, &To, From.getType(), {}));
    for (BasicBlock &Block : *New) {
      auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
      if (!Return || !Return->getReturnValue())
        continue;
      B.SetInsertPoint(Return);
      Return->setOperand(0, convert(B, Return->getReturnValue(),
                                    New->getReturnType(),
                                    Old.getAttributes().getRetAttrs()));
    }
  }
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

void SignatureLowering::run() {
  auto IsIntrinsic = [](const Function *F) {
    return F && (F->isIntrinsic() || F->getName().starts_with(LegacyPrefix));
  };
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && !Call->isInlineAsm() &&
          !IsIntrinsic(Call->getCalledFunction()) &&
          !all_of(Call->getFunctionType()->subtypes(), isPassedWell))
        lowerCall(*Call);
  for (Function &F : make_early_inc_range(M))
    if (!IsIntrinsic(&F) &&
        !all_of(F.getFunctionType()->subtypes(), isPassedWell))
      lowerFunction(F);
}

void nvvm::lowerSignatures(Lowering &L) { SignatureLowering(L.M).run(); }
