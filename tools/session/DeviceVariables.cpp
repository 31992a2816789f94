//===- DeviceVariables.cpp - One copy of each, for all cells --------------===//

#include "tools/session/DeviceVariables.h"

#include "llvm-passes/support/Diagnostics.h"
#include "tools/session/IndirectGlobals.h"
#include "tools/session/Symbols.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

bool repl::isManaged(const Decl *D) {
  return D && llvm::any_of(D->specific_attrs<AnnotateAttr>(),
                           [](const AnnotateAttr *A) {
                             return A->getAnnotation() == "ferry::managed";
                           });
}

/// Clang gives the device each constexpr variable. Those hold no state.
static bool isImplicitConstant(const Decl *D) {
  const auto *Constant = D ? D->getAttr<CUDAConstantAttr>() : nullptr;
  const auto *Device = D ? D->getAttr<CUDADeviceAttr>() : nullptr;
  return Constant && Constant->isImplicit() &&
         (!Device || Device->isImplicit());
}

void repl::markConstantsExternallyInitialized(GeneratedCode &Code) {
  for (llvm::GlobalVariable &Global : Code.IR->globals())
    if (const auto *D =
            dyn_cast_or_null<VarDecl>(Code.Defined.lookup(Global.getName()));
        D && D->hasAttr<CUDAConstantAttr>() && !isImplicitConstant(D))
      Global.setExternallyInitialized(true);
}

bool repl::shareVariables(GeneratedCode &Code, const Program &Target,
                          DeviceImage &Image) {
  using namespace llvm;
  using llvm::Module;
  Module &M = *Code.IR;
  if (GlobalVariable *Annotations = M.getNamedGlobal("llvm.global.annotations"))
    Annotations->eraseFromParent();
  auto *Pointer = llvm::PointerType::getUnqual(M.getContext());
  SmallVector<GlobalVariable *> Stateful;
  for (GlobalVariable &Each : M.globals())
    if (Each.isConstant() &&
        isImplicitConstant(Code.Defined.lookup(Each.getName())))
      Each.setLinkage(GlobalValue::InternalLinkage);
    else if (!Each.isDeclaration() &&
             (!Each.isConstant() || Each.isExternallyInitialized()) &&
             !Each.getName().starts_with("llvm.") &&
             Each.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED)
      Stateful.push_back(&Each);
  for (GlobalVariable *Variable : Stateful) {
    std::string Symbol = Variable->getName().str();
    if (hasUnnamedType(Symbol)) {
      M.getContext().emitError(
          "ferry: other cells could not find the device variable '" +
          sourceName(Symbol) + "'; give each type in it a name");
      return false;
    }
    bool Managed = isManaged(Code.Defined.lookup(Symbol)),
         Earlier = Target.hasDeviceVariable(Symbol);
    auto Define = [&](llvm::Type *T, Constant *Value, const Twine &Name) {
      return new GlobalVariable(
          M, T, false, GlobalValue::ExternalLinkage, Value, Name, nullptr,
          GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL,
          /*isExternallyInitialized=*/true);
    };
    Variable->setLinkage(GlobalValue::ExternalLinkage);
    Variable->setExternallyInitialized(true);
    if (!Earlier)
      Image.Owned.push_back(
          {Symbol, M.getDataLayout().getTypeAllocSize(Variable->getValueType()),
           Managed});
    if (!Earlier && !Managed)
      continue;
    if (!Earlier)
      Define(Variable->getValueType(), Variable->getInitializer(), "")
          ->takeName(Variable);
    Image.Imported.push_back(Symbol);
    if (!accessIndirectly(*Variable,
                          *Define(Pointer, Constant::getNullValue(Pointer),
                                  DeviceImage::gotEntryOf(Symbol)))) {
      M.getContext().emitError(
          "ferry: a device variable cannot start out with the address of '" +
          sourceName(Symbol) +
          "', which is managed or from another cell; set it in a kernel");
      return false;
    }
  }
  return true;
}
