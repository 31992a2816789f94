//===- Signatures.cpp - Parameters and results of unusual types -----------===//
//
// libNVVM fails, crashes or writes invalid PTX for many types in a signature. A
// short integer is widened, as LLVM's back end does. Any other such value is
// passed as the bytes that it has in memory:
//
//   define i24 @f(i24 %a, i256 %b)
//   define i32 @f(i32 %a, ptr byval([4 x i64]) align 32 %b)
//
// The new signature depends on nothing but the old one, so indirect calls and
// other modules agree with it.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/nvvm/bitcode/Writer.h"
#include "llvm-passes/nvvm/lower/Layout.h"
#include "llvm/IR/InstIterator.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

static bool isOrdinary(Type *T) {
  if (auto *Vector = dyn_cast<FixedVectorType>(T))
    return !Vector->getElementType()->isIntegerTy(1) &&
           T->getScalarSizeInBits() <= 64 && isOrdinary(T->getScalarType()) &&
           Vector->getNumElements() * std::max(T->getScalarSizeInBits(),
                                               T->isPtrOrPtrVectorTy() * 64U) <=
               1024;
  if (T->isIntegerTy())
    return is_contained({1U, 8U, 16U, 32U, 64U, 128U}, T->getIntegerBitWidth());
  return !T->isAggregateType() || all_of(T->subtypes(), isOrdinary);
}

static bool holdsVectorOr128Bits(Type *T) {
  return T->isVectorTy() || T->isIntegerTy(128) ||
         any_of(T->subtypes(), holdsVectorOr128Bits);
}

namespace {

class SignatureLowering {
public:
  explicit SignatureLowering(Module &M)
      : M(M), Layout(M.getDataLayout()), Arranged(Layout) {}
  void run();

private:
  bool isPassedWell(Type *T) const {
    return isOrdinary(T) && isAlignedAt(T, 0) && !T->isEmptyTy() &&
           !(ForKernel && Arranged.differs(T));
  }
  bool isAlignedAt(Type *T, uint64_t Offset) const;
  bool changes(FunctionType *T) const { return lower(T) != T; }
  Align alignmentOf(Type *T) const {
    return std::min(Layout.getABITypeAlign(T), MaxParameterAlignment);
  }
  bool goesInMemory(Type *T) const {
    return !isPassedWell(T) && !T->isEmptyTy() &&
           !(T->isIntegerTy() && T->getIntegerBitWidth() < 64);
  }
  /// What holds a parameter that goes in memory. Whole words take fewer
  /// instructions to pass, but the host decides how large a kernel's are.
  Type *roomFor(Type *T) const {
    return ForKernel || alignmentOf(T) >= 4
               ? T
               : ArrayType::get(Type::getInt32Ty(M.getContext()),
                                divideCeil(Layout.getTypeAllocSize(T), 4));
  }
  AttrBuilder asBytes(Type *T) const {
    AttrBuilder ByValue(M.getContext());
    ByValue.addByValAttr(Arranged.asWords(T, alignmentOf(T)))
        .addAlignmentAttr(alignmentOf(T));
    return ByValue;
  }
  Type *resultOf(Type *T) const;
  FunctionType *lower(FunctionType *T) const;
  AttributeList lower(AttributeList Attributes, FunctionType *T) const;
  AllocaInst *spill(IRBuilderBase &B, Value *V, Type *Room) const;
  Value *convert(IRBuilderBase &B, Value *V, Type *To, AttributeSet Of) const;
  void lowerCall(CallInst &Call);
  void simplifyPrototype(CallInst &Call);
  void lowerFunction(Function &Old);

  Module &M;
  const DataLayout &Layout;
  mutable Layouts Arranged;
  /// The host arranges a kernel's arguments by the module's layout.
  bool ForKernel = false;
};

} // namespace

/// libNVVM stores a member of a packed struct whole, and the GPU then rounds
/// its offset down.
bool SignatureLowering::isAlignedAt(Type *T, uint64_t Offset) const {
  if (!T->isSized() || T->isScalableTy())
    return true;
  if (auto *Struct = dyn_cast<StructType>(T))
    return all_of(zip(Struct->elements(),
                      Layout.getStructLayout(Struct)->getMemberOffsets()),
                  [&](auto Member) {
                    return isAlignedAt(std::get<0>(Member),
                                       Offset + std::get<1>(Member));
                  });
  if (!T->isArrayTy())
    return isAligned(Layout.getABITypeAlign(T), Offset);
  Type *Element = T->getArrayElementType();
  return isAlignedAt(Element, Offset) &&
         isAlignedAt(Element, Offset + Layout.getTypeAllocSize(Element));
}

Type *SignatureLowering::resultOf(Type *T) const {
  if (isPassedWell(T))
    return T;
  if (!goesInMemory(T))
    return Type::getIntNTy(
        M.getContext(),
        std::max<uint64_t>(Layout.getTypeAllocSizeInBits(T), 8));
  return Arranged.asWords(T, alignmentOf(T));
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
      Own.merge(asBytes(roomFor(Each)));
    Parameters.push_back(AttributeSet::get(Context, Own));
  }
  // The first two sets are those of the function and its result.
  while (Parameters.size() + 2 < Attributes.getNumAttrSets())
    Parameters.push_back(Attributes.getParamAttrs(Parameters.size()));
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
  if (V->getType()->isEmptyTy() || To->isEmptyTy())
    return Constant::getNullValue(To);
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
    Arguments.push_back(Index >= Old->getNumParams() ? V.get()
                        : goesInMemory(V->getType())
                            ? spill(B, V, roomFor(V->getType()))
                            : convert(B, V, resultOf(V->getType()),
                                      Attributes.getParamAttrs(Index)));
  }
  CallInst *Made = B.CreateCall(New, Call.getCalledOperand(), Arguments);
  Made->setAttributes(lower(Attributes, Old));
  Made->setCallingConv(Call.getCallingConv());
  Call.replaceAllUsesWith(convert(B, Made, Call.getType(), {}));
  Call.eraseFromParent();
}

/// In the prototype of an indirect call, libNVVM loses count after a vector or
/// an i128, and so takes the wrong arguments for byval. The callee gets the
/// same bytes if those are byval too.
void SignatureLowering::simplifyPrototype(CallInst &Call) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Arguments(Call.args());
  SmallVector<Type *> Parameters(Call.getFunctionType()->params());
  AttributeList Attributes = Call.getAttributes();
  for (auto [Index, T] : enumerate(Parameters)) {
    if (!holdsVectorOr128Bits(T))
      continue;
    Attributes = Attributes.removeParamAttributes(M.getContext(), Index)
                     .addParamAttributes(M.getContext(), Index, asBytes(T));
    Arguments[Index] = spill(B, Arguments[Index], T);
    T = B.getPtrTy();
  }
  CallInst *Made =
      B.CreateCall(FunctionType::get(Call.getType(), Parameters,
                                     Call.getFunctionType()->isVarArg()),
                   Call.getCalledOperand(), Arguments);
  Made->setAttributes(
      Attributes.removeFnAttribute(M.getContext(), Attribute::Memory));
  Made->setCallingConv(Call.getCallingConv());
  Call.replaceAllUsesWith(Made);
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
          changes(Call->getFunctionType()))
        lowerCall(*Call);
  for (Function &F : make_early_inc_range(M)) {
    ForKernel = F.getCallingConv() == CallingConv::PTX_Kernel;
    if (!IsIntrinsic(&F) && changes(F.getFunctionType()))
      lowerFunction(F);
  }
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && Call->isIndirectCall() && Call->hasByValArgument() &&
          any_of(Call->getFunctionType()->params(), holdsVectorOr128Bits))
        simplifyPrototype(*Call);
}

void nvvm::lowerSignatures(Lowering &L) { SignatureLowering(L.M).run(); }
