//===- AddressThreading.cpp - Hand addresses down the call graph ----------===//
//
// Each launch has its own copy of a host variable, so the address cannot sit in
// a global. A function that needs it gets one more parameter, which costs
// nothing once the function is inlined:
//
//   define float @f()          { load float, ptr @gain }
//   define float @f(ptr %gain) { load float, ptr %gain }
//
// A function that is called through a pointer must keep its signature. It finds
// the address in a __shared__ slot. Every thread writes the same value there
// when the kernel starts, so no barrier is needed.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/AddressThreading.h"

#include "llvm-passes/support/IRUtils.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace llvm;

namespace {

class Threader {
public:
  Threader(ArrayRef<GlobalVariable *> Variables, ArrayRef<KernelEntry> Kernels)
      : Variables(Variables), Kernels(Kernels) {
    for (const KernelEntry &Kernel : Kernels)
      Entries.insert(Kernel.Start->getFunction());
  }

  void run();

private:
  bool isEntry(const Function &F) const {
    return F.hasKernelCallingConv() || Entries.contains(&F);
  }
  bool takesParameters(const Function &F) const {
    return !isEntry(F) && !F.isVarArg() && !isCalledThroughPointer(F);
  }

  void findNeeds();
  GlobalVariable *slotOf(GlobalVariable &Variable);
  void loadSlots(Function &F);
  void fillSlots(const KernelEntry &Kernel);
  void passAddresses(Function &Old, Function &New);

  /// Null where the analysis found that no thread comes to use it.
  Value *addressIn(const Function &F, GlobalVariable &Variable) const {
    Value *Known = Addresses.lookup({&F, &Variable});
    return Known ? Known : Constant::getNullValue(Variable.getType());
  }

  ArrayRef<GlobalVariable *> Variables;
  ArrayRef<KernelEntry> Kernels;
  MapVector<Function *, SetVector<GlobalVariable *>> Needs;
  DenseSet<const Function *> Entries;
  SmallVector<Function *> SlotReaders;
  DenseMap<GlobalVariable *, GlobalVariable *> Slots;
  DenseMap<std::pair<const Function *, const GlobalVariable *>, Value *>
      Addresses;
};

} // namespace

void Threader::findNeeds() {
  for (GlobalVariable *Variable : Variables) {
    SmallVector<Value *> Pending = {Variable};
    while (!Pending.empty())
      for (User *U : Pending.pop_back_val()->users())
        if (auto *I = dyn_cast<Instruction>(U))
          if (Function *F = I->getFunction();
              Needs[F].insert(Variable) && takesParameters(*F))
            Pending.push_back(F);
  }
}

GlobalVariable *Threader::slotOf(GlobalVariable &Variable) {
  GlobalVariable *&Slot = Slots[&Variable];
  if (!Slot) {
    Type *Pointer = Variable.getType();
    Slot = new GlobalVariable(
        *Variable.getParent(), Pointer, /*isConstant=*/false,
        GlobalValue::InternalLinkage, UndefValue::get(Pointer), "ferry_slot",
        nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
    Slot->setAlignment(Align(8));
  }
  return Slot;
}

void Threader::loadSlots(Function &F) {
  SlotReaders.push_back(&F);
  IRBuilder<> Builder(&F.getEntryBlock(), F.getEntryBlock().begin());
  for (GlobalVariable *Variable : Needs[&F])
    Addresses[{&F, Variable}] =
        Builder.CreateLoad(Variable->getType(), slotOf(*Variable));
}

void Threader::fillSlots(const KernelEntry &Kernel) {
  SetVector<GlobalVariable *> Wanted;
  for (Function *Reader : SlotReaders)
    if (Kernel.Reaches.contains(Reader))
      Wanted.insert_range(Needs[Reader]);
  IRBuilder<> Builder(Kernel.Start);
  for (GlobalVariable *Variable : Wanted)
    Builder.CreateStore(addressIn(*Kernel.Start->getFunction(), *Variable),
                        slotOf(*Variable));
}

void Threader::passAddresses(Function &Old, Function &New) {
  for (User *U : make_early_inc_range(Old.users())) {
    auto *Call = dyn_cast<CallInst>(U);
    if (!Call)
      continue;
    SmallVector<Value *> Arguments(Call->args());
    for (GlobalVariable *Variable : Needs[&Old])
      Arguments.push_back(addressIn(*Call->getFunction(), *Variable));
    CallInst *Longer =
        CallInst::Create(&New, Arguments, "", Call->getIterator());
    Longer->setAttributes(Call->getAttributes());
    Longer->setCallingConv(Call->getCallingConv());
    Longer->copyIRFlags(Call);
    Longer->copyMetadata(*Call);
    Longer->takeName(Call);
    Call->replaceAllUsesWith(Longer);
    Call->eraseFromParent();
  }
  Old.replaceAllUsesWith(&New);
  New.takeName(&Old);
  New.setLinkage(GlobalValue::InternalLinkage);
}

void Threader::run() {
  for (GlobalVariable *Variable : Variables)
    Variable->setInitializer(nullptr);
  convertUsersOfConstantsToInstructions(SmallVector<Constant *>(Variables));
  findNeeds();

  for (const KernelEntry &Kernel : Kernels)
    for (auto [Variable, Address] : Kernel.Addresses)
      Addresses[{Kernel.Start->getFunction(), Variable}] = Address;
  SmallVector<std::pair<Function *, Function *>> Lengthened;
  for (auto &[F, Needed] : Needs) {
    if (takesParameters(*F)) {
      Function *New = appendParameters(
          *F, SmallVector<Type *>(Needed.size(), Variables[0]->getType()));
      for (auto [Variable, Added] :
           zip(Needed, drop_begin(New->args(), F->arg_size())))
        Addresses[{New, Variable}] = &Added;
      Lengthened.emplace_back(F, New);
    } else if (!isEntry(*F)) {
      loadSlots(*F);
    }
  }
  for (const KernelEntry &Kernel : Kernels)
    fillSlots(Kernel);
  for (auto [Old, New] : Lengthened)
    passAddresses(*Old, *New);
  for (auto [Old, New] : Lengthened)
    Old->eraseFromParent();

  for (GlobalVariable *Variable : Variables) {
    for (Use &U : make_early_inc_range(Variable->uses()))
      if (auto *I = dyn_cast<Instruction>(U.getUser()))
        U.set(addressIn(*I->getFunction(), *Variable));
    Variable->replaceAllUsesWith(Constant::getNullValue(Variable->getType()));
    Variable->eraseFromParent();
  }
}

void ferry::threadAddresses(ArrayRef<GlobalVariable *> Variables,
                            ArrayRef<KernelEntry> Kernels) {
  Threader(Variables, Kernels).run();
}
