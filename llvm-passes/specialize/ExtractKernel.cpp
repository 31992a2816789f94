//===- ExtractKernel.cpp - One kernel as a module of its own --------------===//
//
// A variant is loaded as a new module, and the driver links no module with
// another. So it has its own copy of each function that it calls. But each
// variable, and each address of a function, must be the general code's:
//
//   @count = addrspace(1) global i32 0
//   call void %pointer()
//
// becomes
//
//   @count = external addrspace(1) global i32 "ferry-symbol"="0"
//   if (%pointer == @f) call void @f() else if ... else call void %pointer()
//
// The variant later gets the addresses of @count and @f from a table, and the
// call goes to its own @f. Only a pointer from another module is left.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/specialize/ExtractKernel.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/CallCycles.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm-passes/support/NVPTXTarget.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ferry;
using namespace llvm;
using namespace llvm::NVPTXAS;

namespace {

/// What a kernel needs of its module.
class Needs {
public:
  Needs(Function &Kernel, ArrayRef<Function *> Callees);

  /// Those whose bodies or initializers are copied.
  SmallSetVector<GlobalObject *, 16> Defined;
  /// Those whose addresses are used other than to call them.
  SmallSetVector<GlobalObject *, 16> Mentioned;
  const char *Obstacle = nullptr;

private:
  void mention(Value *V);
  void visit(Instruction &I, ArrayRef<Function *> Callees);

  SmallPtrSet<const Constant *, 32> Seen;
};

} // namespace

/// Whether each module can have its own copy of what \p Variable holds.
static bool hasFixedContents(const GlobalVariable &Variable) {
  return Variable.isConstant() && Variable.hasDefinitiveInitializer();
}

void Needs::mention(Value *V) {
  auto *C = dyn_cast<Constant>(V);
  if (!C || isa<ConstantData>(C) || !Seen.insert(C).second)
    return;
  if (auto *Object = dyn_cast<GlobalObject>(C)) {
    Mentioned.insert(Object);
    if (auto *F = dyn_cast<Function>(C); F && F->hasKernelCallingConv())
      Obstacle = "it launches or names another kernel";
    if (auto *Variable = dyn_cast<GlobalVariable>(C);
        Variable && Variable->hasInitializer() &&
        (hasFixedContents(*Variable) ||
         Variable->getAddressSpace() == ADDRESS_SPACE_SHARED))
      Defined.insert(Variable);
    return;
  }
  if (isa<GlobalValue>(C))
    Obstacle = "it uses an alias";
  else
    for (Value *Operand : C->operands())
      mention(Operand);
}

void Needs::visit(Instruction &I, ArrayRef<Function *> Callees) {
  auto *Call = dyn_cast<CallBase>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  for (Use &Operand : I.operands())
    if (!Callee || !Call->isCallee(&Operand))
      mention(Operand);
  if (Callee && !Callee->isDeclaration())
    Defined.insert(Callee);
  if (Call && !Callee && !Call->isInlineAsm())
    for (Function *Target : Callees)
      if (isLegalToPromote(*Call, Target)) {
        mention(Target);
        Defined.insert(Target);
      }
  if (Call && Call->getIntrinsicID() == Intrinsic::nvvm_texsurf_handle_internal)
    Obstacle = "it uses a texture or surface reference";
}

Needs::Needs(Function &Kernel, ArrayRef<Function *> Callees) {
  Defined.insert(&Kernel);
  for (size_t Next = 0; Next < Defined.size(); ++Next) {
    if (auto *Variable = dyn_cast<GlobalVariable>(Defined[Next]))
      mention(Variable->getInitializer());
    else
      for (Instruction &I : instructions(cast<Function>(Defined[Next])))
        visit(I, Callees);
  }
  if (!Kernel.getParent()->getModuleInlineAsm().empty())
    Obstacle = "its file has inline PTX outside any function";
}

std::string ferry::bitcodeOf(const Module &M) {
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(M, Out);
  return Bitcode;
}

static void promoteIndirectCalls(Module &M, ArrayRef<Function *> Callees) {
  SmallVector<CallBase *> Calls;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && !Call->isInlineAsm() && !Call->getCalledFunction())
        Calls.push_back(Call);
  for (CallBase *Call : Calls)
    for (Function *Target : Callees)
      if (!Target->isDeclaration() && isLegalToPromote(*Call, Target))
        promoteCallWithIfThenElse(*Call, Target);
  // ptxas gets direct recursion wrong, also if it was not direct before.
  CallCycles Graph(M);
  for (CallNode *Node : Graph.root()->Callees)
    if (Graph.cycleOf(Node))
      Node->F->addFnAttr(RecursiveAttribute);
}

/// Whether nothing could tell a second copy of \p Object from the first.
static bool mayBeDuplicated(const GlobalObject &Object) {
  const auto *Variable = dyn_cast<GlobalVariable>(&Object);
  return Variable &&
         (Variable->getAddressSpace() == ADDRESS_SPACE_SHARED ||
          (hasFixedContents(*Variable) && Variable->hasGlobalUnnamedAddr() &&
           !Variable->getInitializer()->needsRelocation()));
}

/// \returns what stands for \p Object from now on.
static GlobalObject *makeShared(GlobalObject &Object) {
  auto *Variable = dyn_cast<GlobalVariable>(&Object);
  if (!Variable)
    return &Object;
  const bool HasPointers = Variable->hasInitializer() &&
                           Variable->getInitializer()->needsRelocation();
  // The optimizer may fold loads from it, but must not change it.
  Variable->setLinkage(HasPointers ? GlobalValue::AvailableExternallyLinkage
                                   : GlobalValue::ExternalLinkage);
  if (Variable->hasInitializer() && !HasPointers)
    return Variable;
  if (Variable->getAddressSpace() == ADDRESS_SPACE_CONST)
    Variable->setConstant(true);
  return Variable->getAddressSpace() == ADDRESS_SPACE_GLOBAL
             ? Variable
             : moveToAddressSpace(*Variable, ADDRESS_SPACE_GLOBAL);
}

/// Stops sharing a table in constant memory that is only loaded from.
static bool keepOwnCopy(GlobalVariable &Shared) {
  Shared.removeDeadConstantUsers();
  if (!Shared.hasInitializer() ||
      Shared.getAddressSpace() != ADDRESS_SPACE_CONST ||
      !all_of(Shared.uses(), isOnlyLoadedFrom))
    return false;
  Shared.setLinkage(GlobalValue::InternalLinkage);
  return true;
}

static bool isCastToConstantSpace(const Value *V) {
  const auto *Expression = dyn_cast<ConstantExpr>(V);
  return (isa<AddrSpaceCastOperator>(V) &&
          V->getType()->getPointerAddressSpace() == ADDRESS_SPACE_CONST) ||
         (Expression && any_of(Expression->operands(), isCastToConstantSpace));
}

/// Each module has its own constant bank. To a variant, the general code's
/// __constant__ variables are global memory.
static bool needsConstantBank(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I)) {
    const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
    if (Call->getIntrinsicID() == Intrinsic::nvvm_isspacep_const ||
        (Assembly && Assembly->getAsmString().contains(".const")))
      return true;
  }
  return isCastToConstantSpace(&I) ||
         any_of(I.operands(), isCastToConstantSpace);
}

/// A kernel may use a struct parameter as its own variable. It then gets a
/// copy, as it would from the back end. \returns whether there was any.
static bool copyWrittenParameters(Function &Kernel) {
  IRBuilder<> Builder(&Kernel.getEntryBlock().front());
  bool Copied = false;
  for (Argument &A : Kernel.args()) {
    if (!A.hasByValAttr() || A.onlyReadsMemory() ||
        Kernel.getAttributes().hasParamAttr(A.getArgNo(), "nvvm.grid_constant"))
      continue;
    AllocaInst *Copy = Builder.CreateAlloca(A.getParamByValType());
    Copy->setAlignment(
        std::max(Copy->getAlign(), A.getParamAlign().valueOrOne()));
    A.replaceAllUsesWith(Copy);
    Builder.CreateMemCpy(Copy, Copy->getAlign(), &A, A.getParamAlign(),
                         *Copy->getAllocationSize(Kernel.getDataLayout()));
    Copied = true;
  }
  return Copied;
}

static void simplify(Function &Kernel, const ModuleNote &Options) {
  Module &M = *Kernel.getParent();
  if (Kernel.hasOptNone())
    for (Function &F :
         make_filter_range(M, std::mem_fn(&Function::hasOptNone))) {
      F.removeFnAttr(Attribute::OptimizeNone);
      F.removeFnAttr(Attribute::NoInline);
    }
  linkDeviceLibraryLate(M);
  if (Options.BackEnd.UsesLibNVVM)
    unlinkLibdevice(M, Options.Libdevice);
  // A lookup table for a switch could not hold the address of a shared symbol.
  if (any_of(M.global_objects(), [](const GlobalObject &Object) {
        return isa<Function>(Object)
                   ? cast<Function>(Object).hasAddressTaken()
                   : !Object.hasLocalLinkage() && !Object.hasAppendingLinkage();
      }))
    for (Function &F : M)
      if (!F.isDeclaration())
        F.addFnAttr("no-jump-tables", "true");
  // As with the simulator's general code, no load may leave its condition.
  if (Options.EmbedBitcode)
    for (Function &F : M)
      if (!F.isDeclaration())
        F.addFnAttr(Attribute::SanitizeThread);
  std::unique_ptr<TargetMachine> Machine = cantFail(createNVPTXMachine(
      architectureOf(M),
      ptxVersionIn(
          Kernel.getFnAttribute("target-features").getValueAsString())));
  const std::string Clean = "function(sroa,early-cse,simplifycfg)";
  runPipeline(M,
              (Options.BackEnd.UsesLibNVVM ? "" : "nvvm-reflect,") + Clean +
                  ",globaldce,cgscc(inline," + Clean +
                  ",function-attrs),globaldce",
              Machine.get());
  if (copyWrittenParameters(Kernel))
    runPipeline(M, Clean, Machine.get());
}

ExtractedKernel ferry::extractKernel(Function &Kernel,
                                     ArrayRef<Function *> Callees,
                                     ArrayRef<GlobalVariable *> AlsoShared,
                                     const Annotations &Notes) {
  Needs Needed(Kernel, Callees);
  Needed.Mentioned.insert_range(AlsoShared);
  ValueToValueMapTy Copies;
  std::unique_ptr<Module> Part =
      CloneModule(*Kernel.getParent(), Copies, [&](const GlobalValue *Global) {
        return Needed.Defined.contains(
            dyn_cast<GlobalObject>(const_cast<GlobalValue *>(Global)));
      });
  Part->setSourceFileName("");
  if (NamedMDNode *Request = Part->getNamedMetadata(GuardRequest))
    Part->eraseNamedMetadata(Request);
  for (GlobalObject &Each : Part->global_objects()) {
    Each.setComdat(nullptr);
    Each.setVisibility(GlobalValue::DefaultVisibility);
    if (&Each == Copies[&Kernel])
      Each.setLinkage(GlobalValue::ExternalLinkage);
    else if (!Each.isDeclaration())
      Each.setLinkage(GlobalValue::InternalLinkage);
  }
  SmallVector<Function *> Targets;
  for (Function *F : Callees)
    Targets.push_back(cast<Function>(Copies[F]));
  promoteIndirectCalls(*Part, Targets);

  SmallVector<std::pair<GlobalObject *, std::string>> Names;
  SmallVector<GlobalValue *> Kept;
  for (GlobalObject *Original : Needed.Mentioned) {
    if (mayBeDuplicated(*Original))
      continue;
    GlobalObject *Copy = makeShared(*cast<GlobalObject>(Copies[Original]));
    if (!Copy->hasName())
      Copy->setName("ferry_shared");
    Names.emplace_back(Original, Copy->getName());
    if (isa<Function>(Copy) || is_contained(AlsoShared, Original))
      Kept.push_back(Copy);
  }
  appendToCompilerUsed(*Part, Kept);
  // The declarations of all else take long to write.
  for (GlobalVariable &Each : make_early_inc_range(Part->globals()))
    if (Each.isDeclaration() && Each.use_empty())
      Each.eraseFromParent();
  for (Function &Each : make_early_inc_range(*Part))
    if (Each.isDeclaration() && Each.use_empty())
      Each.eraseFromParent();

  ExtractedKernel Result;
  Result.Obstacle = Needed.Obstacle;
  Result.Context = std::make_unique<LLVMContext>();
  Result.Context->setDiscardValueNames(true);
  const std::string Bitcode = bitcodeOf(*Part);
  Result.IR = cantFail(parseBitcodeFile({Bitcode, ""}, *Result.Context));
  stripNonLineTableDebugInfo(*Result.IR);
  Result.Kernel = Result.IR->getFunction(Kernel.getName());
  simplify(*Result.Kernel, Notes.Module);
  // The host can write to any other constant, with cudaMemcpyToSymbol.
  DenseSet<const GlobalObject *> Promoted;
  for (const GlobalNote &Note : Notes.Globals)
    if (Note.Lives == GlobalNote::Promoted)
      Promoted.insert(Note.Global);
  for (const auto &[Original, Name] : Names) {
    auto *Copy = cast_or_null<GlobalObject>(Result.IR->getNamedValue(Name));
    if (auto *Variable = dyn_cast_or_null<GlobalVariable>(Copy)) {
      if (Promoted.contains(Original) && keepOwnCopy(*Variable))
        continue;
      if (Variable->getAddressSpace() != ADDRESS_SPACE_GLOBAL)
        Copy = moveToAddressSpace(*Variable, ADDRESS_SPACE_GLOBAL);
    }
    if (Copy)
      Result.Shared.emplace_back(Original, Copy);
  }
  for (const Function &F : *Result.IR)
    if (any_of(instructions(F), needsConstantBank))
      Result.Obstacle = "it converts an address to one in constant memory";
  return Result;
}
