//===- PrepareResidency.cpp - Host code for data that stays on a device ---===//
//
// With heap.cfg, the runtime guards the pages of large data. A guard covers
// whole pages, so a large variable is aligned and padded, and a constructor
// tells libferry_heap that the padding is the variable's:
//
//   @table = global { [20000 x i32], [1920 x i8] } zeroinitializer, align 4096
//
// Some functions must not meet a guarded page. libferry_heap takes their place
// in shared libraries, but a program may link them statically. So a call of one
// that HostCalls.def lists goes to the library, with the function and its
// arguments:
//
//   ferry_heap_call_cudaMemcpy(cudaMemcpy, {To, From, Size, Kind})
//
// Any other function of CUDA or NVIDIA's libraries may use host data too, so
// each pointer that it is given goes to ferry_heap_before_cuda_call or
// ferry_heap_before_call first.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/host/PrepareResidency.h"

#include "llvm-passes/host/WeakHooks.h"
#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/IRUtils.h"
#include "runtime/format/GuardedPages.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ferry;
using namespace llvm;

/// The most arguments that a LIBRARY_CALL has.
static constexpr unsigned MaxArguments = 12;

/// The program may be linked without libferry_heap, so \p Name is weak. This
/// calls it before \p At if it is there.
static void callIfPresent(Instruction &At, StringRef Name,
                          ArrayRef<Value *> Arguments) {
  IRBuilder<> Builder(&At);
  FunctionCallee Hook = declareWeakHook(
      *At.getModule(), Name,
      FunctionType::get(Builder.getVoidTy(),
                        {Arguments[0]->getType(), Arguments[1]->getType()},
                        false));
  const DebugLoc Place = At.getDebugLoc();
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      Builder.CreateIsNotNull(Hook.getCallee()), &At, /*Unreachable=*/false));
  Builder.CreateCall(Hook, Arguments)->setDebugLoc(Place);
}

void ferry::padLargeVariables(Module &M) {
  Function *Add = nullptr, *Remove = nullptr;
  for (GlobalVariable &G : M.globals()) {
    if (G.isDeclarationForLinker() || G.isConstant() || G.isThreadLocal() ||
        G.hasSection() || G.hasAppendingLinkage())
      continue;
    const uint64_t Size = M.getDataLayout().getTypeAllocSize(G.getValueType());
    // The shadow of a device variable has no value.
    if (Size < format::MinResidentSize || isa<UndefValue>(G.getInitializer()))
      continue;
    G.setAlignment(
        std::max(G.getAlign().valueOrOne(), Align(format::HostPageSize)));
    // The linker may take another file's definition, which has no padding.
    if (G.isWeakForLinker())
      continue;
    // Its end must not be the start of the next variable.
    Type *Padding =
        ArrayType::get(Type::getInt8Ty(M.getContext()),
                       alignTo(Size + 1, format::HostPageSize) - Size);
    G.replaceInitializer(ConstantStruct::getAnon(
        {G.getInitializer(), Constant::getNullValue(Padding)},
        /*Packed=*/true));
    if (!Add) {
      // They come before and after all of the program's own.
      constexpr int Priority = 101;
      appendToGlobalCtors(
          M, Add = defineEmptyFunction(M, "ferry.add_variables"), Priority);
      appendToGlobalDtors(
          M, Remove = defineEmptyFunction(M, "ferry.remove_variables"),
          Priority);
    }
    Value *Arguments[] = {
        &G, ConstantInt::get(Type::getInt64Ty(M.getContext()), Size)};
    callIfPresent(Add->back().back(), "ferry_heap_add_variable", Arguments);
    callIfPresent(Remove->back().back(), "ferry_heap_remove_variable",
                  Arguments);
  }
}

static bool fitsRegister(const Type *T) {
  return T->isPointerTy() ||
         (T->isIntegerTy() && T->getIntegerBitWidth() <= 64);
}

static void redirect(Function &Original) {
  FunctionType *Signature = Original.getFunctionType();
  if (Signature->isVarArg() || Signature->getNumParams() > MaxArguments ||
      !Signature->getReturnType()->isIntegerTy(32) ||
      !all_of(Signature->params(), fitsRegister) ||
      Original.getAttributes().hasAttrSomewhere(Attribute::ByVal))
    return;
  Type *Word = Type::getInt64Ty(Original.getContext()),
       *Pointer = Original.getType();
  auto CallHook = [&](IRBuilder<> &Builder, FunctionCallee Hook,
                      const SmallVector<Value *> &Arguments) {
    BasicBlock &Entry = Builder.GetInsertBlock()->getParent()->getEntryBlock();
    Value *Words = IRBuilder<>(&Entry.front())
                       .CreateAlloca(Word, Builder.getInt32(MaxArguments));
    for (unsigned I = 0; I < MaxArguments; ++I) {
      Value *Each = I < Arguments.size() ? Arguments[I] : Builder.getInt64(0);
      Builder.CreateStore(Each->getType()->isPointerTy()
                              ? Builder.CreatePtrToInt(Each, Word)
                              : Builder.CreateZExt(Each, Word),
                          Builder.CreateConstGEP1_32(Word, Words, I));
    }
    return Builder.CreateTrunc(Builder.CreateCall(Hook, {&Original, Words}),
                               Signature->getReturnType());
  };
  wrapWithWeakHook(Original, ".guarded",
                   ("ferry_heap_call_" + Original.getName()).str(),
                   FunctionType::get(Word, {Pointer, Pointer}, false),
                   isDirectCall, CallHook);
}

static bool isInNvidiaLibrary(StringRef Name) {
  return any_of(std::initializer_list<StringRef>{"cublas", "cudnn", "cudss",
                                                 "cufft", "curand", "cusolver",
                                                 "cusparse", "cutensor", "nccl",
                                                 "nvjpeg"},
                [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

static void announcePointers(Function &Callee, StringRef Hook) {
  Value *Name = nullptr;
  for (User *U : SmallVector<User *>(Callee.users())) {
    auto *Call = dyn_cast<CallBase>(U);
    if (!Call || Call->getCalledOperand() != &Callee)
      continue;
    if (!Name)
      Name = IRBuilder<>(Call).CreateGlobalString(Callee.getName(),
                                                  "ferry.callee");
    for (Value *Argument : Call->args())
      if (Argument->getType()->isPointerTy() && !isa<AllocaInst>(Argument))
        callIfPresent(*Call, Hook, {Argument, Name});
  }
}

void ferry::redirectHostCalls(Module &M) {
  static const StringSet<> Listed = {
#define LIBRARY_CALL(Name, ...) #Name,
#include "runtime/format/HostCalls.def"
  };
  for (Function *F : SmallVector<Function *>(make_pointer_range(M))) {
    if (!F->isDeclaration() || F->use_empty())
      continue;
    const StringRef Name = F->getName();
    if (Listed.contains(Name))
      redirect(*F);
    else if (isInNvidiaLibrary(Name))
      announcePointers(*F, "ferry_heap_before_call");
    // The runtime's hook for a launch opens its arguments.
    else if (Name.starts_with("cuda") && !Name.starts_with("cudaLaunch"))
      announcePointers(*F, "ferry_heap_before_cuda_call");
  }
}
