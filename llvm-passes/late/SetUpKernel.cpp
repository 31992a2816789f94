//===- SetUpKernel.cpp - Variables that the runtime sets ------------------===//
//
// Device code needs two facts that hold for a whole context, and so are not in
// a launch's frame: where the stack ends, and where output to stderr goes. Only
// a kernel can tell the stack's address, so a kernel sets both:
//
//   define ptx_kernel void @ferry_set_up(i64 %room, i64 %log) {
//     if (%room) @ferry_stack_floor = address of a local - %room
//     if (%log) @ferry_error_log = %log
//   }
//
// With -fgpu-rdc all files share the variables. A file whose kernels call into
// others has the kernel too, since those others may have none to register.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/late/SetUpKernel.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ferry;
using namespace llvm;

static GlobalVariable *variable(IRBuilderBase &Builder, StringRef Name) {
  return setUpVariable(*Builder.GetInsertBlock()->getModule(), Name);
}

Value *ferry::loadSetUpVariable(IRBuilderBase &Builder, StringRef Name) {
  LoadInst *Load =
      Builder.CreateLoad(Builder.getInt64Ty(), variable(Builder, Name));
  Load->setMetadata(LLVMContext::MD_invariant_load,
                    MDNode::get(Builder.getContext(), {}));
  return Load;
}

Value *ferry::stackAddress(IRBuilderBase &Builder) {
  return Builder.CreatePtrToInt(Builder.CreateAlloca(Builder.getInt8Ty()),
                                Builder.getInt64Ty());
}

static bool needsSetUpKernel(const Module &M) {
  format::Manifest Manifest;
  std::string Ignored;
  auto Found = findManifests(M);
  if (Found.empty() || M.getFunction(format::SetUpKernel) ||
      !decode(Found.front().second, Manifest, Ignored))
    return false;
  return any_of(Manifest.Kernels, [](const format::Kernel &K) {
    return K.Recurses || K.WritesLog || !K.Calls.empty();
  });
}

bool ferry::addSetUpKernel(Module &M) {
  if (!needsSetUpKernel(M))
    return false;
  IRBuilder<> Builder(M.getContext());
  Type *Word = Builder.getInt64Ty();
  Function *Kernel = Function::Create(
      FunctionType::get(Builder.getVoidTy(), {Word, Word}, false),
      GlobalValue::WeakODRLinkage, format::SetUpKernel, M);
  Kernel->setCallingConv(CallingConv::PTX_Kernel);
  Instruction *Return = ReturnInst::Create(
      M.getContext(), BasicBlock::Create(M.getContext(), "", Kernel));
  auto StoreIf = [&](Value *Given, Value *Stored, StringRef Name) {
    Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
        Builder.CreateIsNotNull(Given), Return, /*Unreachable=*/false));
    Builder.CreateStore(Stored, variable(Builder, Name));
    Builder.SetInsertPoint(Return);
  };
  Builder.SetInsertPoint(Return);
  Value *Room = Kernel->getArg(0), *Log = Kernel->getArg(1);
  StoreIf(Room, Builder.CreateSub(stackAddress(Builder), Room),
          format::StackFloorVariable);
  StoreIf(Log, Log, format::ErrorLogVariable);

  format::Manifest Manifest = takeManifest(M);
  Manifest.HasSetUpKernel = true;
  addBlob(M, format::BlobKind::Manifest, format::encode(Manifest));
  return true;
}
