//===- HostRegistration.cpp - Tell the runtime about this file ------------===//
//
// Device code holds no host address, so a manifest can only name the variables
// and kernels that it is about. The host object supplies their addresses, in
// arrays that run parallel to the manifest's, and passes them to the runtime
// from a global constructor. runtime/format/Registration.h defines the records:
//
//   @ferry.variables = [{ ptr @gain, ... }]
//   @ferry.kernels   = [{ ptr @apply_stub, ptr @ferry.carrier }]
//   @ferry.images    = [{ i64 90, ptr @ferry.manifest, ... }]
//   @ferry.module    = { i64 3, i64 1, ptr @ferry.images, ... }
//
// A carrier has no host stub, so it is registered with CUDA under a handle of
// its own, @ferry.carrier.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/host/HostRegistration.h"

#include "llvm-passes/host/ClangRegistration.h"
#include "llvm-passes/host/LayoutCheck.h"
#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/Diagnostics.h"
#include "runtime/format/Registration.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ferry;
using namespace llvm;

namespace {

constexpr int DefaultPriority = 65535;
/// Just ahead of the program's own static constructors, which may launch.
constexpr int RegistrationPriority = DefaultPriority - 1;

/// A byte that `main` sets: by then, all constants have their values.
Constant *mainStartedFlag(Module &M) {
  constexpr StringLiteral Name = "ferry_main_started";
  Type *Byte = Type::getInt8Ty(M.getContext());
  return M.getOrInsertGlobal(Name, Byte, [&] {
    auto *Flag = new GlobalVariable(M, Byte, false, GlobalValue::WeakAnyLinkage,
                                    Constant::getNullValue(Byte), Name);
    Flag->setVisibility(GlobalValue::HiddenVisibility);
    return Flag;
  });
}

/// A constant with the layout of \p Record.
template <class Record, size_t N>
Constant *makeRecord(Constant *const (&Fields)[N]) {
  static_assert(sizeof(Record) == N * sizeof(uint64_t),
                "each field of a record is a pointer or a uint64_t");
  return ConstantStruct::getAnon(Fields);
}

class Registrar {
public:
  Registrar(Module &M, const Annotations &Notes,
            DenseSet<const Function *> &Planned)
      : M(M), Notes(Notes), Planned(Planned), Builder(M.getContext()),
        Null(Constant::getNullValue(Builder.getPtrTy())) {}

  bool run();

private:
  Constant *registerCarrier(const KernelRegistration &Kernel, StringRef Symbol);
  Constant *describe(const format::Variable &Variable, LayoutCheck &Layouts);
  Constant *describe(const format::Kernel &Kernel, LayoutCheck &Layouts);
  Constant *describe(const ManifestNote &Image);
  Constant *fileInitializedFlag();
  void callRuntime(Constant *Record);
  Function *define(const Twine &Name);
  Constant *store(Constant *Value, const Twine &Name);
  Constant *storeArray(ArrayRef<Constant *> Items, const Twine &Name);
  void refuse(const format::FileLocation &Place, const Twine &Problem,
              const Twine &Fix);
  void refuseLayout(const format::FileLocation &Place, const Twine &Difference);

  Module &M;
  const Annotations &Notes;
  DenseSet<const Function *> &Planned;
  IRBuilder<> Builder;
  Constant *Null;
  Function *Constructor = nullptr;
  Constant *FileInitialized = nullptr;
  StringMap<KernelRegistration> Kernels;
  /// The images of all architectures share one handle for each carrier.
  DenseMap<const KernelRegistration *, Constant *> CarrierHandles;
  /// If not, the references to the runtime are weak: the file only calls
  /// functions of other files, which may or may not capture anything.
  bool NeedsRuntime = false;
  bool Failed = false;
};

} // namespace

void Registrar::refuse(const format::FileLocation &Place, const Twine &Problem,
                       const Twine &Fix) {
  Failed = true;
  report(DS_Error, {{Constructor, locate(M.getContext(), Place)}}, Problem,
         Fix);
}

void Registrar::refuseLayout(const format::FileLocation &Place,
                             const Twine &Difference) {
  refuse(Place,
         "a kernel captures data whose layout differs between the "
         "host and the device: " +
             Difference,
         "use double for long double, and let no field or capture depend on "
         "__CUDA_ARCH__");
}

/// Defines an empty function, and points the builder into it.
Function *Registrar::define(const Twine &Name) {
  Function *F = Function::createWithDefaultAttr(
      FunctionType::get(Builder.getVoidTy(), false),
      GlobalValue::InternalLinkage, 0, Name, &M);
  Builder.SetInsertPoint(ReturnInst::Create(
      M.getContext(), BasicBlock::Create(M.getContext(), "", F)));
  return F;
}

Constant *Registrar::store(Constant *Value, const Twine &Name) {
  return new GlobalVariable(M, Value->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, Value, Name);
}

Constant *Registrar::storeArray(ArrayRef<Constant *> Items, const Twine &Name) {
  if (Items.empty())
    return Null;
  return store(
      ConstantArray::get(ArrayType::get(Items.front()->getType(), Items.size()),
                         Items),
      Name);
}

/// \returns the handle through which the runtime launches the carrier.
Constant *Registrar::registerCarrier(const KernelRegistration &Kernel,
                                     StringRef Symbol) {
  Constant *&Handle = CarrierHandles[&Kernel];
  if (Handle)
    return Handle;
  // Only its address matters, which must be unique.
  Handle = new GlobalVariable(M, Builder.getInt8Ty(), false,
                              GlobalValue::InternalLinkage, Builder.getInt8(0),
                              "ferry.carrier");
  Kernel.cloneFor(Handle,
                  store(ConstantDataArray::getString(M.getContext(), Symbol),
                        "ferry.symbol"));
  return Handle;
}

/// A byte that is set after the last static constructor of this file.
Constant *Registrar::fileInitializedFlag() {
  if (!FileInitialized) {
    FileInitialized = new GlobalVariable(
        M, Builder.getInt8Ty(), false, GlobalValue::InternalLinkage,
        Builder.getInt8(0), "ferry.initialized");
    appendToGlobalCtors(M, define("ferry.finish_initializing"),
                        DefaultPriority);
    Builder.CreateStore(Builder.getInt8(1), FileInitialized);
  }
  return FileInitialized;
}

Constant *Registrar::describe(const format::Variable &Variable,
                              LayoutCheck &Layouts) {
  auto Note = find_if(Notes.Globals, [&](const GlobalNote &Candidate) {
    return Candidate.Info.Key == Variable.Key;
  });
  if (Note == Notes.Globals.end()) {
    refuse(Variable.Place,
           "a kernel reads the host variable '" + Variable.Name +
               "', which does not exist in the host compilation",
           "declare it outside any __CUDA_ARCH__ condition; if it is a "
           "template's, also name it once in host code");
    return makeRecord<format::VariableRecord>({Null, Null, Null});
  }
  if (auto Difference =
          Layouts.compare(Variable.Type, Note->Info.Type, Variable.Name))
    refuseLayout(Variable.Place, *Difference);

  GlobalVariable *Global = Note->Global;
  // A static local that is initialized on first use has a guard variable, named
  // after it. Its mangled name, and no other variable's, starts with _ZZ.
  Constant *Guard = nullptr;
  if (StringRef Name = Global->getName(); Name.consume_front("_ZZ"))
    Guard = M.getNamedGlobal(("_ZGVZ" + Name).str());
  Constant *Settled = !Variable.Constant        ? Null
                      : Guard                   ? Guard
                      : Global->isDeclaration() ? mainStartedFlag(M)
                                                : fileInitializedFlag();
  return makeRecord<format::VariableRecord>(
      {Global, Guard ? Guard : Null, Settled});
}

Constant *Registrar::describe(const format::Kernel &Kernel,
                              LayoutCheck &Layouts) {
  // A kernel that host code never names has no stub to be launched through.
  auto Known = Kernels.find(Kernel.Symbol);
  if (Known == Kernels.end() || !Known->second.stub())
    return makeRecord<format::KernelRecord>({Null, Null});
  Function *Stub = Known->second.stub();
  Planned.insert(Stub);

  for (const KernelNote &Note : Notes.Kernels)
    if (Note.Kernel == Stub)
      for (auto [OnDevice, OnHost] : zip(Kernel.Arguments, Note.Arguments))
        if (auto Difference =
                Layouts.compare(OnDevice.Type, OnHost.Type, OnDevice.Name))
          refuseLayout(Kernel.Place,
                       "in kernel '" + Kernel.Name + "', " + *Difference);
  return makeRecord<format::KernelRecord>(
      {Stub, Kernel.Carrier.empty()
                 ? Null
                 : registerCarrier(Known->second, Kernel.Carrier)});
}

Constant *Registrar::describe(const ManifestNote &Image) {
  format::Manifest Manifest;
  std::string Bytes = Image.Bytes.empty() ? encode(Manifest) : Image.Bytes;
  if (std::string Error; !format::decode(Bytes, Manifest, Error)) {
    refuse({}, Error, "compile host and device code with the same Ferry");
    return Null;
  }

  NeedsRuntime |= !Manifest.Variables.empty() ||
                  any_of(Manifest.Kernels,
                         [](const format::Kernel &K) {
                           return !K.Nodes.empty() || K.Recurses;
                         }) ||
                  any_of(Manifest.Exports,
                         [](const format::Kernel &K) { return K.Recurses; });
  LayoutCheck Layouts(Manifest, Notes.Types);
  SmallVector<Constant *> Variables, Handles, Functions;
  for (const format::Variable &Variable : Manifest.Variables)
    Variables.push_back(describe(Variable, Layouts));
  for (const format::Kernel &Kernel : Manifest.Kernels)
    Handles.push_back(describe(Kernel, Layouts));
  for (uint32_t Type = 0; Type < Manifest.Types.size(); ++Type) {
    auto Container = find_if(Notes.Containers, [&](const ContainerNote &Note) {
      return Note.Type == Layouts.hostTypeOf(Type);
    });
    Functions.push_back(
        Container == Notes.Containers.end() ? Null : Container->Contents);
  }
  return makeRecord<format::ImageRecord>(
      {Builder.getInt64(Image.Architecture),
       store(ConstantDataArray::getString(M.getContext(), Bytes, false),
             "ferry.manifest"),
       Builder.getInt64(Bytes.size()), storeArray(Variables, "ferry.variables"),
       storeArray(Handles, "ferry.kernels"),
       storeArray(Functions, "ferry.containers")});
}

/// Fills the global constructor, which registers \p Record with the runtime.
void Registrar::callRuntime(Constant *Record) {
  assert(Constructor && !Failed && "the records are incomplete");
  auto Declare = [&](StringRef Name) {
    FunctionCallee Callee =
        M.getOrInsertFunction(Name, Builder.getVoidTy(), Builder.getPtrTy());
    if (!NeedsRuntime)
      cast<Function>(Callee.getCallee())
          ->setLinkage(GlobalValue::ExternalWeakLinkage);
    return Callee;
  };
  // __cxa_atexit with this library's handle also runs when it is closed.
  auto *Library = cast<GlobalVariable>(
      M.getOrInsertGlobal("__dso_handle", Builder.getInt8Ty()));
  Library->setVisibility(GlobalValue::HiddenVisibility);
  Builder.SetInsertPoint(Constructor->getEntryBlock().getTerminator());
  if (!NeedsRuntime)
    Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
        Builder.CreateIsNotNull(Declare(format::RegisterSymbol).getCallee()),
        Builder.GetInsertPoint(), /*Unreachable=*/false));
  Builder.CreateCall(Declare(format::RegisterSymbol), {Record});
  callNamed(Builder, "__cxa_atexit", Builder.getInt32Ty(),
            {Declare(format::UnregisterSymbol).getCallee(), Record, Library});

  setKernelRegistrationPriority(M, RegistrationPriority);
  appendToGlobalCtors(M, Constructor, RegistrationPriority);
}

bool Registrar::run() {
  if (Function *Main = M.getFunction("main"); Main && !Main->isDeclaration()) {
    Builder.SetInsertPointPastAllocas(Main);
    Builder.CreateStore(Builder.getInt8(1), mainStartedFlag(M));
    Builder.SetCurrentDebugLocation({});
  }

  ArrayRef<ManifestNote> Images = Notes.Manifests;
  if (all_of(Images, [&](auto &I) { return I.Bytes == Images[0].Bytes; }))
    Images = Images.take_front();
  if (all_of(Images, [](auto &I) { return I.Bytes.empty(); }))
    return true;

  Constructor = define("ferry.register");
  Kernels = KernelRegistration::findAll(M);
  SmallVector<Constant *> Records;
  for (const ManifestNote &Image : Images) {
    Records.push_back(describe(Image));
    if (Failed)
      return false;
  }
  callRuntime(store(makeRecord<format::ModuleRecord>(
                        {Builder.getInt64(format::RegistrationVersion),
                         Builder.getInt64(Records.size()),
                         storeArray(Records, "ferry.images"),
                         Builder.getInt64(Notes.Module.CudaVersion), Null}),
                    "ferry.module"));
  return true;
}

bool ferry::registerManifests(Module &M, const Annotations &Notes,
                              DenseSet<const Function *> &Planned) {
  return Registrar(M, Notes, Planned).run();
}
