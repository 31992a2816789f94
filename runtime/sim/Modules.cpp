//===- Modules.cpp - The device code that a program registers -------------===//

#include "runtime/sim/Modules.h"

#include "llvm-passes/support/Diagnostics.h"
#include "llvm-passes/support/FatbinImages.h"
#include "runtime/sim/Retarget.h"
#include "runtime/sim/Streams.h"
#include "runtime/sim/ptx/Expand.h"
#include "runtime/sim/ptx/FloatFormats.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/TargetSelect.h"

using namespace ferry;
using namespace ferry::sim;
using namespace llvm;

namespace {

/// A module on one device, with that device's own variables.
struct Instance {
  orc::JITDylib *Library = nullptr;
  StringMap<LoadedKernel> Kernels;
  StringMap<Region> Variables;
  /// Those whose addresses are taken.
  DenseSet<const void *> Functions;
};

} // namespace

struct sim::Registered {
  const void *Fatbin = nullptr;
  std::map<int, Instance> OnDevices;
  /// For a library: each name that was asked for, whose address is its handle.
  StringSet<> Asked;
};

namespace {

struct Named {
  Registered *In;
  std::string Symbol;
};

struct Program {
  std::unique_ptr<orc::LLJIT> Compiler;
  std::multimap<const void *, Named> Handles;
  std::list<Registered> Modules;
};

Program &program() {
  static Program &Only = *new Program;
  return Only;
}

/// The host's back end calls this, and libgcc has it only since version 13. The
/// result is in the low bits of a floating-point register.
template <class From> float truncateToBFloat(From Value) {
  return bit_cast<float>(uint32_t(ptx::BF16.encode(Value)));
}

Error startCompiler() {
  if (program().Compiler)
    return Error::success();
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto Machine = orc::JITTargetMachineBuilder::detectHost();
  if (!Machine)
    return Machine.takeError();
  // The checks take most of a kernel's time, so better code would not pay.
  Machine->setCodeGenOptLevel(CodeGenOptLevel::None);
  if (Error Failure = orc::LLJITBuilder()
                          .setJITTargetMachineBuilder(*Machine)
                          .setPlatformSetUp(orc::setUpInactivePlatform)
                          .create()
                          .moveInto(program().Compiler))
    return Failure;

  orc::LLJIT &Compiler = *program().Compiler;
  orc::SymbolMap Functions;
  auto Define = [&](const Twine &Name, auto *Address) {
    Functions[Compiler.mangleAndIntern(Name.str())] = {
        orc::ExecutorAddr::fromPtr(Address), JITSymbolFlags::Exported};
  };
  for (ArrayRef<HostFunction> Table : {threadFunctions(), libraryFunctions()})
    for (const HostFunction &F : Table)
      Define(Twine("ferry_sim_") + F.Name, F.Address);
  for (auto [Name, Address] : ptx::hostFunctions())
    Define(Twine("ferry_sim_") + Name, Address);
  Define("__truncsfbf2", &truncateToBFloat<float>);
  Define("__truncdfbf2", &truncateToBFloat<double>);
  return Compiler.getProcessSymbolsJITDylib()->define(
      orc::absoluteSymbols(std::move(Functions)));
}

/// The IR for the newest architecture that the simulated device could run, or
/// else for the oldest.
Expected<std::unique_ptr<Module>>
readIR(const void *Fatbin, LLVMContext &Context, unsigned &CompiledFor) {
  auto Images = readFatbinImages(
      {static_cast<const char *>(Fatbin), format::fatbinSize(Fatbin)});
  if (!Images)
    return Images.takeError();
  auto Distance = [](const format::Image &I) {
    return I.Architecture <= Architecture ? Architecture - I.Architecture
                                          : I.Architecture;
  };
  auto Best = min_element(
      *Images, [&](auto &A, auto &B) { return Distance(A) < Distance(B); });
  std::vector<std::string> Blobs;
  if (Best != Images->end())
    Blobs = findBlobs(format::BlobKind::Bitcode, *Best);
  if (Blobs.empty())
    return createStringError(
        "it has no IR to run; compile it with "
        "--config=sim.cfg, or -fplugin-arg-ferry-embed-bitcode; in CMake, give "
        "each target SIMULATOR");
  CompiledFor = Best->Architecture;

  // With -fgpu-rdc there is a blob from each file.
  std::unique_ptr<Module> Whole;
  for (const std::string &Blob : Blobs) {
    auto Part = parseBitcodeFile(MemoryBufferRef(Blob, "device code"), Context);
    if (!Part)
      return Part.takeError();
    if (!Whole)
      Whole = std::move(*Part);
    else if (Linker::linkModules(*Whole, std::move(*Part)))
      return createStringError("its files do not link");
  }
  return Whole;
}

Error describe(Instance &Made, const ModuleFacts &Facts, unsigned CompiledFor) {
  orc::LLJIT &Compiler = *program().Compiler;
  auto Table = Compiler.lookup(*Made.Library, AddressTable);
  if (!Table)
    return Table.takeError();
  char **Next = Table->toPtr<char **>();
  for (auto [Symbol, Variable] : Facts.Variables) {
    Variable.Bytes = *Next++;
    memory().add(Variable);
    Made.Variables[Symbol] = Variable;
  }
  for (; *Next; ++Next)
    Made.Functions.insert(*Next);

  LoadedKernel Common;
  Common.CompiledFor = CompiledFor;
  Common.Shared = std::make_shared<std::vector<Region>>(Facts.Shared);
  for (const auto &[Symbol, Kernel] : Facts.Kernels) {
    auto Entry = Compiler.lookup(*Made.Library, (EntryPrefix + Symbol).str());
    if (!Entry)
      return Entry.takeError();
    LoadedKernel &K = Made.Kernels[Symbol] = Common;
    StringRef Own = Symbol;
    Own.consume_back("$ferry");
    K.Name =
        sourceName(Own.consume_back("E5ferry") ? "_Z" + Own.drop_front(3).str()
                                               : Own.str());
    K.Entry = Entry->toPtr<void (*)(void **)>();
    K.ParameterSizes = Kernel.ParameterSizes;
    K.ParameterBytes = Kernel.ParameterBytes;
    K.StaticShared = Kernel.StaticShared;
    K.MostDynamicShared = DefaultSharedMemory -
                          std::min(Kernel.StaticShared, DefaultSharedMemory);
    if (Kernel.MostThreads)
      K.MostThreads = static_cast<int>(Kernel.MostThreads);
  }
  return Error::success();
}

Error load(const Registered &From, Instance &Made) {
  if (Error Failure = startCompiler())
    return Failure;
  orc::LLJIT &Compiler = *program().Compiler;
  auto Context = std::make_unique<LLVMContext>();
  unsigned CompiledFor = 0;
  auto IR = readIR(From.Fatbin, *Context, CompiledFor);
  if (!IR)
    return IR.takeError();
  auto Facts =
      retarget(**IR, Compiler.getTargetTriple(), Compiler.getDataLayout());
  if (!Facts)
    return Facts.takeError();
  std::string Complaint;
  if (raw_string_ostream Out(Complaint); verifyModule(**IR, &Out))
    return createStringError("its IR is not valid: " + Complaint);

  auto Library = Compiler.createJITDylib(std::to_string(machine().NextId++));
  if (!Library)
    return Library.takeError();
  Made.Library = &*Library;
  if (Error Failure =
          Compiler.addIRModule(*Library, {std::move(*IR), std::move(Context)}))
    return Failure;
  return describe(Made, *Facts, CompiledFor);
}

void unload(Registered &From, int Device) {
  auto Found = From.OnDevices.find(Device);
  if (Found == From.OnDevices.end())
    return;
  for (const auto &Variable : Found->second.Variables)
    memory().remove(Variable.second.Address);
  if (orc::JITDylib *Library = Found->second.Library)
    consumeError(
        program().Compiler->getExecutionSession().removeJITDylib(*Library));
  From.OnDevices.erase(Found);
}

template <class Item>
cudaError_t find(const void *Handle, StringMap<Item> Instance::*Among,
                 cudaError_t Missing, Item *&Found) {
  auto Known = program().Handles.lower_bound(Handle);
  if (Known == program().Handles.end() || Known->first != Handle)
    return Missing;
  Registered &Module = *Known->second.In;
  auto [Loaded, IsNew] = Module.OnDevices.try_emplace(currentDevice());
  if (IsNew) {
    if (Error Failure = load(Module, Loaded->second)) {
      say("cannot load the device code with '" +
          sourceName(Known->second.Symbol) +
          "': " + toString(std::move(Failure)));
      unload(Module, currentDevice());
      return cudaErrorNoKernelImageForDevice;
    }
  }
  auto Entry = (Loaded->second.*Among).find(Known->second.Symbol);
  if (Entry == (Loaded->second.*Among).end())
    return Missing;
  Found = &Entry->second;
  return cudaSuccess;
}

} // namespace

cudaError_t sim::findKernel(const void *Handle, LoadedKernel *&Found,
                            cudaError_t Missing) {
  return find(Handle, &Instance::Kernels, Missing, Found);
}

cudaError_t sim::findSymbol(const void *Handle, Region &Found,
                            cudaError_t Missing) {
  Region *Variable = nullptr;
  cudaError_t Error = find(Handle, &Instance::Variables, Missing, Variable);
  if (!Error)
    Found = *Variable;
  return Error;
}

bool sim::isDeviceFunction(const void *Address, int Device) {
  return any_of(program().Modules, [&](const Registered &Module) {
    auto Loaded = Module.OnDevices.find(Device);
    return Loaded != Module.OnDevices.end() &&
           Loaded->second.Functions.contains(Address);
  });
}

void sim::unloadModules(int Device) {
  for (Registered &Each : program().Modules)
    unload(Each, Device);
}

Registered *sim::addModule(const void *Fatbin) {
  Registered &Added = program().Modules.emplace_back();
  Added.Fatbin = Fatbin;
  return &Added;
}

void sim::removeModule(Registered *Module) {
  while (!Module->OnDevices.empty()) {
    finishDevice(Module->OnDevices.begin()->first);
    unload(*Module, Module->OnDevices.begin()->first);
  }
  auto &Handles = program().Handles;
  for (auto Each = Handles.begin(); Each != Handles.end();)
    Each = Each->second.In == Module ? Handles.erase(Each) : std::next(Each);
  program().Modules.remove_if([&](Registered &R) { return &R == Module; });
}

void sim::addHandle(Registered *Module, const void *Handle,
                    const char *Symbol) {
  program().Handles.insert({Handle, {Module, Symbol}});
}

const void *sim::handleIn(Registered *Module, const char *Symbol) {
  auto [Entry, IsNew] = Module->Asked.insert(Symbol);
  if (IsNew)
    addHandle(Module, &*Entry, Symbol);
  return &*Entry;
}

const void *sim::aliasOf(const void *Handle) {
  const Named &Known = program().Handles.find(Handle)->second;
  return handleIn(Known.In, Known.Symbol.c_str());
}
