//===- Executor.cpp - Run host code in this process -----------------------===//

#include "tools/session/run/Executor.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/EHFrameRegistrationPlugin.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/Support/TargetSelect.h"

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

[[noreturn]] void exitCell(int Status) {
  runDestructors();
  std::exit(Status);
}
} // namespace

Expected<orc::JITTargetMachineBuilder> ferry::repl::describeHost() {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  InitializeNativeTargetAsmParser();
  auto Machine = orc::JITTargetMachineBuilder::detectHost();
  if (Machine)
    Machine->setRelocationModel(Reloc::PIC_)
        .setCodeModel(CodeModel::Small)
        .setCodeGenOptLevel(CodeGenOptLevel::Less);
  return Machine;
}

Expected<std::unique_ptr<Executor>> Executor::create(const std::string &Glue,
                                                     Interposers Functions) {
  std::unique_ptr<Executor> Made(new Executor);
  auto Machine = describeHost();
  if (!Machine)
    return Machine.takeError();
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
          Made->Jit->getMainJITDylib(), Glue.c_str()))
    return Failure;

  // A constant from an earlier cell has its value.
  static char MainStarted = 1;
  Functions.insert(Functions.end(), {{"__cxa_atexit", addDestructor},
                                     {"atexit", addDestructor},
                                     {"exit", exitCell},
                                     {"ferry_main_started", &MainStarted}});
  for (auto [Name, Address] : Functions)
    Made->define(Name, Address);
  return Made;
}

Executor::~Executor() { runDestructors(); }

bool Executor::finds(const std::string &Symbol) {
  return dlsym(RTLD_DEFAULT, Symbol.c_str()) ||
         !errorToBool(Jit->lookup(Symbol).takeError());
}

void Executor::define(StringRef Symbol, void *Address) {
  if (Defined.insert(Symbol).second)
    cantFail(Jit->getMainJITDylib().define(orc::absoluteSymbols(
        {{Jit->mangleAndIntern(Symbol),
          {orc::ExecutorAddr::fromPtr(Address), JITSymbolFlags::Exported}}})));
}

Expected<Executor::Table> Executor::link(StringRef Object, StringRef Symbol) {
  orc::ResourceTrackerSP Tracker =
      Jit->getMainJITDylib().createResourceTracker();
  if (Error Failure =
          Jit->addObjectFile(Tracker, MemoryBuffer::getMemBufferCopy(Object)))
    return Failure;
  auto Found = Jit->lookup(Symbol);
  if (!Found)
    return joinErrors(Found.takeError(), Tracker->remove());
  return Found->toPtr<Table>();
}
