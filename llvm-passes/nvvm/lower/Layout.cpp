//===- Layout.cpp - Modules with another data layout ----------------------===//
//
// libNVVM has one layout, in which every pointer has 64 bits. A module may have
// 32-bit pointers to shared memory, or align i128 otherwise. Memory must stay
// as the module has arranged it, so each use of a type that differs is spelled
// out in bytes:
//
//   %at = getelementptr { ptr addrspace(3), i32 }, ptr %p, i64 0, i32 1
//   %at = getelementptr i8, ptr %p, i64 4
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Layout.h"

#include "llvm-passes/nvvm/lower/Lowering.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

namespace {

class Relayout : Layouts {
public:
  explicit Relayout(Lowering &L) : Layouts(L.M.getDataLayout()), L(L) {}
  void run();

private:
  bool isShort(Type *T) const {
    return T->isPointerTy() &&
           Given.getTypeSizeInBits(T) != Wanted.getTypeSizeInBits(T);
  }
  /// Whether no address of its kind fits in \p T.
  bool isTooShort(Type *T) const {
    return isShort(T) &&
           T->getPointerAddressSpace() <= NVPTXAS::ADDRESS_SPACE_GLOBAL;
  }
  Type *asBytes(Type *T) const {
    return ArrayType::get(Type::getInt8Ty(T->getContext()),
                          Given.getTypeAllocSize(T));
  }
  AttributeList copyAsBytes(AttributeList Attributes, unsigned Count);
  Constant *lowerConstant(Constant *C);
  Value *wrapAround(IRBuilderBase &B, Instruction &I);
  Value *passToAssembly(IRBuilderBase &B, CallInst &Call);
  Value *lowerAccess(IRBuilderBase &B, Instruction &I);
  Value *lower(IRBuilderBase &B, Instruction &I);
  void lowerVariable(GlobalVariable &Variable);

  Lowering &L;
  DenseMap<Constant *, Constant *> Lowered;
};

constexpr const char *No32Bits =
    "its data layout has 32-bit pointers, and no address of a GPU fits in one";

} // namespace

bool Layouts::differs(Type *T) {
  if (!T->isSized() || T->isScalableTy())
    return false;
  if (auto Known = Differs.find(T); Known != Differs.end())
    return Known->second;
  auto *Struct = dyn_cast<StructType>(T);
  // libNVVM aligns an integer to at most 16 bytes, and pads a vector's
  // elements.
  const bool Result =
      Given.getTypeAllocSize(T) != Wanted.getTypeAllocSize(T) ||
      (T->isIntegerTy() && T->getIntegerBitWidth() > 128) ||
      isPackedVector(T) ||
      any_of(T->subtypes(), [&](Type *Part) { return differs(Part); }) ||
      (Struct && Given.getStructLayout(Struct)->getMemberOffsets() !=
                     Wanted.getStructLayout(Struct)->getMemberOffsets());
  return Differs[T] = Result;
}

bool Layouts::needsBytes(Type *T) {
  if (!T->isSized() || T->isScalableTy())
    return false;
  if (auto Known = NeedsBytes.find(T); Known != NeedsBytes.end())
    return Known->second;
  const uint64_t Bits = Given.getTypeSizeInBits(T);
  const bool Result =
      differs(T) ||
      (!T->isAggregateType() && (Bits < 8 || !isPowerOf2_64(Bits))) ||
      (T->isVectorTy() && (Bits > 1024 || T->getScalarSizeInBits() > 64)) ||
      any_of(T->subtypes(), [&](Type *Part) { return needsBytes(Part); });
  return NeedsBytes[T] = Result;
}

Type *Layouts::asWords(Type *T, Align At) const {
  const uint64_t Size = Given.getTypeAllocSize(T),
                 Word = commonAlignment(std::min(At, Align(8)), Size).value();
  return ArrayType::get(Type::getIntNTy(T->getContext(), 8 * Word),
                        Size / Word);
}

Constant *Relayout::lowerConstant(Constant *C) {
  if (!isa<ConstantExpr, ConstantAggregate>(C))
    return C;
  if (Constant *Known = Lowered.lookup(C))
    return Known;
  SmallVector<Constant *> Parts;
  for (Value *Each : C->operand_values())
    Parts.push_back(lowerConstant(cast<Constant>(Each)));
  Type *T = C->getType();
  APInt Offset(T->isPointerTy() ? Given.getIndexTypeSizeInBits(T) : 1, 0);
  Constant *Made = nullptr;
  if (auto *GEP = dyn_cast<GEPOperator>(C);
      GEP && differs(GEP->getSourceElementType())) {
    if (!T->isPointerTy() || !GEP->accumulateConstantOffset(Given, Offset)) {
      ++L.Errors;
      C->getContext().emitError("ferry: a constant getelementptr must have "
                                "plain indices where libNVVM arranges its type "
                                "otherwise");
    }
    Made = !T->isPointerTy() ? C
                             : ConstantExpr::getGetElementPtr(
                                   Type::getInt8Ty(C->getContext()), Parts[0],
                                   ConstantInt::get(C->getContext(), Offset));
  } else if (auto *Expression = dyn_cast<ConstantExpr>(C)) {
    Made = Expression->getWithOperands(Parts);
  } else {
    Made = T->isStructTy()  ? ConstantStruct::get(cast<StructType>(T), Parts)
           : T->isArrayTy() ? ConstantArray::get(cast<ArrayType>(T), Parts)
                            : ConstantVector::get(Parts);
  }
  return Lowered[C] = Made;
}

/// The high bits that a short pointer has gained must not show.
Value *Relayout::wrapAround(IRBuilderBase &B, Instruction &I) {
  Value *From = I.getOperand(0);
  Type *Pointer = (isa<IntToPtrInst>(I) ? &I : From)->getType();
  if (!isShort(Pointer->getScalarType()))
    return nullptr;
  Type *Short = Given.getIntPtrType(Pointer);
  if (auto *Compare = dyn_cast<ICmpInst>(&I)) {
    Value *Left = B.CreatePtrToInt(From, Short);
    return B.CreateICmp(Compare->getPredicate(), Left,
                        B.CreatePtrToInt(I.getOperand(1), Short));
  }
  if (isTooShort(Pointer->getScalarType()))
    L.refuse(I, No32Bits);
  if (is_contained({From->getType(), I.getType()}, Short))
    return nullptr;
  return isa<IntToPtrInst>(I)
             ? B.CreateIntToPtr(B.CreateZExtOrTrunc(From, Short), Pointer)
             : B.CreateZExtOrTrunc(B.CreatePtrToInt(From, Short), I.getType());
}

AttributeList Relayout::copyAsBytes(AttributeList Attributes, unsigned Count) {
  LLVMContext &Context = L.M.getContext();
  for (unsigned Index = 0; Index < Count; ++Index) {
    for (Attribute::AttrKind Kind :
         {Attribute::ByVal, Attribute::StructRet, Attribute::ByRef}) {
      const Attribute Own = Attributes.getParamAttr(Index, Kind);
      if (!Own.isValid() || !needsBytes(Own.getValueAsType()))
        continue;
      Type *T = Own.getValueAsType();
      const Align At = std::min(Attributes.getParamAlignment(Index).value_or(
                                    Given.getABITypeAlign(T)),
                                MaxParameterAlignment);
      Attributes =
          Attributes.addParamAttributes(Context, Index,
                                        AttrBuilder(Context)
                                            .addTypeAttr(Kind, asWords(T, At))
                                            .addAlignmentAttr(At));
    }
  }
  return Attributes;
}

/// Inline PTX takes a short pointer in a register of 32 bits.
Value *Relayout::passToAssembly(IRBuilderBase &B, CallInst &Call) {
  auto Narrow = [&](Type *T) {
    return isShort(T) && !isTooShort(T) ? Given.getIntPtrType(T) : T;
  };
  FunctionType *Old = Call.getFunctionType();
  FunctionType *New =
      FunctionType::get(Narrow(Old->getReturnType()),
                        map_to_vector(Old->params(), Narrow), false);
  if (New == Old)
    return nullptr;
  const auto &Text = *cast<InlineAsm>(Call.getCalledOperand());
  CallInst *Made = B.CreateCall(
      InlineAsm::get(New, Text.getAsmString(), Text.getConstraintString(),
                     Text.hasSideEffects()),
      map_to_vector(Call.args(), [&](Value *V) {
        return B.CreateBitOrPointerCast(V, Narrow(V->getType()));
      }));
  Made->setAttributes(AttributeList::get(
      Call.getContext(), Call.getAttributes().getFnAttrs(), {}, {}));
  return B.CreateBitOrPointerCast(Made, Call.getType());
}

Value *Relayout::lowerAccess(IRBuilderBase &B, Instruction &I) {
  Type *T = getLoadStoreType(&I);
  if (isTooShort(T)) {
    L.refuse(I, No32Bits);
    return nullptr;
  }
  if (isShort(T))
    return accessAs(B, I, Given.getIntPtrType(T), [&](Value *V, Type *To) {
      return B.CreateBitOrPointerCast(V, To);
    });
  return differs(T) && (T->isAggregateType() || T->isVectorTy()) &&
                 !isPackedVector(T)
             ? accessByMembers(B, I)
             : nullptr;
}

Value *Relayout::lower(IRBuilderBase &B, Instruction &I) {
  for (Use &Operand : I.operands())
    if (isa<ConstantExpr, ConstantAggregate>(Operand))
      Operand.set(lowerConstant(cast<Constant>(Operand)));
  if (isa<LoadInst, StoreInst>(I))
    return lowerAccess(B, I);
  if (isa<PtrToIntInst, IntToPtrInst, ICmpInst>(I))
    return wrapAround(B, I);
  if (I.isAtomic() && I.getAccessType() && isShort(I.getAccessType())) {
    L.refuse(I, "an atomic on a 32-bit pointer must use an integer");
  } else if (auto *GEP = dyn_cast<GetElementPtrInst>(&I);
             GEP && differs(GEP->getSourceElementType())) {
    return B.CreatePtrAdd(GEP->getPointerOperand(),
                          emitGEPOffset(&B, Given, GEP), "",
                          GEP->getNoWrapFlags());
  } else if (auto *Slot = dyn_cast<AllocaInst>(&I);
             Slot && differs(Slot->getAllocatedType())) {
    Slot->setAllocatedType(asBytes(Slot->getAllocatedType()));
  } else if (auto *Call = dyn_cast<CallInst>(&I)) {
    Call->setAttributes(copyAsBytes(Call->getAttributes(), Call->arg_size()));
    return Call->isInlineAsm() ? passToAssembly(B, *Call) : nullptr;
  }
  return nullptr;
}

void Relayout::lowerVariable(GlobalVariable &Variable) {
  Type *T = Variable.getValueType();
  if (Variable.getName().starts_with("llvm."))
    return;
  if (Variable.hasInitializer())
    Variable.setInitializer(lowerConstant(Variable.getInitializer()));
  if (!needsBytes(T))
    return;
  Constant *Bytes = nullptr;
  if (Variable.hasInitializer() &&
      !(Bytes = spellOut(*Variable.getInitializer(), Given)))
    return L.refuse(Variable,
                    "it starts out with an address that is not of 64 bits");
  auto *Made = new GlobalVariable(
      L.M, Bytes ? Bytes->getType() : asBytes(T), Variable.isConstant(),
      Variable.getLinkage(), Bytes, "", &Variable,
      Variable.getThreadLocalMode(), Variable.getAddressSpace());
  Made->copyAttributesFrom(&Variable);
  Made->copyMetadata(&Variable, 0);
  Made->setAlignment(Given.getPreferredAlign(&Variable));
  Made->takeName(&Variable);
  // The constants that use it are about to be replaced.
  Lowered.clear();
  Variable.replaceAllUsesWith(Made);
  Variable.eraseFromParent();
}

void Relayout::run() {
  if (Given.isBigEndian()) {
    ++L.Errors;
    return L.M.getContext().emitError(
        "ferry: the module's data layout is big-endian, and no GPU is");
  }
  L.rewrite([&](IRBuilderBase &B, Instruction &I) { return lower(B, I); });
  for (Function &F : L.M)
    F.setAttributes(copyAsBytes(F.getAttributes(), F.arg_size()));
  for (GlobalVariable &Variable : make_early_inc_range(L.M.globals()))
    lowerVariable(Variable);
  if (Given != Wanted)
    L.M.setDataLayout(Wanted);
}

void nvvm::lowerLayout(Lowering &L) { Relayout(L).run(); }
