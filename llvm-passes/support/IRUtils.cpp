//===- IRUtils.cpp - Small edits that several passes make -----------------===//

#include "llvm-passes/support/IRUtils.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

bool ferry::isMissingOnDevice(const Function &F) {
  StringRef Name = F.getName();
  return F.isDeclaration() && !F.isIntrinsic() && !F.use_empty() &&
         !F.hasKernelCallingConv() &&
         !is_contained({"vprintf", PrintToStderr, "malloc", "free",
                        "__assertfail", "__nvvm_reflect", "__cxa_pure_virtual",
                        "__cxa_deleted_virtual"},
                       Name) &&
         (F.hasMetadata(InferredFunctionTag) || !Name.starts_with("__") ||
          Name.starts_with("__cxa_") || Name.starts_with("__atomic_") ||
          Name == "__dynamic_cast") &&
         !Name.starts_with("cuda");
}

bool ferry::isLibdevice(const Function &F) {
  return F.getName().starts_with("__nv_");
}

bool ferry::needsLibdevice(const Module &M) {
  return any_of(
      M, [](const Function &F) { return F.isDeclaration() && isLibdevice(F); });
}

bool ferry::isStockCode(const Module &M, const Annotations &Notes) {
  return !Notes.Module.InSession && none_of(M, [](const Function &F) {
    return F.hasMetadata(InferredFunctionTag) ||
           F.getName().starts_with(UnsupportedPrefix);
  });
}

bool ferry::isCalledThroughPointer(const Function &F) {
  return F.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/false,
                           /*IgnoreAssumeLikeCalls=*/true,
                           /*IgnoreLLVMUsed=*/true);
}

void ferry::forEachMention(Value &Global, function_ref<void(Value &)> Visit) {
  for (User *U : Global.users()) {
    if (isa<Instruction, GlobalValue>(U))
      Visit(*U);
    else
      forEachMention(*U, Visit);
  }
}

void ferry::addBlob(Module &M, format::BlobKind Kind, StringRef Contents) {
  Constant *Bytes = ConstantDataArray::getString(
      M.getContext(), format::wrapBlob(Kind, Contents), /*AddNull=*/false);
  auto *Blob = new GlobalVariable(
      M, Bytes->getType(), /*isConstant=*/true, GlobalValue::InternalLinkage,
      Bytes,
      Kind == format::BlobKind::Manifest ? "ferry_manifest" : "ferry_bitcode",
      nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  appendToCompilerUsed(M, {Blob});
}

SmallVector<std::pair<GlobalVariable *, std::string>, 1>
ferry::findManifests(const Module &M) {
  SmallVector<std::pair<GlobalVariable *, std::string>, 1> Found;
  for (const GlobalVariable &Global : M.globals()) {
    const auto *Data = dyn_cast_if_present<ConstantDataArray>(
        Global.hasInitializer() ? Global.getInitializer() : nullptr);
    // The simulator's bitcode has a copy of the manifest inside it.
    if (!Data || !Data->isString() ||
        !Global.getName().starts_with("ferry_manifest"))
      continue;
    format::Image Image;
    Image.Bytes = Data->getAsString();
    for (std::string &Bytes : findBlobs(format::BlobKind::Manifest, Image))
      Found.emplace_back(const_cast<GlobalVariable *>(&Global),
                         std::move(Bytes));
  }
  return Found;
}

ferry::format::Manifest ferry::takeManifest(Module &M) {
  format::Manifest Manifest;
  auto Found = findManifests(M);
  if (Found.empty())
    return Manifest;
  GlobalVariable *Blob = Found.front().first;
  if (std::string Reason; !decode(Found.front().second, Manifest, Reason)) {
    M.getContext().emitError("ferry: " + Reason);
    return {};
  }
  removeFromUsedLists(M, [&](Constant *Used) { return Used == Blob; });
  Blob->removeDeadConstantUsers();
  Blob->eraseFromParent();
  return Manifest;
}

GlobalVariable *ferry::setUpVariable(Module &M, StringRef Name) {
  Type *Word = Type::getInt64Ty(M.getContext());
  return M.getOrInsertGlobal(Name, Word, [&] {
    auto *Made = new GlobalVariable(
        M, Word, /*isConstant=*/false, GlobalValue::WeakAnyLinkage,
        Constant::getNullValue(Word), Name, nullptr,
        GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
    Made->setAlignment(Align(8));
    return Made;
  });
}

void ferry::addAddressKernel(Module &M, StringRef Symbol,
                             ArrayRef<Constant *> Addresses) {
  IRBuilder<> Builder(M.getContext());
  Function *Kernel = Function::Create(
      FunctionType::get(Builder.getVoidTy(), Builder.getPtrTy(), false),
      GlobalValue::WeakODRLinkage, Symbol, M);
  Kernel->setCallingConv(CallingConv::PTX_Kernel);
  Builder.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Kernel));
  for (auto [Index, Address] : enumerate(Addresses))
    Builder.CreateStore(Address,
                        Builder.CreateConstGEP1_64(Builder.getPtrTy(),
                                                   Kernel->getArg(0), Index));
  Builder.CreateRetVoid();
}

Function *ferry::defineEmptyFunction(Module &M, const Twine &Name) {
  LLVMContext &Context = M.getContext();
  Function *F = Function::createWithDefaultAttr(
      FunctionType::get(Type::getVoidTy(Context), false),
      GlobalValue::InternalLinkage, 0, Name, &M);
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", F));
  return F;
}

BasicBlock::iterator ferry::gatherAllocas(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  const BasicBlock::iterator Start = Entry.getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &I : make_early_inc_range(make_range(Start, Entry.end())))
    if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->isStaticAlloca())
      Slot->moveBefore(Start);
  return Start;
}

bool ferry::isOnlyLoadedFrom(const Use &U) {
  return isa<LoadInst>(U.getUser()) ||
         (isa<GEPOperator, AddrSpaceCastOperator>(U.getUser()) &&
          all_of(U.getUser()->uses(), isOnlyLoadedFrom));
}

GlobalVariable *ferry::moveToAddressSpace(GlobalVariable &Old,
                                          unsigned AddressSpace) {
  auto *New = new GlobalVariable(
      *Old.getParent(), Old.getValueType(), Old.isConstant(), Old.getLinkage(),
      Old.hasInitializer() ? Old.getInitializer() : nullptr, "", &Old,
      Old.getThreadLocalMode(), AddressSpace);
  New->copyAttributesFrom(&Old);
  New->copyMetadata(&Old, 0);
  New->setComdat(Old.getComdat());
  New->takeName(&Old);
  Old.replaceAllUsesWith(
      ConstantExpr::getPointerBitCastOrAddrSpaceCast(New, Old.getType()));
  Old.eraseFromParent();
  return New;
}

Function *ferry::appendParameters(Function &Old, ArrayRef<Type *> Extra) {
  SmallVector<Type *> Parameters(Old.getFunctionType()->params());
  append_range(Parameters, Extra);
  Function *New = Function::Create(
      FunctionType::get(Old.getReturnType(), Parameters, /*isVarArg=*/false),
      Old.getLinkage(), Old.getAddressSpace());
  Old.getParent()->getFunctionList().insert(Old.getIterator(), New);
  New->copyAttributesFrom(&Old);
  New->copyMetadata(&Old, 0);
  Old.clearMetadata();
  New->splice(New->begin(), &Old);
  for (auto [From, To] : zip(Old.args(), New->args())) {
    From.replaceAllUsesWith(&To);
    To.takeName(&From);
  }
  return New;
}

void ferry::discardCode(Module &M) {
  M.dropAllReferences();
  for (GlobalValue *Global :
       SmallVector<GlobalValue *>(make_pointer_range(M.global_values()))) {
    Global->replaceAllUsesWith(Constant::getNullValue(Global->getType()));
    Global->eraseFromParent();
  }
}
