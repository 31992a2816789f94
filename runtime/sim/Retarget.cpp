//===- Retarget.cpp - Make device IR run on the host ----------------------===//
//
// x86-64 lays types out as NVPTX does, and takes all of its address spaces for
// one. What is left is to check each access, and to replace what only a GPU
// has. What cannot be replaced becomes a trap that names it.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Retarget.h"

#include "llvm-passes/support/Calls.h"
#include "runtime/format/Manifest.h"
#include "runtime/sim/Execution.h"
#include "runtime/sim/ptx/Expand.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/IPO/ExpandVariadics.h"

using namespace ferry::sim;
using namespace llvm;

Value *ferry::sim::callSimulator(IRBuilderBase &Builder, StringRef Name,
                                 Type *Result, ArrayRef<Value *> Arguments) {
  return callNamed(Builder, "ferry_sim_" + Name, Result, Arguments);
}

Value *ferry::sim::currentSite(IRBuilderBase &Builder) {
  return Builder.getInt32(siteOf(Builder.getCurrentDebugLocation()));
}

static void refuse(IRBuilderBase &Builder, const Twine &What) {
  callSimulator(Builder, "refuse", Builder.getVoidTy(),
                Builder.CreateGlobalString(What.str()));
}

static void lowerCall(CallInst &Call) {
  IRBuilder<> Builder(&Call);
  StringRef Name;
  Value *Result = nullptr;
  if (Call.getIntrinsicID() == Intrinsic::trap ||
      Call.getIntrinsicID() == Intrinsic::debugtrap) {
    callSimulator(Builder, "trap", Builder.getVoidTy(), {});
  } else if (Name = Call.getCalledOperand()->getName();
             Name.consume_front("llvm.nvvm.")) {
    Result = lowerThreadIntrinsic(Builder, Name, Call);
    if (!Result)
      refuse(Builder, "the intrinsic llvm.nvvm." + Name);
  } else {
    return;
  }
  if (!Call.getType()->isVoidTy())
    Call.replaceAllUsesWith(Result ? Result : PoisonValue::get(Call.getType()));
  Call.eraseFromParent();
}

/// The __shared__ bytes of \p Kernel and of the functions that it calls.
static size_t staticSharedOf(const Function &Kernel) {
  SmallVector<const Constant *> Pending = {&Kernel};
  SmallPtrSet<const Constant *, 16> Seen;
  size_t Bytes = 0;
  while (!Pending.empty()) {
    const Constant *C = Pending.pop_back_val();
    const auto *Variable = dyn_cast<GlobalVariable>(C);
    auto Follow = [&](const User &From) {
      for (const Value *Operand : From.operand_values())
        if (const auto *Next = dyn_cast_or_null<Constant>(Operand);
            Next && !isa<ConstantData>(Next) && Seen.insert(Next).second)
          Pending.push_back(Next);
    };
    if (const auto *F = dyn_cast<Function>(C))
      for_each(instructions(F), Follow);
    else if (!Variable)
      Follow(*C);
    else if (Variable->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      Bytes +=
          Kernel.getDataLayout().getTypeAllocSize(Variable->getValueType());
  }
  return Bytes;
}

static ModuleFacts::Kernel addEntry(Function &Kernel) {
  ModuleFacts::Kernel Facts;
  Facts.StaticShared = staticSharedOf(Kernel);
  Facts.MostThreads = Kernel.getFnAttributeAsParsedInteger("nvvm.maxntid");
  const DataLayout &Layout = Kernel.getDataLayout();
  IRBuilder<> Builder(Kernel.getContext());
  Function *Entry = Function::Create(
      FunctionType::get(Builder.getVoidTy(), Builder.getPtrTy(), false),
      GlobalValue::ExternalLinkage, EntryPrefix + Kernel.getName(),
      Kernel.getParent());
  Builder.SetInsertPoint(BasicBlock::Create(Kernel.getContext(), "", Entry));

  SmallVector<Value *> Arguments;
  for (Argument &A : Kernel.args()) {
    Type *T = A.hasByValAttr() ? A.getParamByValType() : A.getType();
    Align Alignment =
        std::max(Layout.getABITypeAlign(T),
                 A.hasByValAttr() ? A.getParamAlign().valueOrOne() : Align());
    size_t Size = Layout.getTypeAllocSize(T);
    Facts.ParameterSizes.push_back(Size);
    Facts.ParameterBytes = alignTo(Facts.ParameterBytes, Alignment) + Size;

    Value *Given = Builder.CreateLoad(
        Builder.getPtrTy(),
        Builder.CreateConstGEP1_32(Builder.getPtrTy(), Entry->getArg(0),
                                   A.getArgNo()));
    if (!A.hasByValAttr()) {
      Given = Builder.CreateLoad(T, Given);
    } else if (!Kernel.getAttributes().hasParamAttr(A.getArgNo(),
                                                    "nvvm.grid_constant")) {
      AllocaInst *Own = Builder.CreateAlloca(T);
      Own->setAlignment(Alignment);
      Builder.CreateMemCpy(Own, Alignment, Given, Align(), Size);
      Given = Own;
    }
    A.removeAttr(Attribute::ByVal);
    Arguments.push_back(Given);
  }
  Builder.CreateCall(&Kernel, Arguments);
  Builder.CreateRetVoid();
  return Facts;
}

/// The host has functions of these names, which a kernel must never run.
static void bindExternal(Function &F) {
  if (is_contained({"vprintf", "__assertfail", "malloc", "free"}, F.getName()))
    return F.setName("ferry_sim_" + F.getName().ltrim('_'));
  IRBuilder<> Builder(BasicBlock::Create(F.getContext(), "", &F));
  F.setAttributes({});
  if (F.getName() == "__nvvm_reflect") {
    Builder.CreateRet(Builder.getInt32(0));
    return;
  }
  refuse(Builder, "the external function '" + demangle(F.getName()) + "'");
  Builder.CreateUnreachable();
}

Expected<ModuleFacts> ferry::sim::retarget(Module &M, const Triple &Host,
                                           const DataLayout &Layout) {
  // Each simulated thread has its stack at another address, with a guard page.
  if (GlobalVariable *Floor = M.getNamedGlobal(format::StackFloorVariable))
    for (User *U : make_early_inc_range(Floor->users()))
      if (auto *Store = dyn_cast<StoreInst>(U))
        Store->eraseFromParent();
  if (any_of(M, [](const Function &F) {
        return F.isVarArg() && !F.isIntrinsic();
      })) {
    // Clang has expanded each va_arg for the device's calling convention.
    ModuleAnalysisManager Unused;
    ExpandVariadicsPass(ExpandVariadicsMode::Lowering).run(M, Unused);
  }
  ModuleFacts Facts;
  SmallVector<Function *> Functions(make_pointer_range(M));
  for (Function *F : Functions)
    if (F->hasKernelCallingConv() && !F->isDeclaration())
      Facts.Kernels[F->getName()] = addEntry(*F);
  if (Error Failure = placeVariables(M, Facts))
    return Failure;

  for (Function *F : Functions) {
    if (F->isIntrinsic())
      continue;
    defineEdgeCases(*F);
    ptx::expand(*F);
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I))
        lowerCall(*Call);
    addLockSteps(*F);
    instrument(*F);
  }
  for (Function *F : Functions) {
    if (F->isIntrinsic())
      continue;
    if (F->isDeclaration())
      bindExternal(*F);
    if (F->hasKernelCallingConv())
      F->setCallingConv(CallingConv::C);
    if (!F->isDeclaration()) {
      F->setLinkage(GlobalValue::InternalLinkage);
      // The host's back end knows the C library by name. It would expand the
      // module's own memcmp with no checks, and lower llvm.memmove to a call of
      // the module's own memmove.
      F->setName("device." + F->getName());
    }
    F->removeFnAttr("target-cpu");
    F->removeFnAttr("target-features");
  }
  for (Function &F : make_early_inc_range(M))
    if (F.isDeclaration() && F.use_empty())
      F.eraseFromParent();
  StripDebugInfo(M);
  M.setTargetTriple(Host);
  M.setDataLayout(Layout);
  return Facts;
}
