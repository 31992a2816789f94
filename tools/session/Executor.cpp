//===- Executor.cpp - Run host code in this process -----------------------===//

#include "tools/session/Executor.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/Diagnostics.h"
#include "tools/session/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/EHFrameRegistrationPlugin.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/TargetSelect.h"

#include <dlfcn.h>
#include <mutex>

using namespace ferry::repl;
using namespace llvm;

namespace {
/// Destructors must run while their code is there, and not at the process's
/// end.
struct {
  std::mutex Lock;
  std::vector<std::pair<void (*)(void *), void *>> Calls;
} AtExit;

int addDestructor(void (*Function)(void *), void *Argument) {
  std::lock_guard Guard(AtExit.Lock);
  AtExit.Calls.emplace_back(Function, Argument);
  return 0;
}

void runDestructors() {
  while (!AtExit.Calls.empty()) {
    auto [Function, Argument] = AtExit.Calls.back();
    AtExit.Calls.pop_back();
    Function(Argument);
  }
}

/// Gives a function that calls the global constructors which \p Wanted selects.
void callConstructors(Module &M, const Twine &Name,
                      function_ref<bool(StringRef)> Wanted) {
  std::multimap<uint64_t, Function *> ByPriority;
  for (const orc::CtorDtorIterator::Element &Each : orc::getConstructors(M))
    if (Each.Func && Wanted(Each.Func->getName()))
      ByPriority.emplace(Each.Priority, Each.Func);
  Function *Caller = Function::Create(
      FunctionType::get(Type::getVoidTy(M.getContext()), false),
      GlobalValue::ExternalLinkage, Name, M);
  Caller->setUWTableKind(UWTableKind::Default);
  IRBuilder<> Builder(BasicBlock::Create(M.getContext(), "", Caller));
  for (Function *F : make_second_range(ByPriority))
    Builder.CreateCall(F);
  Builder.CreateRetVoid();
}

/// Whether it is named like a function of CUDA's runtime or driver API.
bool isCudaCall(StringRef Symbol) {
  return (Symbol.consume_front("cuda") || Symbol.consume_front("cu")) &&
         !Symbol.empty() && isUpper(Symbol.front());
}
} // namespace

Expected<std::unique_ptr<Executor>>
Executor::create(StringRef Glue,
                 ArrayRef<std::pair<const char *, void *>> Functions,
                 bool OnSimulator) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  InitializeNativeTargetAsmParser();
  std::unique_ptr<Executor> Made(new Executor);
  Made->OnSimulator = OnSimulator;
  auto Machine = orc::JITTargetMachineBuilder::detectHost();
  if (!Machine)
    return Machine.takeError();
  Machine->setRelocationModel(Reloc::PIC_)
      .setCodeModel(CodeModel::Small)
      .setCodeGenOptLevel(CodeGenOptLevel::Less);
  if (Error Failure = Machine->createTargetMachine().moveInto(Made->BackEnd))
    return Failure;
  if (Error Failure = orc::LLJITBuilder()
                          .setJITTargetMachineBuilder(*Machine)
                          .setPlatformSetUp(orc::setUpInactivePlatform)
                          .create()
                          .moveInto(Made->Jit))
    return Failure;
  auto Unwinding =
      orc::EHFrameRegistrationPlugin::Create(Made->Jit->getExecutionSession());
  if (!Unwinding)
    return Unwinding.takeError();
  cast<orc::ObjectLinkingLayer>(Made->Jit->getObjLinkingLayer())
      .addPlugin(std::move(*Unwinding));
  if (Error Failure = Made->Jit->linkStaticLibraryInto(
          Made->Jit->getMainJITDylib(), Glue.str().c_str()))
    return Failure;

  // A constant from an earlier cell has its value.
  static char MainStarted = 1;
  std::vector<std::pair<const char *, void *>> All = Functions;
  All.insert(All.end(),
             {{"__cxa_atexit", reinterpret_cast<void *>(addDestructor)},
              {"atexit", reinterpret_cast<void *>(addDestructor)},
              {"ferry_main_started", &MainStarted}});
  for (auto [Name, Address] : All)
    cantFail(Made->define(Name, Address));
  return Made;
}

Executor::~Executor() { runDestructors(); }

Error Executor::define(StringRef Symbol, void *Address) {
  if (!Defined.insert(Symbol).second)
    return Error::success();
  return Jit->getMainJITDylib().define(orc::absoluteSymbols(
      {{Jit->mangleAndIntern(Symbol),
        {orc::ExecutorAddr::fromPtr(Address), JITSymbolFlags::Exported}}}));
}

/// Makes what later cells may name external, and drops what is defined already.
/// \returns the new symbols.
std::vector<std::string> Executor::share(Module &M) {
  std::vector<std::string> New;
  for (GlobalObject &Global : M.global_objects()) {
    std::string Name = Global.getName().str();
    Global.setComdat(nullptr);
    if (StringRef(Name).starts_with("llvm.") ||
        (Global.hasLocalLinkage() &&
         (!StringRef(Name).starts_with("_Z") || hasUnnamedType(Name))))
      continue;
    auto *Variable = dyn_cast<GlobalVariable>(&Global);
    if (Name == "__dso_handle" && Variable) {
      Variable->setInitializer(
          Constant::getNullValue(Variable->getValueType()));
      Variable->setLinkage(GlobalValue::PrivateLinkage);
      continue;
    }
    if (!Global.isDeclarationForLinker()) {
      // A library and the cells have one copy of an inline variable.
      if (!Defined.contains(Name) &&
          !(Variable && Global.isWeakForLinker() && !Global.isThreadLocal() &&
            dlsym(RTLD_DEFAULT, Name.c_str())))
        New.push_back(Name);
      else if (Variable)
        Variable->setInitializer(nullptr);
      else
        cast<Function>(Global).deleteBody();
      Global.setLinkage(GlobalValue::ExternalLinkage);
    }
    Global.setVisibility(GlobalValue::DefaultVisibility);
    Global.setDSOLocal(false);
  }
  return New;
}

/// Symbols are checked before linking, because one that fails in the JIT linker
/// makes the others of its module fail too.
Error Executor::checkImports(const Module &M) {
  for (const GlobalObject &Global : M.global_objects()) {
    StringRef Name = Global.getName();
    if (!Global.isDeclaration() || Global.use_empty() ||
        Global.hasExternalWeakLinkage() || Name.starts_with("llvm.") ||
        Defined.contains(Name) || Name.ends_with("__link_with_libferry_rt") ||
        dlsym(RTLD_DEFAULT, Name.str().c_str()))
      continue;
    if (!errorToBool(Jit->lookup(Name).takeError()))
      continue;
    if (OnSimulator && isCudaCall(Name))
      return createStringError("the simulator does not support '" + Name +
                               "'; this cell needs a GPU");
    return createStringError(
        "the cell uses '" + sourceName(Name) +
        "', which has no definition; define it in this cell or an earlier "
        "one, or load its library with %load");
  }
  return Error::success();
}

Expected<Executor::Entries> Executor::add(Module &M,
                                          function_ref<Error()> LastCheck) {
  std::vector<std::string> New = share(M);
  std::string Register = "ferry.register." + std::to_string(++Modules),
              Run = "ferry.run." + std::to_string(Modules);
  auto Registers = [](StringRef Name) {
    return Name == "__cuda_module_ctor" || Name == "ferry.register";
  };
  callConstructors(M, Register, Registers);
  callConstructors(M, Run, [&](StringRef Name) { return !Registers(Name); });
  for (StringRef List : {"llvm.global_ctors", "llvm.global_dtors"})
    if (GlobalVariable *Found = M.getNamedGlobal(List))
      Found->eraseFromParent();
  runPipeline(M, "default<O1>", BackEnd.get());
  if (Error Failure = checkImports(M))
    return Failure;

  // Objects share the pointer to a personality of one name, and cannot reach it
  // from 2 GiB away.
  if (Function *Personality = M.getFunction("__gxx_personality_v0")) {
    void *Address = dlsym(RTLD_DEFAULT, "__gxx_personality_v0");
    Personality->setName("ferry.personality." + Twine(Modules));
    cantFail(define(Personality->getName(), Address));
  }
  auto Object = orc::SimpleCompiler(*BackEnd)(M);
  if (!Object)
    return Object.takeError();
  if (Error Failure = LastCheck())
    return Failure;
  orc::ResourceTrackerSP Tracker =
      Jit->getMainJITDylib().createResourceTracker();
  if (Error Failure = Jit->addObjectFile(Tracker, std::move(*Object)))
    return Failure;
  auto First = Jit->lookup(Register);
  if (!First)
    return joinErrors(First.takeError(), Tracker->remove());
  Defined.insert_range(New);
  return Entries{First->toPtr<void (*)()>(),
                 cantFail(Jit->lookup(Run)).toPtr<void (*)()>()};
}
