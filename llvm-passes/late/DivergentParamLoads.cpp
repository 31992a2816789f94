//===- DivergentParamLoads.cpp - Keep divergent reads off ld.param --------===//
//
// The back end reads a kernel parameter with ld.param, through the constant
// cache, which serves one address at a time. When each thread of a warp reads
// a different element of an array in the frame, that is over ten times slower
// than global memory. The same bytes read through a generic pointer are not. So
// the pointer for such a read goes through inline PTX, which is opaque to the
// back end's address space inference:
//
//   %entry = getelementptr float, ptr %frame, i64 %tid
//
//   %opaque = call ptr asm "mov.u64 $0, $1;", "=l,l"(ptr %frame)
//   %entry = getelementptr float, ptr %opaque, i64 %tid
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

/// Collects the uses of \p Pointer that may lead to a divergent read.
static void
findDivergentUses(Value &Pointer,
                  function_ref<bool(const GetElementPtrInst &)> IsUniform,
                  SmallVectorImpl<Use *> &Found) {
  for (Use &U : Pointer.uses()) {
    auto *User = cast<Instruction>(U.getUser());
    const auto *Call = dyn_cast<CallInst>(User);
    const auto *Index = dyn_cast<GetElementPtrInst>(User);
    if (Index && IsUniform(*Index))
      findDivergentUses(*User, IsUniform, Found);
    else if (!isa<LoadInst, MemTransferInst>(User) &&
             !(Call && Call->isInlineAsm()))
      Found.push_back(&U);
  }
}

/// A copy of \p Pointer, right after its definition, whose origin the back end
/// cannot see.
static Value *makeOpaque(Value &Pointer, Function &F) {
  auto *Defined = dyn_cast<Instruction>(&Pointer);
  BasicBlock::iterator Where =
      Defined ? std::next(Defined->getIterator())
              : F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  IRBuilder<> Builder(Where->getParent(), Where);
  Type *T = Pointer.getType();
  CallInst *Opaque = Builder.CreateCall(
      InlineAsm::get(FunctionType::get(T, {T}, false), "mov.u64 $0, $1;",
                     "=l,l", /*hasSideEffects=*/false),
      {&Pointer});
  Opaque->setDoesNotAccessMemory();
  Opaque->setDoesNotThrow();
  Opaque->addFnAttr(Attribute::WillReturn);
  return Opaque;
}

bool ferry::protectTableReads(Function &F, FunctionAnalysisManager &FAM) {
  if (!F.hasKernelCallingConv() || F.arg_empty() ||
      !F.getAttributes().hasParamAttr(F.arg_size() - 1, FrameAttribute))
    return false;
  SmallVector<Use *> Divergent;
  // Without a target machine, everything would count as uniform.
  bool KnowsTarget = FAM.getResult<TargetIRAnalysis>(F).hasBranchDivergence(&F);
  auto IsUniform = [&](const GetElementPtrInst &Index) {
    return Index.hasAllConstantIndices() ||
           (KnowsTarget &&
            FAM.getResult<UniformityInfoAnalysis>(F).isUniform(&Index));
  };
  findDivergentUses(*F.getArg(F.arg_size() - 1), IsUniform, Divergent);
  DenseMap<Value *, Value *> Opaque;
  for (Use *U : Divergent) {
    Value *&Replacement = Opaque[U->get()];
    if (!Replacement)
      Replacement = makeOpaque(*U->get(), F);
    U->set(Replacement);
  }
  return !Divergent.empty();
}

void ferry::hideTables(Module &M) {
  for (Function &F : M) {
    if (!F.hasKernelCallingConv() || F.isDeclaration())
      continue;
    for (Instruction &Table : F.getEntryBlock()) {
      if (!Table.hasMetadata(TableTag))
        continue;
      Value *Opaque = makeOpaque(Table, F);
      Table.replaceUsesWithIf(Opaque,
                              [&](Use &U) { return U.getUser() != Opaque; });
    }
  }
}
