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
//   @ferry.module    = { i64 4, i64 1, ptr @ferry.images, ... }
//
// A carrier has no host stub, so it is registered with CUDA under a handle of
// its own, @ferry.carrier.
//
// A kernel may reach a [[ferry::writeback]] variable through a reference, and
// then no manifest names it. So all such variables of the file are listed in
// one more image, @ferry.marked, which has no kernels.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/host/HostRegistration.h"

#include "llvm-passes/host/ClangRegistration.h"
#include "llvm-passes/host/PlanCheck.h"
#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm-passes/support/IRUtils.h"
#include "runtime/format/Registration.h"
#include "llvm/ADT/StringSet.h"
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

/// Whether \p K must not be launched without libferry_rt. A plan that only
/// checks the pointers in its arguments can do without, as in plain CUDA.
bool needsRuntime(const format::Kernel &K) {
  auto HasMore = [&](const format::Argument &Each) {
    return Each.Node != format::None &&
           !all_of(K.Nodes[Each.Node].Links,
                   std::mem_fn(&format::Link::ByValue));
  };
  return K.Recurses || K.UsesHeap || K.Offloaded || !K.Roots.empty() ||
         any_of(K.Arguments, HasMore);
}

class Registrar {
public:
  Registrar(Module &M, const Annotations &Notes,
            DenseSet<const Function *> &Planned)
      : M(M), Notes(Notes), Planned(Planned), Builder(M.getContext()),
        Null(Constant::getNullValue(Builder.getPtrTy())) {}

  bool run();

private:
  Constant *registerAdded(const KernelRegistration &Kernel, StringRef Symbol);
  void indexNotes();
  bool checkVariables(format::Manifest &Manifest, LayoutCheck &Layouts);
  void checkPlan(format::Kernel &Kernel, const format::Manifest &Manifest,
                 LayoutCheck &Layouts, PlanCheck &Plans);
  Function *stubOf(const format::Kernel &Kernel) const;
  Constant *describe(const format::Variable &Variable);
  Constant *describe(const format::Kernel &Kernel);
  Constant *describe(const ManifestNote &Image);
  Constant *describeCode(const format::Manifest &Manifest,
                         const format::Kernel *Kernel);
  Constant *describeVariants(const format::Manifest &Manifest,
                             const format::Kernel *Kernel);
  Constant *makeImage(uint32_t Architecture, const format::Manifest &Manifest,
                      StringRef Bytes,
                      function_ref<uint32_t(uint32_t)> HostTypeOf);
  format::Manifest listMarkedVariables() const;
  Constant *fileInitializedFlag();
  void callRuntime(Constant *Record);
  Function *define(const Twine &Name);
  Constant *store(Constant *Value, const Twine &Name);
  Constant *storeArray(ArrayRef<Constant *> Items, const Twine &Name);
  void refuse(const format::FileLocation &Place, const Twine &Problem,
              const Twine &Fix);
  void refuse(const format::FileLocation &Place, const LayoutProblem &Problem,
              const Twine &Context = "");

  Module &M;
  const Annotations &Notes;
  DenseSet<const Function *> &Planned;
  IRBuilder<> Builder;
  Constant *Null;
  Function *Constructor = nullptr;
  Constant *FileInitialized = nullptr;
  StringMap<KernelRegistration> Kernels;
  StringMap<const GlobalNote *> GlobalsByKey;
  DenseMap<const Function *, const KernelNote *> KernelsByStub;
  DenseMap<uint32_t, Constant *> ContentsByType;
  /// Several kernels may run into the same problem.
  StringSet<> Reported;
  /// The images of all architectures share one handle for each added kernel.
  StringMap<Constant *> AddedHandles;
  /// One for each image so far.
  SmallVector<Constant *> CodeRecords;
  SmallVector<Constant *> VariantRecords;
  bool HasVariants = false;
  /// If not, the references to the runtime are weak: the file's kernels capture
  /// nothing themselves, and the program may be linked without libferry_rt.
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

void Registrar::refuse(const format::FileLocation &Place,
                       const LayoutProblem &Problem, const Twine &Context) {
  std::string Text = (Context + Problem.Text).str();
  if (!Reported.insert(Text).second)
    return;
  if (Problem.Why == LayoutProblem::Unknown)
    return refuse(
        Place,
        "a kernel reads a standard container whose layout Ferry does not "
        "know: " +
            Text,
        "use libstdc++ with its default ABI, or give the kernel a std::span or "
        "device memory");
  refuse(Place,
         "a kernel captures data whose layout differs between the "
         "host and the device: " +
             Text,
         "use double for long double, and let no field or capture depend on "
         "__CUDA_ARCH__");
}

void Registrar::indexNotes() {
  Kernels = KernelRegistration::findAll(M);
  for (const GlobalNote &Note : Notes.Globals)
    GlobalsByKey.try_emplace(Note.Info.Key, &Note);
  for (const KernelNote &Note : Notes.Kernels)
    KernelsByStub.try_emplace(Note.Kernel, &Note);
  for (const ContainerNote &Note : Notes.Containers)
    ContentsByType.try_emplace(Note.Type, Note.Contents);
}

/// Defines an empty function, and points the builder into it.
Function *Registrar::define(const Twine &Name) {
  Function *F = defineEmptyFunction(M, Name);
  Builder.SetInsertPoint(F->getEntryBlock().getTerminator());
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

/// Registers a kernel that Ferry has added, in the same way as \p Kernel.
/// \returns the handle through which the runtime launches it.
Constant *Registrar::registerAdded(const KernelRegistration &Kernel,
                                   StringRef Symbol) {
  Constant *&Handle = AddedHandles[Symbol];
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

/// Null for a kernel that host code never names, and so cannot launch.
Function *Registrar::stubOf(const format::Kernel &Kernel) const {
  auto Known = Kernels.find(Kernel.Symbol);
  return Known == Kernels.end() ? nullptr : Known->second.stub();
}

/// \returns whether it has left a problem in the manifest, for the runtime.
bool Registrar::checkVariables(format::Manifest &Manifest,
                               LayoutCheck &Layouts) {
  DenseSet<uint32_t> AlwaysRead;
  for (const format::Kernel &K :
       concat<format::Kernel>(Manifest.Kernels, Manifest.Exports))
    for (const format::Root &Root : K.Roots)
      if (Root.ReadBy.empty() && !K.Offloaded)
        AlwaysRead.insert(Root.Variable);
  bool Changed = false;
  for (auto [Index, Variable] : enumerate(Manifest.Variables)) {
    if (Variable.Key == format::BufferBoundsKey)
      continue;
    const GlobalNote *Note = GlobalsByKey.lookup(Variable.Key);
    if (!Note) {
      refuse(Variable.Place,
             "a kernel reads the host variable '" + Variable.Name +
                 "', which does not exist in the host compilation",
             "declare it outside any __CUDA_ARCH__ condition; if it is a "
             "template's, also name it once in host code");
      continue;
    }
    std::optional<std::string> Difference =
        Layouts.compare(Variable.Type, Note->Info.Type, Variable.Name);
    if (Difference && AlwaysRead.contains(Index))
      refuse(Variable.Place, {LayoutProblem::Differs, *Difference});
    Variable.Mismatch = Difference.value_or("");
    Changed |= Difference.has_value();
  }
  return Changed;
}

void Registrar::checkPlan(format::Kernel &Kernel,
                          const format::Manifest &Manifest,
                          LayoutCheck &Layouts, PlanCheck &Plans) {
  auto LeaveToHost = [&](const LayoutProblem &Problem) {
    Kernel.OnHost = "the device would misread its data: " + Problem.Text;
  };
  for (const format::Root &Root : Kernel.Roots) {
    const format::Variable &Variable = Manifest.Variables[Root.Variable];
    if (const GlobalNote *Note = GlobalsByKey.lookup(Variable.Key))
      if (auto Problem = Plans.check(Kernel, {Root.Node, Variable.Type,
                                              Note->Info.Type, Variable.Name}))
        Kernel.Offloaded ? LeaveToHost(*Problem)
                         : refuse(Variable.Place, *Problem);
  }
  const KernelNote *Note = KernelsByStub.lookup(stubOf(Kernel));
  if (!Note)
    return;
  for (auto [OnDevice, OnHost] : zip(Kernel.Arguments, Note->Arguments)) {
    std::optional<LayoutProblem> Problem;
    if (auto Difference =
            Layouts.compare(OnDevice.Type, OnHost.Type, OnDevice.Name))
      Problem = {LayoutProblem::Differs, *Difference};
    if (auto Inner = Plans.check(
            Kernel, {OnDevice.Node, OnDevice.Type, OnHost.Type, OnDevice.Name});
        !Problem)
      Problem = std::move(Inner);
    if (Problem && Kernel.Offloaded)
      LeaveToHost(*Problem);
    else if (Problem && Plans.isCaptured(OnDevice.Type))
      refuse(Kernel.Place, *Problem, "in kernel '" + Kernel.Name + "', ");
  }
}

Constant *Registrar::describe(const format::Variable &Variable) {
  if (Variable.Key == format::BufferBoundsKey)
    return makeRecord<format::VariableRecord>({Null, Null, Null});
  GlobalVariable *Global = GlobalsByKey.at(Variable.Key)->Global;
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

Constant *Registrar::describe(const format::Kernel &Kernel) {
  Function *Stub = stubOf(Kernel);
  if (!Stub)
    return makeRecord<format::KernelRecord>({Null, Null});
  Planned.insert(Stub);
  return makeRecord<format::KernelRecord>(
      {Stub, Kernel.Carrier.empty()
                 ? Null
                 : registerAdded(Kernels.at(Kernel.Symbol), Kernel.Carrier)});
}

/// \p Kernel is one that the host can launch, if there is any.
Constant *Registrar::describeCode(const format::Manifest &Manifest,
                                  const format::Kernel *Kernel) {
  if (Manifest.Code.empty() || !Kernel)
    return makeRecord<format::CodeRecord>({Null, Null});
  StringMap<Constant *> ByKey;
  for (const CodeNote &Note : Notes.Code)
    ByKey[Note.Info.Key] = Note.Global;
  SmallVector<Constant *> Addresses;
  for (const format::CodeAddress &Each : Manifest.Code) {
    // The runtime adds the address point, since a weak symbol may be null.
    Constant *Known = ByKey.lookup(Each.Key);
    Addresses.push_back(Known ? Known : Null);
  }
  return makeRecord<format::CodeRecord>(
      {storeArray(Addresses, "ferry.addresses"),
       registerAdded(Kernels.at(Kernel->Symbol), Manifest.CodeKernel)});
}

Constant *Registrar::describeVariants(const format::Manifest &Manifest,
                                      const format::Kernel *Kernel) {
  if (Manifest.Specializations.empty() || !Kernel)
    return makeRecord<format::VariantRecord>({Null, Null});
  HasVariants = NeedsRuntime = true;
  return makeRecord<format::VariantRecord>(
      {M.getOrInsertGlobal(format::VariantApiSymbol, Builder.getInt8Ty()),
       Manifest.SymbolKernel.empty()
           ? Null
           : registerAdded(Kernels.at(Kernel->Symbol), Manifest.SymbolKernel)});
}

/// \p Bytes are the encoding of \p Manifest.
Constant *Registrar::makeImage(uint32_t Architecture,
                               const format::Manifest &Manifest,
                               StringRef Bytes,
                               function_ref<uint32_t(uint32_t)> HostTypeOf) {
  SmallVector<Constant *> Variables, Handles, Functions;
  for (const format::Variable &Variable : Manifest.Variables)
    Variables.push_back(describe(Variable));
  for (const format::Kernel &Kernel : Manifest.Kernels)
    Handles.push_back(describe(Kernel));
  for (uint32_t Type = 0; Type < Manifest.Types.size(); ++Type) {
    uint32_t OnHost = HostTypeOf(Type);
    Functions.push_back(
        OnHost == format::None ? Null : ContentsByType.lookup_or(OnHost, Null));
  }
  return makeRecord<format::ImageRecord>(
      {Builder.getInt64(Architecture),
       store(ConstantDataArray::getString(M.getContext(), Bytes, false),
             "ferry.manifest"),
       Builder.getInt64(Bytes.size()), storeArray(Variables, "ferry.variables"),
       storeArray(Handles, "ferry.kernels"),
       storeArray(Functions, "ferry.containers")});
}

Constant *Registrar::describe(const ManifestNote &Image) {
  format::Manifest Manifest;
  std::string Bytes = Image.Bytes.empty() ? encode(Manifest) : Image.Bytes;
  if (std::string Error; !format::decode(Bytes, Manifest, Error)) {
    refuse({}, Error, "compile host and device code with the same Ferry");
    return Null;
  }

  NeedsRuntime |= !Manifest.Variables.empty() || !Manifest.Code.empty() ||
                  any_of(Manifest.Kernels, needsRuntime) ||
                  any_of(Manifest.Exports,
                         [](const format::Kernel &K) { return K.Recurses; });
  LayoutCheck Layouts(Manifest.Types, Notes.Types);
  PlanCheck Plans(Manifest, Notes.Types, Layouts);
  const bool HasMismatch = checkVariables(Manifest, Layouts);
  for (format::Kernel &Kernel :
       concat<format::Kernel>(Manifest.Kernels, Manifest.Exports))
    checkPlan(Kernel, Manifest, Layouts, Plans);
  if (Failed)
    return Null;
  auto Launchable = find_if(Manifest.Kernels, [&](const format::Kernel &K) {
    return stubOf(K) != nullptr;
  });
  if (Manifest.HasSetUpKernel && Launchable != Manifest.Kernels.end())
    registerAdded(Kernels.at(Launchable->Symbol), format::SetUpKernel);
  const format::Kernel *Any =
      Launchable == Manifest.Kernels.end() ? nullptr : &*Launchable;
  CodeRecords.push_back(describeCode(Manifest, Any));
  VariantRecords.push_back(describeVariants(Manifest, Any));
  if (HasMismatch || Plans.hasChangedManifest() ||
      any_of(Manifest.Kernels, std::mem_fn(&format::Kernel::Offloaded)))
    Bytes = encode(Manifest);
  return makeImage(Image.Architecture, Manifest, Bytes,
                   [&](uint32_t Type) { return Layouts.hostTypeOf(Type); });
}

format::Manifest Registrar::listMarkedVariables() const {
  format::Manifest Marked;
  Marked.Types = Notes.Types;
  format::summarize(Marked.Types);
  for (const GlobalNote &Note : Notes.Globals)
    if (Note.Info.WriteBack || Marked.Types[Note.Info.Type].HasMarks)
      Marked.Variables.push_back(Note.Info);
  return Marked;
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
    Images = {};
  format::Manifest Marked = listMarkedVariables();
  if (Images.empty() && Marked.Variables.empty())
    return true;

  Constructor = define("ferry.register");
  indexNotes();
  SmallVector<Constant *> Records;
  for (const ManifestNote &Image : Images) {
    Records.push_back(describe(Image));
    if (Failed)
      return false;
  }
  Constant *MarkedImage =
      Marked.Variables.empty()
          ? Null
          : store(makeImage(/*Architecture=*/0, Marked, encode(Marked),
                            [](uint32_t Type) { return Type; }),
                  "ferry.marked");
  Constant *Whole = makeRecord<format::ModuleRecord>(
      {Builder.getInt64(HasVariants ? format::RegistrationVersion : 4),
       Builder.getInt64(Records.size()), storeArray(Records, "ferry.images"),
       Builder.getInt64(Notes.Module.CudaVersion), MarkedImage,
       AddedHandles.contains(format::SetUpKernel)
           ? AddedHandles[format::SetUpKernel]
           : Null,
       storeArray(CodeRecords, "ferry.code"),
       HasVariants ? storeArray(VariantRecords, "ferry.variants") : Null});
  if (!HasVariants) {
    SmallVector<Constant *> Fields;
    for (Value *Field : drop_end(Whole->operands()))
      Fields.push_back(cast<Constant>(Field));
    Whole = ConstantStruct::getAnon(Fields);
  }
  callRuntime(store(Whole, "ferry.module"));
  return true;
}

bool ferry::registerManifests(Module &M, const Annotations &Notes,
                              DenseSet<const Function *> &Planned) {
  return Registrar(M, Notes, Planned).run();
}
