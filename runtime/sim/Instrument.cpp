//===- Instrument.cpp - Tell the simulator of accesses and calls ----------===//
//
//   store float %x, ptr %p  ->  %q = call ptr @ferry_sim_access(ptr %p, ...)
//                               store float %x, ptr %q
//                               call void @ferry_sim_stored()
//
//   call void %f()          ->  call void @ferry_sim_enter(i32 <site>)
//                               call void @ferry_sim_check_callee(ptr %f)
//                               call void %f()
//                               call void @ferry_sim_leave()
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Execution.h"
#include "runtime/sim/Retarget.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry::sim;
using namespace llvm;

static void callBefore(Instruction &I, StringRef Name,
                       ArrayRef<Value *> Arguments = {}) {
  IRBuilder<> Builder(&I);
  callSimulator(Builder, Name, Builder.getVoidTy(), Arguments);
}

static void checkOperand(Instruction &I, unsigned Operand, Value *Size,
                         MaybeAlign Alignment, unsigned Flags) {
  Value *Pointer = I.getOperand(Operand), *Base = getUnderlyingObject(Pointer);
  const DataLayout &Layout = I.getDataLayout();
  const auto *Known = dyn_cast<ConstantInt>(Size);
  IRBuilder<> Builder(&I);
  auto Generic = [&](Value *V) {
    return Builder.CreatePointerBitCastOrAddrSpaceCast(V, Builder.getPtrTy());
  };
  Size = Builder.CreateZExtOrTrunc(Size, Builder.getInt64Ty());

  if (auto *Slot = dyn_cast<AllocaInst>(Base); Slot && Slot->isStaticAlloca()) {
    const uint64_t Extent = *Slot->getAllocationSize(Layout);
    int64_t Offset = 0;
    if (GetPointerBaseWithConstantOffset(Pointer, Offset, Layout) == Slot &&
        Known && Offset >= 0 && Offset + Known->getZExtValue() <= Extent)
      return;
    callBefore(I, "access_local",
               {Generic(Pointer), Size, Builder.getInt32(Flags), Generic(Slot),
                Builder.getInt64(Extent), currentSite(Builder)});
  }

  const unsigned Space = Pointer->getType()->getPointerAddressSpace();
  Flags |= Space == NVPTXAS::ADDRESS_SPACE_GLOBAL   ? AccessGlobal
           : Space == NVPTXAS::ADDRESS_SPACE_SHARED ? AccessShared
                                                    : AccessPlain;
  // The back end joins neighbours into one access of up to 16 bytes, where the
  // IR claims that alignment.
  const uint64_t Needed =
      std::min<uint64_t>(Alignment.valueOrOne().value(), 16);
  Value *Bytes = callSimulator(
      Builder, "access", Builder.getPtrTy(),
      {Generic(Pointer), Size, Builder.getInt32(Needed),
       Builder.getInt32(Flags), Generic(Base), currentSite(Builder)});
  I.setOperand(Operand, Builder.CreatePointerBitCastOrAddrSpaceCast(
                            Bytes, Pointer->getType()));
  if (Flags & AccessWrite)
    callBefore(*I.getNextNode(), "stored");
}

/// CUDA's atomicAdd and its like are relaxed, but seq_cst in IR.
static bool isCudaAtomic(const Instruction &I) {
  const DILocation *At = I.getDebugLoc();
  return At && At->getFilename().ends_with("__clang_cuda_device_functions.h");
}

static unsigned flagsFor(const Instruction &I, AtomicOrdering Order) {
  return (I.isAtomic() ? AccessAtomic : AccessPlain) |
         (I.isVolatile() ? AccessVolatile : AccessPlain) |
         (isReleaseOrStronger(Order) && !isCudaAtomic(I) ? AccessRelease
                                                         : AccessPlain) |
         (Order == AtomicOrdering::Release ? AccessOnlyRelease : AccessPlain);
}

/// To keep a value in a register, LICM loads it before the loop, even if only
/// some threads go on to use it. That load has no line.
static bool isPromoted(const LoadInst &Load) {
  return !Load.getDebugLoc() && any_of(Load.users(), IsaPred<PHINode>);
}

static void checkAccesses(Instruction &I) {
  auto SizeOf = [&](Type *T) {
    return ConstantInt::get(Type::getInt64Ty(I.getContext()),
                            I.getDataLayout().getTypeStoreSize(T));
  };
  auto CheckUpdate = [&](unsigned Flags) {
    ConstantInt *Size = SizeOf(I.getOperand(1)->getType());
    checkOperand(I, 0, Size, Align(Size->getZExtValue()),
                 Flags | AccessWrite |
                     (I.use_empty() ? AccessPlain : AccessMaySpin));
  };
  if (auto *Load = dyn_cast<LoadInst>(&I)) {
    checkOperand(I, 0, SizeOf(I.getType()), Load->getAlign(),
                 Load->isSimple()
                     ? (isPromoted(*Load) ? AccessSpeculated : AccessPlain)
                     : flagsFor(I, AtomicOrdering::Monotonic) | AccessMaySpin);
  } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
    checkOperand(I, 1, SizeOf(I.getOperand(0)->getType()), Store->getAlign(),
                 flagsFor(I, Store->getOrdering()) | AccessWrite);
  } else if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    CheckUpdate(flagsFor(I, Update->getOrdering()));
  } else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
    CheckUpdate(flagsFor(I, Swap->getSuccessOrdering()) | AccessCompare);
  } else if (auto *Bulk = dyn_cast<MemIntrinsic>(&I)) {
    if (auto *Copy = dyn_cast<MemTransferInst>(&I))
      checkOperand(I, 1, Bulk->getLength(), Copy->getSourceAlign(),
                   AccessPlain);
    checkOperand(I, 0, Bulk->getLength(), Bulk->getDestAlign(), AccessWrite);
  } else if (auto *Call = dyn_cast<CallInst>(&I)) {
    for (unsigned Index = 0; Index < Call->arg_size(); ++Index)
      if (Type *Copied = Call->getParamByValType(Index))
        checkOperand(I, Index, SizeOf(Copied), {}, AccessPlain);
  }
  if (I.isAtomic())
    setAtomicSyncScopeID(&I, SyncScope::System);
}

/// Keeps the thread's call chain, unless the callee has no use for it.
static void trackCall(CallInst &Call) {
  StringRef Name = Call.getCalledOperand()->getName();
  if (Call.getIntrinsicID() ||
      (Name.consume_front("ferry_sim_") && Name != "trap" && Name != "refuse"))
    return;
  IRBuilder<> Builder(&Call);
  callBefore(Call, "enter", currentSite(Builder));
  if (!isa<Function>(Call.getCalledOperand()))
    callBefore(Call, "check_callee", Call.getCalledOperand());
  callBefore(*Call.getNextNode(), "leave");
  Call.setTailCallKind(CallInst::TCK_None);
}

void ferry::sim::instrument(Function &F) {
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    checkAccesses(*I);
    if (auto *Call = dyn_cast<CallInst>(I)) {
      trackCall(*Call);
    } else if (isa<FenceInst>(I)) {
      // One thread runs at a time, so only the search for races needs to know.
      callBefore(*I, "fence");
      I->eraseFromParent();
    } else if (IRBuilder<> Builder(I); isa<UnreachableInst>(I)) {
      // On a GPU this ends the thread, and here it would run into other code.
      trackCall(*cast<CallInst>(
          callSimulator(Builder, "trap", Builder.getVoidTy(), {})));
    }
  }
}
