//===- HostCompiler.cpp - Host code for a cell ----------------------------===//

#include "tools/session/HostCompiler.h"

#include "clang-plugin/annotate/MarkedVariables.h"
#include "clang-plugin/inference/DeviceCallGraph.h"
#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/Diagnostics.h"
#include "llvm-passes/Passes.h"
#include "llvm-passes/support/Diagnostics.h"
#include "tools/session/IndirectGlobals.h"
#include "tools/session/Symbols.h"
#include "tools/session/run/Launches.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

/// Shows the code generator what \p Roots may need and no earlier cell has.
void HostCompiler::addDefinitions(ArrayRef<Decl *> Roots) {
  auto Add = [&](const Decl &D) {
    Decl *Definition =
        Emitted.contains(D.getCanonicalDecl()) ? nullptr : definitionOf(D);
    if (Definition)
      ToEmit.insert(Definition);
    return Definition && !(isa<FunctionDecl>(D) &&
                           isDeviceOnly(*cast<FunctionDecl>(Definition)));
  };
  DeviceCallGraph Graph(
      [&](FunctionUse &Found) { return Add(*Found.Function); });
  for (Decl *Root : Roots)
    if (Add(*Root))
      Graph.add(*Root);
  Graph.run();
  for (const VarDecl *Variable : Graph.Variables)
    Add(*Variable);
}

bool HostCompiler::generateCell(llvm::LLVMContext &Context) {
  FE->plugin().runCodeGen([&](OverlayTable &) {
    Code = generate(
        *FE, Context, ToEmit, Kept,
        [&](StringRef Symbol, const Decl &D) {
          return Linked.defines(Symbol) ||
                 (isa<VarDecl>(D) && Emitted.contains(D.getCanonicalDecl()));
        },
        [&](ArrayRef<Decl *> More) { addDefinitions(More); });
  });
  return Code.IR != nullptr;
}

std::optional<std::vector<std::string>>
HostCompiler::start(llvm::LLVMContext &Context) {
  ToEmit.clear();
  Kept.clear();
  // The cell's own kernels and variables are made now, used or not.
  for (NamedDecl *D : FE->history().added())
    if (!D->isTemplated() &&
        (isa<VarDecl>(D) || D->hasAttr<CUDAGlobalAttr>()) &&
        definitionOf(*D) == D && !D->hasAttr<CUDASharedAttr>())
      Kept.push_back(cast<ValueDecl>(D));
  for (const NamedDecl *D : FE->history().added())
    llvm::append_range(Kept, inlineMembersOf(*D));
  SmallVector<Decl *> Roots;
  for (Decl *D : std::vector<Decl *>(FE->fresh()))
    if (definitionOf(*D) == D && !Emitted.contains(D->getCanonicalDecl()) &&
        (llvm::is_contained(Kept, D) ||
         FE->sema().Context.DeclMustBeEmitted(D)))
      Roots.push_back(D);
  ToEmit.insert_range(Roots);
  addDefinitions(Roots);
  if (!generateCell(Context))
    return std::nullopt;

  Registered.clear();
  for (StringRef Registrar : {"__cudaRegisterFunction", "__cudaRegisterVar"})
    if (const llvm::Function *F = Code.IR->getFunction(Registrar))
      for (const llvm::User *Call : F->users())
        if (StringRef Symbol;
            llvm::getConstantStringInfo(Call->getOperand(2), Symbol))
          Registered.emplace_back(Symbol);
  return Registered;
}

void HostCompiler::noteWrapPoints() {
  llvm::Module &M = *Code.IR;
  llvm::IRBuilder<> Builder(M.getContext());
  for (const auto &[Symbol, D] : Code.Defined) {
    if (!isa<FunctionDecl>(D) || !FE->isWrapper(D))
      continue;
    format::FileLocation Place = locationOf(*D);
    M.getOrInsertNamedMetadata(WrapPoints)
        ->addOperand(llvm::MDTuple::get(
            M.getContext(),
            {llvm::ValueAsMetadata::get(M.getFunction(Symbol)),
             llvm::ValueAsMetadata::get(Builder.getInt64(Place.Line)),
             llvm::ValueAsMetadata::get(Builder.getInt64(Place.Column))}));
  }
}

/// A managed variable has no address until its module is loaded, and another
/// after a reset.
bool HostCompiler::accessManagedIndirectly(CompiledCell &Cell) {
  llvm::Module &M = *Code.IR;
  if (llvm::GlobalVariable *Annotations =
          M.getNamedGlobal("llvm.global.annotations"))
    Annotations->eraseFromParent();
  for (const std::string &Symbol : Managed) {
    llvm::GlobalVariable *Shadow = M.getNamedGlobal(Symbol);
    if (!Shadow)
      continue;
    auto *GOTEntry = new llvm::GlobalVariable(
        M, Shadow->getType(), false, llvm::GlobalValue::ExternalLinkage,
        nullptr, DeviceImage::gotEntryOf(Symbol));
    Cell.Defines.emplace_back(GOTEntry->getName());
    if (!accessIndirectly(*Shadow, *GOTEntry)) {
      M.getContext().emitError("ferry: the address of the managed variable '" +
                               sourceName(Symbol) +
                               "' is no constant; assign it in a statement");
      return false;
    }
  }
  return true;
}

/// A variable that has to do with an unnamed type has a symbol for one module
/// only. This is one for the whole session.
static std::string stableSymbol(const Decl &Variable) {
  return "_Z.ferry." + llvm::utohexstr(reinterpret_cast<uintptr_t>(
                           Variable.getCanonicalDecl()));
}

static void assignStableSymbols(GeneratedCode &Code) {
  for (const auto &[Symbol, D] : Code.Variables) {
    llvm::GlobalVariable *Variable = Code.IR->getNamedGlobal(Symbol);
    if (!Variable || !(Symbol.starts_with("_Z") ? hasUnnamedType(Symbol)
                                                : !D->isExternallyVisible()))
      continue;
    Variable->setName(stableSymbol(*D));
    if (llvm::GlobalVariable *Guard =
            Code.IR->getNamedGlobal(("_ZGV" + Symbol.substr(2)).str()))
      Guard->setName(stableSymbol(*D) + ".guard");
  }
}

static void separateLibraryErrorChecks(GeneratedCode &Code) {
  llvm::Function *Check = Code.IR->getFunction("cudaGetLastError");
  if (!Check)
    return;
  Check->replaceUsesWithIf(
      Code.IR
          ->getOrInsertFunction(LibraryGetLastError, Check->getFunctionType())
          .getCallee(),
      [&](llvm::Use &U) {
        auto *User = dyn_cast<llvm::Instruction>(U.getUser());
        const Decl *D =
            User ? Code.Defined.lookup(User->getFunction()->getName())
                 : nullptr;
        return D && D->getASTContext().getSourceManager().isInSystemHeader(
                        D->getLocation());
      });
}

/// The offset in the file \p Cell of \p D, or of the #include that leads to it.
/// It is 0 for what is older than the cell. The low half orders what one macro
/// has declared.
static uint64_t offsetIn(FileID Cell, const Decl &D) {
  const SourceManager &Sources = D.getASTContext().getSourceManager();
  FileIDAndOffset Place = Sources.getDecomposedExpansionLoc(D.getLocation());
  while (Place.first.isValid() && Place.first != Cell)
    Place = Sources.getDecomposedIncludedLoc(Place.first);
  return uint64_t(Place.second) << 32 |
         (D.getLocation().isMacroID() ? D.getLocation().getRawEncoding() : 0);
}

/// Leaves the shadows of device variables to the runner, which protects them.
void HostCompiler::importShadows(CompiledCell &Cell) {
  llvm::Module &M = *Code.IR;
  for (const auto &[Symbol, D] : Code.Variables) {
    llvm::GlobalVariable *Variable = M.getNamedGlobal(Symbol);
    if (!Variable || !isDeviceVariable(*D->getMostRecentDecl()))
      continue;
    std::string Stable = stableSymbol(*D);
    if (!Linked.defines(Stable)) {
      // Clang registers an inline variable only if the host names it.
      if (Variable->isDeclaration() ||
          !(llvm::is_contained(Registered, Symbol) ||
            D->hasAttr<CUDASharedAttr>()) ||
          (Variable->isConstant() &&
           !isa<llvm::UndefValue>(Variable->getInitializer())))
        continue;
      size_t Size =
          M.getDataLayout().getTypeAllocSize(Variable->getValueType());
      Cell.Code.Shadows.push_back(
          {Stable, D->getQualifiedNameAsString(), std::max<size_t>(Size, 1)});
      Cell.Defines.push_back(Stable);
    }
    Variable->setName(Stable);
    Variable->setInitializer(nullptr);
    Variable->setLinkage(llvm::GlobalValue::ExternalLinkage);
    Variable->setSection("");
    Variable->setConstant(false);
  }
}

llvm::Error
HostCompiler::link(CompiledCell Cell, const DeviceImage *Image,
                   llvm::function_ref<llvm::Error()> CompleteImage) {
  llvm::DenseMap<const llvm::Value *, const VarDecl *> Variables;
  for (const auto &[Symbol, D] : Code.Defined)
    if (const llvm::GlobalVariable *Global = Code.IR->getNamedGlobal(Symbol))
      Variables[Global] = dyn_cast<VarDecl>(D);
  separateLibraryErrorChecks(Code);
  importShadows(Cell);
  assignStableSymbols(Code);
  Last = StoredIR(*Code.IR);

  // An initializer can name earlier variables too, so its own is the last.
  const SourceManager &Sources = FE->sema().SourceMgr;
  auto Describe = [&](const llvm::Function &Step) -> CompiledCell::Step {
    const VarDecl *Own = nullptr;
    for (const llvm::Instruction &I : llvm::instructions(Step))
      for (const llvm::Value *Operand : I.operands())
        if (const VarDecl *Named =
                Variables.lookup(llvm::getUnderlyingObject(Operand));
            Named && (!Own || Sources.isBeforeInTranslationUnit(
                                  Own->getLocation(), Named->getLocation())))
          Own = Named;
    if (!Own)
      return {nullptr, "a variable"};
    return {Own->getCanonicalDecl(), quoted(*Own),
            offsetIn(FE->history().file(), *Own), FE->isWrapper(Own)};
  };
  if (llvm::Error Failure = compileHostObject(*Code.IR, ++Modules, *BackEnd,
                                              Linked, Describe, Cell))
    return Failure;
  if (llvm::Error Failure = CompleteImage())
    return Failure;
  if (Image)
    Cell.Code.Image = *Image;
  return Linked.link(std::move(Cell));
}

bool HostCompiler::finish(const DeviceImage *Image,
                          llvm::function_ref<llvm::Error()> CompleteImage) {
  Sema &S = FE->sema();
  llvm::LLVMContext &Context = Code.IR->getContext();
  TypeDescriber Types(S, Image && Image->UsesHeap);
  Findings Found;
  SmallVector<Decl *> Kernels;
  if (Image) {
    Found.Notes.Manifests = {{Linked.architecture(), Image->Manifest}};
    for (const auto &Each : Code.Defined)
      if (Each.second->hasAttr<CUDAGlobalAttr>())
        Kernels.push_back(const_cast<Decl *>(Each.second));
    for (const DeviceImage::Variable &Each : Image->Owned)
      if (Each.Managed)
        Managed.push_back(Each.Symbol);
  }
  // The cell that defines a marked variable lists it for all later ones.
  llvm::DenseSet<const Decl *> Own;
  for (const auto &[Symbol, D] : Code.Defined)
    if (isa<VarDecl>(D))
      Own.insert(D->getCanonicalDecl());
  SmallVector<VarDecl *> Marked;
  if (!Own.empty())
    Marked = findMarkedVariables(S.Context);
  llvm::erase_if(Marked, [&](const VarDecl *Variable) {
    return !Own.contains(Variable->getCanonicalDecl());
  });
  if (PendingDecls More = finalizeHost(S, Kernels, Marked, Types, Found);
      !More.Needed.empty()) {
    Kept.append(More.Needed);
    addDefinitions(SmallVector<Decl *>(More.Needed.begin(), More.Needed.end()));
    if (!generateCell(Context))
      return false;
  }
  noteWrapPoints();
  annotate(*Code.IR, Found, Types);
  runPipeline(*Code.IR, "ferry-early");
  CompiledCell Cell;
  if (Context.getDiagHandlerPtr()->HasErrors || !accessManagedIndirectly(Cell))
    return false;
  if (llvm::Error Failure = link(std::move(Cell), Image, CompleteImage)) {
    Context.emitError("ferry: " + toString(std::move(Failure)));
    return false;
  }
  for (const auto &[Symbol, D] : Code.Defined)
    if (Linked.defines(Symbol) || Linked.defines(stableSymbol(*D)) ||
        llvm::is_contained(Managed, Symbol))
      Emitted.insert(D->getCanonicalDecl());
  return true;
}
