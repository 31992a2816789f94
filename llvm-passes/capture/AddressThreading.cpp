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
// the address in a __shared__ cell. Every thread writes the same value there
// when the kernel starts, so no barrier is needed.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/AddressThreading.h"

#include "llvm-passes/capture/OffsetTables.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace llvm;

namespace {

class AddressThreader {
public:
  AddressThreader(ArrayRef<GlobalVariable *> Variables,
                  ArrayRef<KernelEntry> Kernels)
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
    return !isEntry(F) && !readsSharedCells(F);
  }

  void findNeeds();
  GlobalVariable *cellOf(GlobalVariable &Variable);
  void loadCells(Function &F);
  void fillCells(const KernelEntry &Kernel);
  void passAddresses(Function &Old, Function &New);

  /// Null if the analysis found that no thread reaches a use of it in \p F.
  Value *addressIn(const Function &F, GlobalVariable &Variable) const {
    Value *Known = Addresses.lookup({&F, &Variable});
    return Known ? Known : Constant::getNullValue(Variable.getType());
  }

  ArrayRef<GlobalVariable *> Variables;
  ArrayRef<KernelEntry> Kernels;
  MapVector<Function *, SetVector<GlobalVariable *>> Needs;
  DenseSet<const Function *> Entries;
  SmallVector<Function *> CellReaders;
  DenseMap<GlobalVariable *, GlobalVariable *> SharedAddressCells;
  DenseMap<std::pair<const Function *, const GlobalVariable *>, Value *>
      Addresses;
};

} // namespace

/// A function needs each address that it uses, or must pass to a callee.
void AddressThreader::findNeeds() {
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

GlobalVariable *AddressThreader::cellOf(GlobalVariable &Variable) {
  GlobalVariable *&Cell = SharedAddressCells[&Variable];
  if (!Cell) {
    Type *Pointer = Variable.getType();
    Cell = new GlobalVariable(
        *Variable.getParent(), Pointer, /*isConstant=*/false,
        GlobalValue::InternalLinkage, UndefValue::get(Pointer), "ferry_slot",
        nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
    Cell->setAlignment(Align(8));
  }
  return Cell;
}

void AddressThreader::loadCells(Function &F) {
  CellReaders.push_back(&F);
  IRBuilder<> Builder(&F.getEntryBlock(), F.getEntryBlock().begin());
  for (GlobalVariable *Variable : Needs[&F])
    Addresses[{&F, Variable}] =
        Builder.CreateLoad(Variable->getType(), cellOf(*Variable));
}

void AddressThreader::fillCells(const KernelEntry &Kernel) {
  SetVector<GlobalVariable *> Wanted;
  for (Function *Reader : CellReaders)
    if (Kernel.Reaches.contains(Reader))
      Wanted.insert_range(Needs[Reader]);
  IRBuilder<> Builder(Kernel.Start);
  for (GlobalVariable *Variable : Wanted)
    Builder.CreateStore(addressIn(*Kernel.Start->getFunction(), *Variable),
                        cellOf(*Variable));
}

/// Redirects the calls of \p Old to \p New, which takes the addresses too.
void AddressThreader::passAddresses(Function &Old, Function &New) {
  for (User *U : make_early_inc_range(Old.users())) {
    auto *Call = dyn_cast<CallInst>(U);
    if (!Call)
      continue;
    SmallVector<Value *> Arguments(Call->args());
    for (GlobalVariable *Variable : Needs[&Old])
      Arguments.push_back(addressIn(*Call->getFunction(), *Variable));
    CallInst *NewCall =
        CallInst::Create(&New, Arguments, "", Call->getIterator());
    NewCall->setAttributes(Call->getAttributes());
    NewCall->setCallingConv(Call->getCallingConv());
    NewCall->copyIRFlags(Call);
    NewCall->copyMetadata(*Call);
    NewCall->takeName(Call);
    Call->replaceAllUsesWith(NewCall);
    Call->eraseFromParent();
  }
  Old.replaceAllUsesWith(&New);
  New.takeName(&Old);
  New.setLinkage(GlobalValue::InternalLinkage);
}

void AddressThreader::run() {
  findNeeds();

  for (const KernelEntry &Kernel : Kernels)
    for (auto [Variable, Address] : Kernel.Addresses)
      Addresses[{Kernel.Start->getFunction(), Variable}] = Address;
  SmallVector<std::pair<Function *, Function *>> Replaced;
  for (auto &[F, Needed] : Needs) {
    if (takesParameters(*F)) {
      Function *New = appendParameters(
          *F, SmallVector<Type *>(Needed.size(), Variables[0]->getType()));
      for (auto [Variable, Added] :
           zip(Needed, drop_begin(New->args(), F->arg_size())))
        Addresses[{New, Variable}] = &Added;
      Replaced.emplace_back(F, New);
    } else if (!isEntry(*F)) {
      loadCells(*F);
    }
  }
  for (const KernelEntry &Kernel : Kernels)
    fillCells(Kernel);
  for (auto [Old, New] : Replaced)
    passAddresses(*Old, *New);
  for (auto [Old, New] : Replaced)
    Old->eraseFromParent();

  for (GlobalVariable *Variable : Variables) {
    for (Use &U : make_early_inc_range(Variable->uses()))
      if (auto *I = dyn_cast<Instruction>(U.getUser()))
        U.set(addressIn(*I->getFunction(), *Variable));
    Variable->replaceAllUsesWith(Constant::getNullValue(Variable->getType()));
    Variable->eraseFromParent();
  }
}

bool ferry::readsSharedCells(const Function &F) {
  return !F.hasKernelCallingConv() &&
         (F.isVarArg() || isCalledThroughPointer(F));
}

void ferry::threadAddresses(ArrayRef<GlobalVariable *> Variables,
                            MutableArrayRef<KernelEntry> Kernels) {
  assert(none_of(Variables, [](auto *V) { return V->getAddressSpace(); }) &&
         "the address of a copy is a generic pointer");
  for (GlobalVariable *Variable : Variables)
    Variable->setInitializer(nullptr);
  convertUsersOfConstantsToInstructions(SmallVector<Constant *>(Variables));
  SmallVector<GlobalVariable *> All(Variables);
  useOffsetTables(All, Kernels);
  AddressThreader(All, Kernels).run();
}
