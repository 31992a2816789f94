//===- ClangRegistration.cpp - How Clang registers kernels ----------------===//

#include "llvm-passes/host/ClangRegistration.h"

#include "llvm-passes/support/PTXNames.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ferry;
using namespace llvm;

namespace {

constexpr StringLiteral RegisterFunction = "__cudaRegisterFunction";
constexpr StringLiteral RegisterVariable = "__cudaRegisterVar";
constexpr unsigned CallHandle = 1, CallSymbol = 2, CallName = 3;

constexpr StringLiteral EntrySection = "llvm_offload_entries";
constexpr unsigned EntryHandle = 4, EntrySymbol = 5;

constexpr StringLiteral ModuleConstructor = "__cuda_module_ctor";

} // namespace

StringMap<KernelRegistration> KernelRegistration::findAll(Module &M) {
  StringMap<KernelRegistration> All;
  auto Add = [&](Value *Name, CallInst *Call, GlobalVariable *Entry) {
    if (StringRef Symbol; getConstantStringInfo(Name, Symbol)) {
      KernelRegistration &Found = All[Symbol];
      Found.Call = Call;
      Found.Entry = Entry;
    }
  };
  if (Function *Register = M.getFunction(RegisterFunction))
    for (User *U : Register->users())
      if (auto *Call = dyn_cast<CallInst>(U))
        Add(Call->getArgOperand(CallSymbol), Call, nullptr);
  for (GlobalVariable &Entry : M.globals())
    if (Entry.getSection() == EntrySection)
      Add(Entry.getInitializer()->getOperand(EntrySymbol), nullptr, &Entry);
  return All;
}

Function *KernelRegistration::stub() const {
  assert(!Call != !Entry && "only findAll() makes a registration");
  return dyn_cast<Function>(
      Call ? Call->getArgOperand(CallHandle)
           : Entry->getInitializer()->getOperand(EntryHandle));
}

void KernelRegistration::cloneFor(Constant *Handle, Constant *Symbol) const {
  assert(stub() && "this registers no kernel");
  if (Call) {
    auto *Clone = cast<CallInst>(Call->clone());
    Clone->insertAfter(Call->getIterator());
    Clone->setArgOperand(CallHandle, Handle);
    Clone->setArgOperand(CallSymbol, Symbol);
    Clone->setArgOperand(CallName, Symbol);
    return;
  }
  SmallVector<Constant *> Fields;
  for (Value *Field : Entry->getInitializer()->operands())
    Fields.push_back(cast<Constant>(Field));
  Fields[EntryHandle] = Handle;
  Fields[EntrySymbol] = Symbol;
  Module &M = *Entry->getParent();
  auto *EntryType = cast<StructType>(Entry->getValueType());
  auto *Clone = new GlobalVariable(
      M, EntryType, /*isConstant=*/true, GlobalValue::PrivateLinkage,
      ConstantStruct::get(EntryType, Fields), "ferry.entry");
  Clone->setSection(Entry->getSection());
  Clone->setAlignment(Entry->getAlign());
  appendToUsed(M, {Clone});
}

void ferry::escapeRegisteredNames(Module &M) {
  // Clang shares a string with the program's own literals, so it must stay.
  auto Escape = [&](Value *Name) -> Constant * {
    StringRef Symbol;
    if (!Name->getType()->isPointerTy() ||
        !getConstantStringInfo(Name, Symbol) || isASCII(Symbol))
      return nullptr;
    return IRBuilder<>(M.getContext())
        .CreateGlobalString(ptxName(Symbol), "ferry.symbol", 0, &M);
  };
  for (Function &Register : M)
    if (Register.getName().starts_with("__cudaRegister") &&
        Register.arg_size() > CallName)
      for (User *U : Register.users())
        if (auto *Call = dyn_cast<CallInst>(U))
          for (Use &Argument : Call->args())
            if (Constant *Escaped = Escape(Argument))
              Argument = Escaped;
  for (GlobalVariable &Entry : M.globals())
    if (Entry.getSection() == EntrySection)
      if (Constant *Escaped =
              Escape(Entry.getInitializer()->getOperand(EntrySymbol)))
        Entry.setInitializer(ConstantFoldInsertValueInstruction(
            Entry.getInitializer(), Escaped, EntrySymbol));
}

SmallVector<GlobalVariable *> ferry::findShadows(Module &M) {
  SmallVector<GlobalVariable *> Found;
  auto Add = [&](Value *Handle) {
    if (auto *Shadow = dyn_cast<GlobalVariable>(Handle);
        Shadow && !Shadow->isDeclaration())
      Found.push_back(Shadow);
  };
  if (Function *Register = M.getFunction(RegisterVariable))
    for (User *U : Register->users())
      if (auto *Call = dyn_cast<CallInst>(U))
        Add(Call->getArgOperand(CallHandle));
  for (GlobalVariable &Entry : M.globals())
    if (Entry.getSection() == EntrySection)
      Add(Entry.getInitializer()->getOperand(EntryHandle));
  return Found;
}

void ferry::setKernelRegistrationPriority(Module &M, int Priority) {
  transformGlobalCtors(M, [&](Constant *Entry) {
    auto *Constructor = cast<Constant>(Entry->getOperand(1));
    if (Constructor->getName() != ModuleConstructor)
      return Entry;
    LLVMContext &Context = M.getContext();
    return ConstantStruct::get(
        cast<StructType>(Entry->getType()),
        ConstantInt::get(Type::getInt32Ty(Context), Priority), Constructor,
        Constant::getNullValue(PointerType::getUnqual(Context)));
  });
}
