//===- Variables.cpp - Give a module's variables their addresses ----------===//
//
// Each use of a variable becomes a constant address that the host cannot
// access, far from the next. A variable in global memory stays in the module,
// to hold its bytes. Those of a shared variable belong to each block.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Retarget.h"

#include "llvm-passes/support/Diagnostics.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace ferry::sim;
using namespace llvm;

/// No instruction needs more.
static constexpr size_t SharedAlignment = 1024;

static size_t sizeOf(const GlobalVariable &Variable) {
  return Variable.getDataLayout().getTypeAllocSize(Variable.getValueType());
}

static void useAddress(GlobalVariable &Variable, const char *Address) {
  Variable.replaceAllUsesWith(ConstantExpr::getIntToPtr(
      ConstantInt::get(Type::getInt64Ty(Variable.getContext()),
                       reinterpret_cast<uintptr_t>(Address)),
      Variable.getType()));
}

/// Leaves out the function that a static local variable is in.
static std::string quotedName(const GlobalVariable &Variable) {
  std::string Name = sourceName(Variable.getName());
  size_t Function = Name.rfind(")::");
  return "'" + Name.substr(Function == std::string::npos ? 0 : Function + 3) +
         "'";
}

static Error placeShared(ArrayRef<GlobalVariable *> Variables,
                         std::vector<Region> &Placed) {
  size_t Needed = MostSharedMemory + 3 * SharedAlignment;
  for (const GlobalVariable *Each : Variables)
    Needed += alignTo(sizeOf(*Each), SharedAlignment);
  if (!SharedWindow)
    return createStringError("the host has no addresses for shared memory");
  if (Needed > SharedWindowSize / 2)
    return createStringError("its shared variables take more than 128 MiB");
  const size_t Gap = alignDown(
      (SharedWindowSize - Needed) / (Variables.size() + 3), SharedAlignment);

  char *Next = SharedWindow + Gap;
  auto Place = [&](size_t Size, std::string Name) {
    Region &Added = Placed.emplace_back(Region{Next, Size});
    Added.Type = cudaMemoryTypeUnregistered;
    Added.Name = std::move(Name);
    Next += alignTo(Size, SharedAlignment) + Gap;
    return Added.Address;
  };
  Place(ReservedSharedMemory, "the shared memory that CUDA reserves");
  const char *Dynamic = Place(MostSharedMemory, "the dynamic shared memory");
  for (GlobalVariable *Each : Variables) {
    useAddress(*Each, Each->isDeclaration()
                          ? Dynamic
                          : Place(sizeOf(*Each),
                                  "the shared variable " + quotedName(*Each)));
    Each->eraseFromParent();
  }
  return Error::success();
}

static Expected<Region> placeGlobal(GlobalVariable &Variable) {
  const Align Alignment =
      std::max(Variable.getAlign().valueOrOne(), Align(256));
  Region Made = {memory().placeVariable(sizeOf(Variable), Alignment.value()),
                 sizeOf(Variable)};
  if (!Made.Address)
    return createStringError("the host has no addresses for its variables");
  Made.Device = currentDevice();
  Made.InConstantMemory =
      Variable.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST;
  Made.ReadOnly = Variable.isConstant() || Made.InConstantMemory;
  Made.Name = Variable.hasPrivateLinkage()
                  ? "a constant"
                  : "the variable " + quotedName(Variable);
  useAddress(Variable, Made.Address);
  // cudaMemcpyToSymbol writes even to a constant.
  Variable.setConstant(false);
  Variable.setAlignment(Alignment);
  Variable.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
  Variable.setLinkage(GlobalValue::InternalLinkage);
  return Made;
}

Error sim::placeVariables(Module &M, ModuleFacts &Facts) {
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases())) {
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }
  for (GlobalVariable &Variable : make_early_inc_range(M.globals()))
    if (Variable.getName().starts_with("llvm."))
      Variable.eraseFromParent();

  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  SmallVector<GlobalVariable *> Shared, Stored;
  for (GlobalVariable &Variable : make_early_inc_range(M.globals())) {
    if (Variable.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED) {
      Shared.push_back(&Variable);
    } else if (Variable.isDeclaration()) {
      // Nothing gives it an address, as in a cubin that ptxas only warned
      // about.
      useAddress(Variable, nullptr);
      Variable.eraseFromParent();
    } else if (sizeOf(Variable)) {
      Stored.push_back(&Variable);
    }
  }
  if (Error Failure = placeShared(Shared, Facts.Shared))
    return Failure;

  SmallVector<Constant *> Addresses;
  for (GlobalVariable *Variable : Stored) {
    Expected<Region> Placed = placeGlobal(*Variable);
    if (!Placed)
      return Placed.takeError();
    Facts.Variables.emplace_back(Variable->hasName()
                                     ? Variable->getName().str()
                                     : "." + std::to_string(Addresses.size()),
                                 *Placed);
    Addresses.push_back(
        ConstantExpr::getPointerBitCastOrAddrSpaceCast(Variable, Pointer));
  }
  for (Function &F : M)
    if (!F.hasKernelCallingConv() && F.hasAddressTaken())
      Addresses.push_back(&F);
  Addresses.push_back(Constant::getNullValue(Pointer));
  auto *Table = ArrayType::get(Pointer, Addresses.size());
  new GlobalVariable(M, Table, false, GlobalValue::ExternalLinkage,
                     ConstantArray::get(Table, Addresses), AddressTable);
  return Error::success();
}
