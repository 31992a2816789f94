//===- HostObject.cpp - A cell's host code as an object file --------------===//

#include "tools/session/HostObject.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm-passes/support/IRUtils.h"
#include "tools/session/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace ferry;
using namespace ferry::repl;
using namespace llvm;

/// Those of \p Symbols that the runner has.
static Expected<StringSet<>> findInRunner(Program &Earlier,
                                          const FindSymbols &Asked) {
  StringSet<> Found;
  if (Asked.Symbols.empty())
    return Found;
  Expected<std::vector<int>> Answers = Earlier.query(Asked);
  if (!Answers)
    return Answers.takeError();
  for (auto [Symbol, Has] : zip(Asked.Symbols, *Answers))
    if (Has)
      Found.insert(Symbol);
  return Found;
}

/// Makes what later cells may name external, and drops what is defined already.
/// \p New gets the new symbols.
static Error share(Module &M, Program &Earlier, std::vector<std::string> &New) {
  // A library and the cells have one copy of an inline variable.
  FindSymbols Inline;
  for (const GlobalVariable &Each : M.globals())
    if (!Each.isDeclarationForLinker() && Each.isWeakForLinker() &&
        !Each.isThreadLocal() && !Earlier.defines(Each.getName()))
      Inline.Symbols.emplace_back(Each.getName());
  Expected<StringSet<>> InLibraries = findInRunner(Earlier, Inline);
  if (!InLibraries)
    return InLibraries.takeError();

  for (GlobalObject &Global : M.global_objects()) {
    StringRef Name = Global.getName();
    Global.setComdat(nullptr);
    if (Name.starts_with("llvm.") ||
        (Global.hasLocalLinkage() &&
         (!Name.starts_with("_Z") || hasUnnamedType(Name))))
      continue;
    auto *Variable = dyn_cast<GlobalVariable>(&Global);
    if (Name == "__dso_handle" && Variable) {
      Variable->setInitializer(
          Constant::getNullValue(Variable->getValueType()));
      Variable->setLinkage(GlobalValue::PrivateLinkage);
      continue;
    }
    if (!Global.isDeclarationForLinker()) {
      if (!Earlier.defines(Name) && !InLibraries->contains(Name))
        New.emplace_back(Name);
      else if (Variable)
        Variable->setInitializer(nullptr);
      else
        cast<Function>(Global).deleteBody();
      Global.setLinkage(GlobalValue::ExternalLinkage);
    }
    Global.setVisibility(GlobalValue::DefaultVisibility);
    Global.setDSOLocal(false);
  }
  return Error::success();
}

/// Turns the global constructors into the table that LinkCell describes.
///
/// Assumption: Clang's constructor `_GLOBAL__...` only calls a function for
/// each variable.
static void listSteps(Module &M, StepDescriber Describe, CompiledCell &Cell) {
  std::multimap<uint64_t, Function *> ByPriority;
  for (const orc::CtorDtorIterator::Element &Each : orc::getConstructors(M))
    if (Each.Func)
      ByPriority.emplace(Each.Priority, Each.Func);
  Function *Register = defineEmptyFunction(M, "ferry.register.cell");
  Register->setUWTableKind(UWTableKind::Default);
  IRBuilder<> Builder(Register->getEntryBlock().getTerminator());
  // Clang puts inline variables first, but a cell runs from top to bottom.
  std::multimap<uint64_t, std::pair<CompiledCell::Step, Function *>> ByOffset;
  uint64_t Offset = 0;
  auto AddStep = [&](Function &F) {
    CompiledCell::Step Described = Describe(F);
    if (Described.Variable)
      Offset = Described.Offset;
    ByOffset.insert({Offset, {std::move(Described), &F}});
  };
  for (Function *F : make_second_range(ByPriority)) {
    if (F->getName() == "__cuda_module_ctor" ||
        F->getName() == "ferry.register")
      Builder.CreateCall(F);
    else if (!F->getName().starts_with("_GLOBAL__"))
      AddStep(*F);
    else
      for (Instruction &I : instructions(*F))
        if (auto *Call = dyn_cast<CallBase>(&I))
          AddStep(*Call->getCalledFunction());
  }
  SmallVector<Constant *> Table = {Register};
  for (auto &[Described, F] : make_second_range(ByOffset)) {
    Table.push_back(F);
    Cell.Steps.push_back(std::move(Described));
  }
  auto *Array = ArrayType::get(Builder.getPtrTy(), Table.size());
  M.getOrInsertGlobal(Cell.Code.Table, Array)
      ->setInitializer(ConstantArray::get(Array, Table));
  for (StringRef List : {"llvm.global_ctors", "llvm.global_dtors"})
    if (GlobalVariable *Found = M.getNamedGlobal(List))
      Found->eraseFromParent();
}

/// Whether it is named like a function of CUDA's runtime or driver API.
static bool isCudaCall(StringRef Symbol) {
  return (Symbol.consume_front("cuda") || Symbol.consume_front("cu")) &&
         !Symbol.empty() && isUpper(Symbol.front());
}

/// Symbols are checked before linking, because one that fails in the JIT linker
/// makes the others of its module fail too.
static Error checkImports(const Module &M, Program &Earlier,
                          const CompiledCell &Cell) {
  FindSymbols Imports;
  for (const GlobalObject &Global : M.global_objects())
    if (StringRef Name = Global.getName();
        Global.isDeclaration() && !Global.use_empty() &&
        !Global.hasExternalWeakLinkage() && !Name.starts_with("llvm.") &&
        !Earlier.defines(Name) && !is_contained(Cell.Defines, Name) &&
        !Name.ends_with("__link_with_libferry_rt"))
      Imports.Symbols.emplace_back(Name);
  Expected<StringSet<>> Found = findInRunner(Earlier, Imports);
  if (!Found)
    return Found.takeError();
  for (const std::string &Name : Imports.Symbols) {
    if (Found->contains(Name))
      continue;
    if (Earlier.isSimulator() && isCudaCall(Name))
      return createStringError("the simulator does not support '" + Name +
                               "'; this cell needs a GPU");
    return createStringError(
        "the cell uses '" + sourceName(Name) +
        "', which has no definition; define it in this cell or an earlier "
        "one, or load its library with %load");
  }
  return Error::success();
}

Error repl::compileHostObject(Module &M, unsigned Number,
                              TargetMachine &BackEnd, Program &Earlier,
                              StepDescriber Describe, CompiledCell &Cell) {
  Cell.Code.Table = "ferry.steps." + std::to_string(Number);
  if (Error Failure = share(M, Earlier, Cell.Defines))
    return Failure;
  listSteps(M, Describe, Cell);
  runPipeline(M, "default<O1>", &BackEnd);
  if (Error Failure = checkImports(M, Earlier, Cell))
    return Failure;
  // Objects share the pointer to a personality of one name, and cannot reach it
  // from 2 GiB away.
  if (Function *Personality = M.getFunction("__gxx_personality_v0"))
    Personality->setName(Cell.Code.Personality =
                             "ferry.personality." + std::to_string(Number));
  auto Object = orc::SimpleCompiler(BackEnd)(M);
  if (!Object)
    return Object.takeError();
  Cell.Code.Object = (*Object)->getBuffer();
  return Error::success();
}
