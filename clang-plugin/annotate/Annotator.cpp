//===- Annotator.cpp - Write what the AST knows into the IR ---------------===//

#include "clang-plugin/annotate/Annotator.h"

#include "clang-plugin/annotate/CallTypes.h"
#include "clang-plugin/annotate/CastTargets.h"
#include "clang-plugin/annotate/HostVariables.h"
#include "clang-plugin/annotate/Keys.h"
#include "clang-plugin/annotate/SpecializeCheck.h"
#include "clang-plugin/support/ASTBuilder.h"
#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/Markers.h"
#include "llvm-passes/support/IRUtils.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace clang;
using namespace ferry;

namespace {

class Annotator {
public:
  Annotator(llvm::Module &M, Findings &Found, TypeDescriber &Types)
      : M(M), Found(Found), Notes(Found.Notes), Types(Types) {}

  void run();

private:
  void takeDeclarations();
  bool belongsToHost(const VarDecl &Variable) const;
  void annotateOnDevice(llvm::GlobalVariable &Global, const VarDecl &Variable);
  void annotateOnDevice(llvm::GlobalVariable &Global, const Temporary &Object);
  void annotateOnDevice(llvm::Function &Code, const FunctionDecl &F);
  void annotateClosure(llvm::Function &Code, const CXXMethodDecl &Body);
  bool usesHostData() const;
  void annotateConstants(bool ForHostData);
  void annotateDevice();
  void annotateCallTypes();
  void annotateHost();

  template <class T> T *emitted(const Decl *D) const {
    return dyn_cast_or_null<T>(Emitted.lookup(D->getCanonicalDecl()));
  }

  bool isCompiled(const FunctionDecl &F) const {
    const auto *Code = emitted<llvm::Function>(&F);
    return Code && !Code->isDeclaration();
  }

  llvm::Module &M;
  Findings &Found;
  Annotations &Notes;
  TypeDescriber &Types;
  llvm::MapVector<llvm::GlobalValue *, const Decl *> Declarations;
  EmittedDecls Emitted;

  /// A constant of which the device has its own copy. It is Variable itself,
  /// or else the temporary Object of that variable.
  struct CopiedConstant {
    llvm::GlobalVariable *Global;
    const VarDecl *Variable;
    const Temporary *Object;
  };
  SmallVector<CopiedConstant> Constants;
};

} // namespace

std::vector<format::Argument>
ferry::describeArguments(const FunctionDecl &Kernel, TypeDescriber &Types,
                         bool WithPointers) {
  std::vector<format::Argument> Arguments;
  for (const ParmVarDecl *Parameter : Kernel.parameters()) {
    format::Argument &Added = Arguments.emplace_back();
    Added.Name = Parameter->getName();
    if (Added.Name.empty())
      Added.Name = "argument " + std::to_string(Arguments.size());
    Added.Specialize = checkSpecialized(*Parameter);
    if (Added.Specialize || hasSpecializedMember(Parameter->getType()) ||
        Types.needsDescription(Parameter->getType()))
      Added.Type = Types.describeParameter(*Parameter);
    else if (WithPointers && Types.holdsPointers(Parameter->getType()))
      Types.quietly([&] { Added.Type = Types.describeParameter(*Parameter); });
  }
  return Arguments;
}

/// Reads Clang's map from globals to declarations, and removes all trace of it.
void Annotator::takeDeclarations() {
  if (llvm::Function *Keeper = M.getFunction(KeeperSymbol))
    Keeper->eraseFromParent();
  llvm::NamedMDNode *Map = M.getNamedMetadata("clang.global.decl.ptrs");
  if (!Map)
    return;
  for (const llvm::MDNode *Entry : Map->operands()) {
    auto *Global = llvm::mdconst::dyn_extract_or_null<llvm::GlobalValue>(
        Entry->getOperand(0));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how Clang stores it.
    const auto *D = reinterpret_cast<const Decl *>(
        llvm::mdconst::extract<llvm::ConstantInt>(Entry->getOperand(1))
            ->getZExtValue());
    if (!Global)
      continue;
    // A host function and its __device__ overload have one symbol.
    const Decl *&Known = Declarations[Global];
    if (!Known || D->hasAttr<CUDADeviceAttr>())
      Known = D;
    Emitted[D->getCanonicalDecl()] = Global;
  }
  M.eraseNamedMetadata(Map);

  unsigned LocalKind = M.getContext().getMDKindID("clang.decl.ptr");
  for (llvm::Function &F : M)
    if (!F.isDeclaration())
      for (llvm::Instruction &I : F.getEntryBlock())
        if (isa<llvm::AllocaInst>(I))
          I.setMetadata(LocalKind, nullptr);
}

static const FunctionDecl *ownerOf(const VarDecl &Variable) {
  return Variable.isStaticLocal()
             ? dyn_cast<FunctionDecl>(Variable.getDeclContext())
             : nullptr;
}

/// False for what the user has put on the device, and for a static local of a
/// function that Clang alone would compile for the device.
bool Annotator::belongsToHost(const VarDecl &Variable) const {
  if (isDeviceVariable(Variable))
    return false;
  const FunctionDecl *Owner = ownerOf(Variable);
  return !Variable.isStaticLocal() || Found.HostStatics.contains(Variable) ||
         (Owner && (!isDeviceCode(*Owner) || Found.Inferred.contains(Owner)));
}

void Annotator::annotateOnDevice(llvm::GlobalVariable &Global,
                                 const VarDecl &Variable) {
  if (isDeviceVariable(Variable))
    return;
  const FunctionDecl *Owner = ownerOf(Variable);
  bool Copied = Global.hasInitializer() && isImmutable(Variable);
  // A static local gets its value only if its function is compiled.
  if (Owner && belongsToHost(Variable))
    Copied &= Variable.hasInit() && Variable.hasConstantInitialization() &&
              (Found.HostStatics.contains(Variable)
                   ? isCompiled(*Owner) &&
                         !Variable.needsDestruction(Variable.getASTContext())
                   : isDeviceCode(*Owner));
  if (Copied) {
    Constants.push_back({&Global, &Variable, nullptr});
  } else if (!belongsToHost(Variable)) {
    if (Owner && !isDeviceOnly(*Owner))
      diagnose(Variable.getASTContext().getDiagnostics(),
               DiagnosticsEngine::Warning, Variable.getLocation(),
               "the static local " + quoted(Variable) +
                   " has a separate copy on the device, because its function "
                   "is device code too; to share the host's, declare it at "
                   "namespace scope");
  } else if (!Global.use_empty()) {
    Notes.Globals.push_back({&Global,
                             Variable.getTLSKind() == VarDecl::TLS_None
                                 ? GlobalNote::Host
                                 : GlobalNote::ThreadLocal,
                             describeVariable(Variable, Types)});
  }
}

void Annotator::annotateOnDevice(llvm::GlobalVariable &Global,
                                 const Temporary &Object) {
  const VarDecl &Variable = variableOf(Object);
  if (!belongsToHost(Variable))
    return;
  if (Global.hasInitializer() &&
      isImmutable(Variable.getASTContext(), typeOf(Object)))
    Constants.push_back({&Global, &Variable, &Object});
  else
    Notes.Globals.push_back(
        {&Global, GlobalNote::Host, describeTemporary(Object, Types)});
}

/// Whether this is more than a plain CUDA file.
bool Annotator::usesHostData() const {
  return !isStockCode(M, Notes) || !Notes.Globals.empty() ||
         Notes.Module.UsesHeap || !Found.Code.empty() ||
         llvm::any_of(Notes.Kernels, [](const KernelNote &Note) {
           return llvm::any_of(Note.Arguments, [](const format::Argument &A) {
             return A.Type != format::None;
           });
         });
}

/// A kernel may compare the address of a constant with a pointer from the host.
/// The constant must then become a host variable, so with \p ForHostData it is
/// described as one.
void Annotator::annotateConstants(bool ForHostData) {
  for (const CopiedConstant &Each : Constants) {
    GlobalNote Note = {Each.Global, GlobalNote::Promoted, {}};
    if (ForHostData && belongsToHost(*Each.Variable))
      Types.quietly([&] {
        Note.Info = Each.Object ? describeTemporary(*Each.Object, Types)
                                : describeVariable(*Each.Variable, Types);
      });
    else if (Each.Global->getAddressSpace() !=
             llvm::NVPTXAS::ADDRESS_SPACE_CONST)
      continue;
    Notes.Globals.push_back(std::move(Note));
  }
}

void Annotator::annotateClosure(llvm::Function &Code,
                                const CXXMethodDecl &Body) {
  const auto *Maker =
      dyn_cast<FunctionDecl>(Body.getParent()->getDeclContext());
  if (!Maker || isDeviceCode(*Maker))
    return;
  ClosureNote Note;
  for (const LambdaCapture &Capture : Body.getParent()->captures()) {
    if (Capture.getCaptureKind() == LCK_ByRef)
      Note = {&Code, Capture.getCapturedVar()->getNameAsString(), true};
    else if (Capture.getCaptureKind() == LCK_This && !Note.Body)
      Note = {&Code, "this", false};
  }
  if (Note.Body)
    Notes.Closures.push_back(std::move(Note));
}

void Annotator::annotateOnDevice(llvm::Function &Code, const FunctionDecl &F) {
  const FunctionDecl &Defined = F.getDefinition() ? *F.getDefinition() : F;
  llvm::MDNode *Tag = llvm::MDNode::get(M.getContext(), {});
  if (!isDeviceCode(F) || Found.Inferred.contains(&Defined))
    Code.setMetadata(InferredFunctionTag, Tag);
  if (F.getASTContext().getSourceManager().isInSystemHeader(
          Defined.getLocation()))
    Code.setMetadata(SystemFunctionTag, Tag);
  if (Code.isDeclaration())
    return;
  if (const RecordDecl *Class = returnedCastTarget(Defined);
      Class && Notes.Module.UsesHeap)
    Code.setMetadata(
        CastResultTag,
        llvm::MDNode::get(
            M.getContext(),
            llvm::MDString::get(
                M.getContext(),
                keyOf(F.getASTContext(),
                      F.getASTContext().getCanonicalTagType(Class)))));
  if (Code.hasKernelCallingConv())
    Notes.Kernels.push_back({&Code, locationOf(Defined),
                             describeArguments(Defined, Types),
                             isWriteBack(Defined)});
  if (isLambdaCallOperator(&F))
    annotateClosure(Code, cast<CXXMethodDecl>(F));
  if (std::optional<InlineNote> Inlining = inliningOf(F)) {
    Inlining->Function = &Code;
    Notes.Inlines.push_back(*Inlining);
  }
}

void Annotator::annotateDevice() {
  for (auto [Global, D] : Declarations) {
    if (isa<llvm::GlobalVariable>(Global) && isa<VarDecl>(D))
      annotateOnDevice(*cast<llvm::GlobalVariable>(Global), *cast<VarDecl>(D));
    else if (isa<llvm::Function>(Global) && isa<FunctionDecl>(D))
      annotateOnDevice(*cast<llvm::Function>(Global), *cast<FunctionDecl>(D));
  }
  for (const Temporary *Object : Found.Temporaries) {
    const VarDecl &Variable = variableOf(*Object);
    ASTContext &Context = Variable.getASTContext();
    if (hasUniqueKey(*Object)) {
      if (llvm::GlobalVariable *Global = M.getNamedGlobal(keyOf(*Object)))
        annotateOnDevice(*Global, *Object);
    } else if (belongsToHost(Variable) &&
               !isImmutable(Context, typeOf(*Object))) {
      error(Context.getDiagnostics(), Variable.getLocation(),
            "a kernel reads the temporary that " + quoted(Variable) +
                " is bound to, but the function has another static local of "
                "that name; rename one of them");
    }
  }
  for (const OverlayUse &Use : Found.Overlays)
    if (auto *Original = emitted<llvm::Function>(Use.Original))
      Notes.Overlays.push_back(
          {Original, emitted<llvm::Function>(Use.Overlay), Use.Mode});

  bool UsesHostData = usesHostData();
  annotateConstants(UsesHostData);
  if (!UsesHostData)
    return;
  for (KernelNote &Note : Notes.Kernels) {
    const auto *Kernel = cast<FunctionDecl>(Declarations.lookup(Note.Kernel));
    Note.Arguments = describeArguments(
        Kernel->getDefinition() ? *Kernel->getDefinition() : *Kernel, Types,
        /*WithPointers=*/true);
  }
}

void Annotator::annotateCallTypes() {
  for (auto [Global, D] : Declarations) {
    auto *Code = dyn_cast<llvm::Function>(Global);
    if (!Code || !isa<FunctionDecl>(D))
      continue;
    describeIndirectCalls(*Code, *cast<FunctionDecl>(D));
    // An overlay is called in the ways of its original.
    if (llvm::none_of(Found.Overlays, [&](const OverlayUse &Use) {
          return emitted<llvm::Function>(Use.Overlay) == Code;
        }))
      describeCallee(*Code, *cast<FunctionDecl>(D));
  }
  describeThunks(M);
}

void Annotator::annotateHost() {
  for (const VarDecl *Variable : Found.Variables)
    if (auto *Global = emitted<llvm::GlobalVariable>(Variable))
      Notes.Globals.push_back(
          {Global, GlobalNote::Host, describeVariable(*Variable, Types)});
  for (const Temporary *Object : Found.Temporaries)
    if (llvm::GlobalVariable *Global = M.getNamedGlobal(keyOf(*Object));
        Global && hasUniqueKey(*Object))
      Notes.Globals.push_back(
          {Global, GlobalNote::Host, describeTemporary(*Object, Types)});
  for (auto [Global, D] : Declarations) {
    const auto *Kernel = dyn_cast<FunctionDecl>(D);
    if (Kernel && Kernel->hasAttr<CUDAGlobalAttr>() && !Global->isDeclaration())
      Notes.Kernels.push_back(
          {cast<llvm::Function>(Global), locationOf(*Kernel),
           describeArguments(*Kernel, Types, /*WithPointers=*/true),
           isWriteBack(*Kernel)});
  }
  for (auto [Type, Contents] : Found.ContentsFunctions)
    Notes.Containers.push_back({Type, emitted<llvm::Function>(Contents)});
}

void Annotator::run() {
  // Bitcode numbers the kinds in the order of their first use, which would
  // otherwise depend on whether the headers were precompiled.
  for (const char *Tag :
       {SystemFunctionTag, InferredFunctionTag, CastResultTag, CallTypesTag})
    M.getContext().getMDKindID(Tag);
  takeDeclarations();
  if (M.getTargetTriple().isNVPTX())
    annotateDevice();
  else
    annotateHost();
  Notes.Code = describeCode(M, Found.Code, Emitted, Types);
  if (M.getTargetTriple().isNVPTX() && usesHostData())
    annotateCallTypes();
  Notes.Types = Types.types();
  Notes.write(M);
}

void ferry::annotate(llvm::Module &M, Findings &Found, TypeDescriber &Types) {
  Annotator(M, Found, Types).run();
}
