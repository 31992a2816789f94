//===- Lowering.cpp - What the lowering passes share ----------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/nvvm/bitcode/Writer.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

void Lowering::refuse(const Instruction &I, const Twine &Why) {
  if (++Errors > MaxErrors)
    return;
  std::string Text;
  raw_string_ostream(Text) << I;
  StringRef Shown = StringRef(Text).split(", !").first.trim();
  M.getContext().diagnose(DiagnosticInfoUnsupported(
      *I.getFunction(),
      "ferry: cannot lower '" + Shown.take_front(300) + "' in function '" +
          sourceName(I.getFunction()->getName()) + "' for libNVVM: " + Why,
      I.getDebugLoc()));
}

void Lowering::refuse(const GlobalValue &Global, const Twine &Why) {
  if (++Errors <= MaxErrors)
    M.getContext().emitError("ferry: cannot lower '" +
                             sourceName(Global.getName()) +
                             "' for libNVVM: " + Why);
}

void Lowering::rewrite(Rewriter Lower) {
  // A handle becomes null if its instruction is erased meanwhile.
  SmallVector<WeakVH> Created;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> Builder(
      M.getContext(), ConstantFolder(),
      IRBuilderCallbackInserter([&](Instruction *I) { Created.push_back(I); }));
  auto Visit = [&](Instruction &I) {
    Builder.SetInsertPoint(&I);
    Builder.clearFastMathFlags();
    Value *Replacement = Lower(Builder, I);
    if (!Replacement)
      return;
    assert((I.getType()->isVoidTy() || Replacement->getType() == I.getType()) &&
           "a lowering has changed the type of a value");
    if (!I.getType()->isVoidTy())
      I.replaceAllUsesWith(Replacement);
    I.eraseFromParent();
  };
  std::vector<Instruction *> Original;
  for (Function &F : M) {
    Original.clear();
    append_range(Original, make_pointer_range(instructions(F)));
    for (Instruction *I : Original)
      for (Visit(*I); !Created.empty();)
        if (Value *Next = Created.pop_back_val())
          Visit(*cast<Instruction>(Next));
  }
}

CallInst *nvvm::callLegacy(IRBuilderBase &Builder, const Twine &Name,
                           Type *Result, ArrayRef<Value *> Arguments) {
  return callNamed(Builder, LegacyPrefix + ("llvm." + Name), Result, Arguments);
}

/// Does what the load or store \p I does, for a part of its value.
static Instruction *accessPart(IRBuilderBase &Builder, Instruction &I, Type *T,
                               uint64_t Offset, Value *Stored) {
  Value *Address = getLoadStorePointerOperand(&I);
  if (Offset)
    Address = Builder.CreateInBoundsPtrAdd(Address, Builder.getInt64(Offset));
  const Align Alignment = commonAlignment(getLoadStoreAlignment(&I), Offset);
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return Builder.Insert(new StoreInst(Stored, Address, I.isVolatile(),
                                        Alignment, Store->getOrdering(),
                                        Store->getSyncScopeID()));
  auto &Load = cast<LoadInst>(I);
  Instruction *Made =
      Builder.Insert(new LoadInst(T, Address, "", I.isVolatile(), Alignment,
                                  Load.getOrdering(), Load.getSyncScopeID()));
  Made->copyMetadata(I, LLVMContext::MD_invariant_load);
  return Made;
}

Value *nvvm::accessAs(IRBuilderBase &Builder, Instruction &I, Type *T,
                      function_ref<Value *(Value *, Type *)> Convert) {
  if (isa<StoreInst>(I))
    return accessPart(Builder, I, T, 0, Convert(I.getOperand(0), T));
  return Convert(accessPart(Builder, I, T, 0, nullptr), I.getType());
}

Value *nvvm::accessByMembers(IRBuilderBase &Builder, Instruction &I) {
  Type *T = getLoadStoreType(&I);
  const DataLayout &Layout = I.getDataLayout();
  auto *Struct = dyn_cast<StructType>(T);
  auto *Vector = dyn_cast<FixedVectorType>(T);
  const uint64_t Count = Struct   ? Struct->getNumElements()
                         : Vector ? Vector->getNumElements()
                                  : T->getArrayNumElements();
  Value *Whole = PoisonValue::get(T);
  for (unsigned Index = 0; Index < Count; ++Index) {
    Type *Member = T->getContainedType(Struct ? Index : 0);
    const uint64_t Offset =
        Struct   ? Layout.getStructLayout(Struct)->getElementOffset(Index)
        : Vector ? Layout.getTypeStoreSize(Member) * Index
                 : Layout.getTypeAllocSize(Member) * Index;
    if (isa<StoreInst>(I)) {
      accessPart(Builder, I, Member, Offset,
                 Vector ? Builder.CreateExtractElement(I.getOperand(0), Index)
                        : Builder.CreateExtractValue(I.getOperand(0), Index));
      continue;
    }
    Value *Part = accessPart(Builder, I, Member, Offset, nullptr);
    Whole = Vector ? Builder.CreateInsertElement(Whole, Part, Index)
                   : Builder.CreateInsertValue(Whole, Part, Index);
  }
  return Whole;
}

Value *nvvm::scalarize(IRBuilderBase &Builder, Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  auto *Pair = dyn_cast<StructType>(I.getType());
  SmallVector<Type *> Vectors(Pair ? Pair->elements()
                                   : ArrayRef<Type *>(I.getType()));
  SmallVector<Type *> Scalars(
      map_range(Vectors, [](Type *T) { return T->getScalarType(); }));
  SmallVector<Value *> Results(map_range(Vectors, PoisonValue::get));
  for (unsigned Lane = 0;
       Lane < cast<FixedVectorType>(Vectors[0])->getNumElements(); ++Lane) {
    SmallVector<Value *> Operands;
    for (Value *V : Call ? Call->args() : I.operands())
      Operands.push_back(V->getType()->isVectorTy()
                             ? Builder.CreateExtractElement(V, Lane)
                             : V);
    Value *One = nullptr;
    if (Call) {
      One = Builder.CreateIntrinsic(
          Pair ? StructType::get(I.getContext(), Scalars) : Scalars[0],
          Call->getIntrinsicID(), Operands,
          isa<FPMathOperator>(I) ? &I : nullptr);
    } else {
      Instruction *Copy = I.clone();
      Copy->mutateType(Scalars[0]);
      for (auto [U, Operand] : zip(Copy->operands(), Operands))
        U.set(Operand);
      One = Builder.Insert(Copy);
    }
    for (auto [Index, Result] : enumerate(Results))
      Result = Builder.CreateInsertElement(
          Result, Pair ? Builder.CreateExtractValue(One, Index) : One, Lane);
  }
  if (!Pair)
    return Results[0];
  Value *Whole = PoisonValue::get(Pair);
  for (auto [Index, Result] : enumerate(Results))
    Whole = Builder.CreateInsertValue(Whole, Result, Index);
  return Whole;
}
