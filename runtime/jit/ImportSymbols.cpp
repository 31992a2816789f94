//===- ImportSymbols.cpp - Use the general code's addresses ---------------===//
//
// The addresses differ from run to run and from device to device, and a variant
// on disk must serve all. So they come from a table in constant memory, which
// is also where ptxas keeps the addresses of a module's own variables:
//
//   load i32, ptr addrspace(1) @count
//
//   %count = load ptr, ptr addrspace(4) @ferry_imports
//   load i32, ptr addrspace(1) addrspacecast(%count)
//
// This runs after the optimizer, which can tell two variables apart but not two
// loaded pointers.
//
//===----------------------------------------------------------------------===//

#include "runtime/jit/ImportSymbols.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/specialize/ExtractKernel.h"
#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ferry;
using namespace llvm;

static std::optional<uint32_t> symbolOf(const GlobalObject &Object) {
  const auto *F = dyn_cast<Function>(&Object);
  const Attribute Index =
      F ? F->getFnAttribute(SymbolAttribute)
        : cast<GlobalVariable>(Object).getAttribute(SymbolAttribute);
  uint32_t Number = 0;
  if (!to_integer(Index.getValueAsString(), Number))
    return std::nullopt;
  return Number;
}

static bool isAddressUse(const Use &U) {
  return !isDirectCall(U) || cast<GlobalValue>(U)->isDeclaration();
}

/// Lets the back end read constants through the read-only cache.
static void markInvariantLoads(Function &F) {
  for (Instruction &I : instructions(F)) {
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Load->isSimple())
      continue;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Load->getPointerOperand(), Objects);
    if (all_of(Objects, [](const Value *Object) {
          const auto *Variable = dyn_cast<GlobalVariable>(Object);
          return Variable && Variable->isConstant() && symbolOf(*Variable);
        }))
      Load->setMetadata(LLVMContext::MD_invariant_load,
                        MDNode::get(F.getContext(), {}));
  }
}

static Error loadAddress(GlobalObject &Symbol, Constant *Entry) {
  convertUsersOfConstantsToInstructions(&Symbol);
  DenseMap<Function *, Value *> Loaded;
  for (Use &U : make_early_inc_range(Symbol.uses())) {
    auto *User = dyn_cast<Instruction>(U.getUser());
    if (!User)
      return createStringError("a constant holds the address of '" +
                               sourceName(Symbol.getName()) + "'");
    if (!isAddressUse(U))
      continue;
    Value *&Address = Loaded[User->getFunction()];
    if (!Address) {
      IRBuilder<> Builder(&User->getFunction()->getEntryBlock().front());
      Address = Builder.CreateAddrSpaceCast(
          Builder.CreateLoad(Builder.getPtrTy(), Entry), Symbol.getType());
    }
    U.set(Address);
  }
  return Error::success();
}

Expected<std::vector<uint32_t>> jit::importSymbols(Module &M) {
  removeFromUsedLists(M, [](Constant *Used) {
    const auto *Object = dyn_cast<GlobalObject>(Used);
    return Object && symbolOf(*Object);
  });
  for (Function &F : M)
    markInvariantLoads(F);
  for (GlobalVariable &Each : M.globals()) {
    if (!symbolOf(Each))
      continue;
    Each.setInitializer(nullptr);
    Each.setLinkage(GlobalValue::ExternalLinkage);
  }
  runPipeline(M, "globaldce");

  SmallVector<GlobalObject *> Imported;
  std::vector<uint32_t> Indices;
  for (GlobalObject &Each : M.global_objects()) {
    Each.removeDeadConstantUsers();
    if (auto Index = symbolOf(Each);
        Index && any_of(Each.uses(), isAddressUse)) {
      Imported.push_back(&Each);
      Indices.push_back(*Index);
    }
  }
  if (Imported.empty())
    return Indices;
  IRBuilder<> Builder(M.getContext());
  auto *Shape = ArrayType::get(Builder.getPtrTy(), Imported.size());
  auto *Table = new GlobalVariable(
      M, Shape, /*isConstant=*/true, GlobalValue::ExternalLinkage,
      Constant::getNullValue(Shape), format::ImportTable, nullptr,
      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_CONST,
      /*isExternallyInitialized=*/true);
  Table->setAlignment(Align(8));
  for (auto [Index, Symbol] : enumerate(Imported))
    if (Error Failure = loadAddress(
            *Symbol, cast<Constant>(Builder.CreateConstInBoundsGEP2_64(
                         Shape, Table, 0, Index))))
      return Failure;
  runPipeline(M, "globaldce");
  return Indices;
}
