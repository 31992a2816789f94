//===- CaptureHostData.cpp - Give kernels the host data that they read ----===//
//
// The pass ferry-globals. In device code a host variable is only a declaration,
// which nothing will ever define. So each use must get the address of a copy
// that the launch brings along:
//
//   @gain = external addrspace(1) global float
//   define ptx_kernel void @k() { load float, ptr @gain }
//
// becomes
//
//   @ferry_manifest = ...   ; "the 4 bytes of gain go at offset 0 of the frame"
//   define ptx_kernel void @k$ferry(ptr byval([16 x i8]) %ferry.frame) {
//     load float, ptr %ferry.frame
//   }
//
// The steps, with the file of each:
//
//   1. Find the globals whose address varies.    CapturedGlobals
//   2. Find the kernels that may use them.       Candidates
//   3. For each, find what it accesses,          ../analysis/AccessAnalysis
//      refuse what cannot work,                  AccessChecker
//      and choose routes and lay out the frame.  CapturePlanner
//   4. Keep the host code that they may call.    CodeTable
//   5. Add the hidden parameters.                CarrierKernel, FrameDirectory
//   6. Replace each use of the globals.          OffsetTables, AddressThreading
//   7. Keep the IR of those with marked values.  ../specialize/Specializer
//   8. Store the plans as the manifest.
//
// A module whose kernels reach no host data is left exactly as it was.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/capture/AccessChecker.h"
#include "llvm-passes/capture/Candidates.h"
#include "llvm-passes/capture/CarrierKernel.h"
#include "llvm-passes/capture/CodeTable.h"
#include "llvm-passes/capture/FrameDirectory.h"
#include "llvm-passes/capture/GuardFrees.h"
#include "llvm-passes/capture/OffloadCheck.h"
#include "llvm-passes/capture/RelocatableCalls.h"
#include "llvm-passes/specialize/Specializer.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm-passes/support/Offload.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace llvm;

namespace {

class CaptureHostData {
public:
  CaptureHostData(Module &M, Annotations &Notes)
      : M(M), Notes(Notes), Types(Notes.Types), Code(M, Notes) {}

  bool run();

private:
  struct PlannedKernel {
    Function *Kernel;
    bool IsKernel; ///< Otherwise it is an export.
    CapturePlan Plan;
    KernelEntry Entry;
    SmallVector<GlobalVariable *> AddressConstants;
    /// A pointer to one of those may get to another thread.
    bool SharesAddressConstants = false;
    /// The functions that it may call through a pointer.
    SmallVector<Function *> Callees;
  };

  bool checkEntry(const PlannedKernel &Planned);
  bool check(const KernelNote &Note, KernelAccessInfo &Accesses,
             AccessChecker &Checker);
  void findConstantsToDemote(const KernelAccessInfo &Accesses,
                             const CapturePlan &Plan, AccessChecker &Checker);
  bool planOnce(AccessChecker &Checker, bool &Again);
  bool plan(AccessChecker &Checker);
  void materializeAddressConstants(PlannedKernel &Kernel);
  void describeVariablesAndExports(format::Manifest &Manifest);
  void specialize(format::Manifest &Manifest);

  Module &M;
  Annotations &Notes;
  TypeLayouts Types;
  CodeTable Code;
  Candidates Found;
  std::vector<PlannedKernel> Kernels;
  SetVector<GlobalNote *> ToDemote;
};

} // namespace

/// The exports that \p Kernel may call. There are none if its shared memory has
/// no room for the directory's address; an export that needs a frame then
/// traps.
static std::vector<std::string>
findSupportedCalls(const Function &Kernel, const KernelAccessInfo &Accesses) {
  constexpr uint64_t StaticSharedMemory = uint64_t(48) << 10;
  uint64_t Used = DirectoryCellSize;
  for (const GlobalValue *Global : make_first_range(Accesses.Globals))
    if (Global->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      Used += Kernel.getDataLayout().getTypeAllocSize(Global->getValueType());
  return Used > StaticSharedMemory ? std::vector<std::string>()
                                   : findExportCalls(Kernel);
}

/// Reports a planned function that is entered in a way that cannot supply its
/// data. \returns false after an error.
bool CaptureHostData::checkEntry(const PlannedKernel &Planned) {
  Function &F = *Planned.Kernel;
  const format::Kernel &K = Planned.Plan.Kernel;
  if (!Planned.Plan.ReadsHostData)
    return true;
  if (!F.hasKernelCallingConv()) {
    if (!F.isVarArg() && Planned.AddressConstants.empty())
      return true;
    report(
        DS_Error, {{&F, F.back().back().getDebugLoc()}},
        "with -fgpu-rdc, '" + K.Name +
            "' can be called from other files, so it cannot read host data " +
            (F.isVarArg() ? "and be variadic"
                          : "through a constant that holds a host address"),
        "make the function static or inline, and call it directly");
    return false;
  }
  const Instruction *Launch = nullptr;
  forEachMention(F, [&](Value &Mention) {
    Launch = Launch ? Launch : dyn_cast<Instruction>(&Mention);
  });
  if (Launch)
    report(DS_Error, {{Launch->getFunction(), Launch->getDebugLoc()}},
           "kernel '" + K.Name +
               "' reads host data, so device code cannot launch it",
           "pass it the values as arguments, or launch it from the host");
  return !Launch;
}

/// A pointer of the host's can equal the address of a constant only if the
/// kernel uses the host's constant, and not the device's copy of it.
/// A kernel that is plain CUDA keeps the device's, as it does without Ferry.
void CaptureHostData::findConstantsToDemote(const KernelAccessInfo &Accesses,
                                            const CapturePlan &Plan,
                                            AccessChecker &Checker) {
  for (auto [Global, Object] : Accesses.Globals) {
    auto Test = Accesses.IdentityTests.find(Object);
    bool IsTested =
        Plan.ChecksArguments && Test != Accesses.IdentityTests.end();
    if (Object->Kind != MemoryObject::Device ||
        (!Object->ComparedWithHost && !IsTested))
      continue;
    auto Note =
        find_if(Notes.Globals, [Global = Global](const GlobalNote &Each) {
          return Each.Global == Global && Each.Info.Type != format::None;
        });
    if (Note == Notes.Globals.end()) {
      // The host's string literals have no names by which to find them.
      if (IsTested && Global->hasPrivateLinkage() &&
          Global->hasGlobalUnnamedAddr())
        Checker.warnOfIdentityTest(Test->second, nullptr);
    } else if (!Found.Captured.KeptOnDevice.contains(&*Note)) {
      ToDemote.insert(&*Note);
    } else if (IsTested) {
      Checker.warnOfIdentityTest(Test->second, &*Note);
    }
  }
}

/// \returns false after an error.
bool CaptureHostData::check(const KernelNote &Note, KernelAccessInfo &Accesses,
                            AccessChecker &Checker) {
  Function &Kernel = *Note.Kernel;
  if (Accesses.Memory.StepsLeft >= 0)
    return (!isOffloaded(Kernel) || checkOffload(Kernel, Accesses, Types)) &&
           Checker.check(Note, Accesses);
  const CallChain Start = {{&Kernel, locate(M.getContext(), Note.Place)}};
  const char *Problem = "moves too many kinds of host pointers about for Ferry "
                        "to follow them",
             *Fix = "split it, or let it copy fewer std::functions and "
                    "pointers to members";
  if (isOffloaded(Kernel))
    return leaveToHost(Start, Problem, Fix);
  report(DS_Error, Start,
         "kernel '" + sourceName(Kernel.getName()) + "' " + Problem, Fix);
  return false;
}

/// Fills in Kernels, which count only if ToDemote stays empty and \p Again
/// stays false. It goes on after an error, to report those of all kernels.
bool CaptureHostData::planOnce(AccessChecker &Checker, bool &Again) {
  Kernels.clear();
  Code.restart();
  const CapturedGlobals &Captured = Found.Captured;
  AccessAnalysis Analysis(M, Notes, Types, Code.published());
  DenseSet<const Function *> Printers;
  MarkFinder Marks(Notes.Types);
  if (Function *Print = M.getFunction(PrintToStderr))
    for (User *Call : Print->users())
      Printers.insert(cast<Instruction>(Call)->getFunction());
  bool Succeeded = true;
  for (const KernelNote &Note : Found.Functions) {
    if (isLeftToHost(*Note.Kernel))
      continue;
    std::unique_ptr<KernelAccessInfo> Accesses = Analysis.analyze(Note);
    const bool IsRight = check(Note, *Accesses, Checker);
    Succeeded &= IsRight;
    if (!IsRight || isLeftToHost(*Note.Kernel))
      continue;
    Again |= Code.addKernel(*Accesses);
    std::vector<std::string> Calls;
    if (Notes.Module.Relocatable && Note.Kernel->hasKernelCallingConv())
      Calls = findSupportedCalls(*Note.Kernel, *Accesses);
    std::optional<CapturePlan> Plan = planCapture(
        Note, *Accesses, Types, Captured.HostVariables, std::move(Calls));
    Succeeded &= Plan.has_value();
    if (!Plan)
      continue;
    findConstantsToDemote(*Accesses, *Plan, Checker);
    if (isLeftToHost(*Note.Kernel))
      continue;
    Plan->Kernel.Offloaded = isOffloaded(*Note.Kernel);
    Plan->Kernel.Recurses = any_of(Accesses->Functions, [](const Function *F) {
      return F->hasFnAttribute(RecursiveAttribute);
    });
    Plan->Kernel.WritesLog =
        any_of(Accesses->Functions,
               [&](const Function *F) { return Printers.contains(F); });
    Plan->NeedsManifestEntry |=
        any_of(Note.Arguments,
               [&](const format::Argument &A) { return Marks.isMarked(A); });
    if (!Plan->NeedsManifestEntry && !Plan->Kernel.Recurses &&
        !Plan->Kernel.WritesLog)
      continue;

    PlannedKernel &Planned = Kernels.emplace_back();
    Planned.Kernel = Note.Kernel;
    Planned.IsKernel = Note.Kernel->hasKernelCallingConv();
    Planned.Plan = std::move(*Plan);
    Planned.Entry.Reaches = std::move(Accesses->Functions);
    for (GlobalVariable *Global : Captured.Threaded) {
      const MemoryObject *Object = Accesses->Globals.lookup(Global);
      if (!Object || !Global->hasInitializer())
        continue;
      Planned.AddressConstants.push_back(Global);
      Planned.SharesAddressConstants |= Object->SharedByThreads;
    }
    Succeeded &= checkEntry(Planned);
  }
  Again |= Checker.takeNewlyExcluded();
  return Succeeded;
}

bool CaptureHostData::plan(AccessChecker &Checker) {
  for (bool Again = true; std::exchange(Again, false);)
    if (!planOnce(Checker, Again))
      return false;
  return true;
}

/// Builds each constant that holds a host address. On the stack the optimizer
/// can dissolve it, but only its own thread can read it there. In shared
/// memory, every thread writes the same values, so no barrier is needed.
void CaptureHostData::materializeAddressConstants(PlannedKernel &Kernel) {
  IRBuilder<> Builder(Kernel.Entry.Start);
  bool Shared = !Kernel.AddressConstants.empty() &&
                (Kernel.SharesAddressConstants ||
                 any_of(Kernel.Entry.Reaches, [](const Function *F) {
                   return !F->isDeclaration() && readsSharedCells(*F);
                 }));
  for (GlobalVariable *Global : Kernel.AddressConstants) {
    Type *T = Global->getValueType();
    Align Alignment = M.getDataLayout().getPreferredAlign(Global);
    if (!Shared) {
      AllocaInst *Own = Builder.CreateAlloca(T);
      Own->setAlignment(Alignment);
      Kernel.Entry.Addresses[Global] = Own;
      continue;
    }
    auto *Common = new GlobalVariable(
        M, T, /*isConstant=*/false, GlobalValue::InternalLinkage,
        UndefValue::get(T), "ferry_constant", nullptr,
        GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
    Common->setAlignment(Alignment);
    Kernel.Entry.Addresses[Global] =
        ConstantExpr::getAddrSpaceCast(Common, Builder.getPtrTy());
  }
  for (GlobalVariable *Global : Kernel.AddressConstants)
    Builder.CreateStore(Global->getInitializer(),
                        Kernel.Entry.Addresses[Global]);
}

/// Also gives the plans their variable numbers and keys.
void CaptureHostData::describeVariablesAndExports(format::Manifest &Manifest) {
  Manifest.Types = Notes.Types;
  StringMap<uint32_t> Numbers;
  ExportPlans Exports;
  for (PlannedKernel &Kernel : Kernels) {
    CapturePlan &Plan = Kernel.Plan;
    for (auto [Root, Variable] : zip_equal(Plan.Kernel.Roots, Plan.Variables)) {
      auto [Entry, IsNew] =
          Numbers.try_emplace(Variable->Info.Key, Manifest.Variables.size());
      if (IsNew)
        Manifest.Variables.push_back(Variable->Info);
      Root.Variable = Entry->second;
    }
    if (!Kernel.Kernel->hasKernelCallingConv())
      Exports[Kernel.Kernel] = Plan.Kernel;
  }
  if (Notes.Module.Relocatable)
    describeExports(M, Exports, Manifest);
  for (PlannedKernel &Kernel : Kernels)
    Kernel.Plan.Kernel.Key = Exports.lookup(Kernel.Kernel).Key;
}

/// A carrier fills each variable that Ferry has put in its shared memory.
static void noteAddedSharedMemory(Module &M, format::Manifest &Manifest) {
  DenseSet<const Function *> Users;
  for (GlobalVariable &Global : M.globals())
    if (Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
        Global.getName().starts_with("ferry_"))
      forEachMention(Global, [&](Value &Mention) {
        if (auto *I = dyn_cast<Instruction>(&Mention))
          Users.insert(I->getFunction());
      });
  for (format::Kernel &K : Manifest.Kernels)
    K.AddsSharedMemory = Users.contains(M.getFunction(K.Carrier));
}

/// The plans of the kernels are the last ones in \p Manifest.
void CaptureHostData::specialize(format::Manifest &Manifest) {
  const bool Suggests = wantsSuggestions(M.getContext());
  Specializer Variants(M, Notes, Manifest);
  DenseSet<const Function *> Planned;
  uint32_t Number = count_if(M, isLeftToHost);
  for (const PlannedKernel &Each : Kernels) {
    if (!Each.IsKernel)
      continue;
    const format::Kernel &Plan = Manifest.Kernels[Number];
    const FinishedKernel Finished = {
        Plan.Carrier.empty() ? Each.Kernel : M.getFunction(Plan.Carrier), &Plan,
        Each.Plan.Variables, Each.Callees};
    Planned.insert(Each.Kernel);
    if (Suggests)
      suggestMarks(Finished, Notes);
    Variants.add(Finished, Number++);
  }
  Variants.finish();

  for (const KernelNote &Note : Notes.Kernels) {
    if (!Suggests || Planned.contains(Note.Kernel) ||
        Note.Kernel->isDeclaration())
      continue;
    format::Kernel Plain;
    Plain.Name = sourceName(Note.Kernel->getName());
    Plain.Place = Note.Place;
    Plain.Arguments = Note.Arguments;
    Plain.Arguments.resize(Note.Kernel->arg_size());
    suggestMarks({Note.Kernel, &Plain, {}, {}}, Notes);
  }
}

bool CaptureHostData::run() {
  AccessChecker Checker(Types, Found.Captured.HostVariables,
                        Code.targets().functions());
  if (!findCandidates(M, Notes, Types, Found) || !plan(Checker))
    return false;
  while (!ToDemote.empty()) {
    for (GlobalNote *Note : ToDemote.takeVector())
      if (Note->Global && !Found.Captured.demote(M, Notes, Types, *Note))
        return false;
    selectFunctions(M, Notes, Types, Found);
    if (!plan(Checker))
      return false;
  }
  for (const PlannedKernel &Kernel : Kernels)
    emitPlanRemarks(Kernel.Plan, *Kernel.Kernel, Types);

  format::Manifest Manifest;
  SmallVector<format::Kernel *> Plans;
  for (PlannedKernel &Kernel : Kernels) {
    CapturePlan &Plan = Kernel.Plan;
    Plans.push_back(&Plan.Kernel);
    Code.findReaders(*Kernel.Kernel, Plan);
  }
  Code.promoteCalls();
  for (Function &Kernel : make_filter_range(M, isLeftToHost)) {
    Manifest.Kernels.push_back(planForHost(Kernel));
    removeBody(Kernel);
  }
  Code.finish(Plans, Manifest);
  for (Function &F : make_filter_range(M, isCalledThroughPointer))
    for (PlannedKernel &Kernel : Kernels)
      if (!F.isDeclaration() && !F.hasKernelCallingConv() &&
          Kernel.Entry.Reaches.contains(&F))
        Kernel.Callees.push_back(&F);
  describeVariablesAndExports(Manifest);
  SmallVector<KernelEntry> Entries;
  for (PlannedKernel &Kernel : Kernels) {
    if (!Kernel.Plan.Kernel.Frame.empty()) {
      (Kernel.IsKernel ? buildCarrier : buildExport)(*Kernel.Kernel,
                                                     Kernel.Plan, Kernel.Entry);
      materializeAddressConstants(Kernel);
      Entries.push_back(std::move(Kernel.Entry));
    }
    if (Kernel.IsKernel)
      Manifest.Kernels.push_back(Kernel.Plan.Kernel);
  }
  threadAddresses(Found.Captured.Threaded.getArrayRef(), Entries);
  noteAddedSharedMemory(M, Manifest);
  specialize(Manifest);
  if (!Manifest.Kernels.empty() || !Manifest.Exports.empty()) {
    addBlob(M, format::BlobKind::Manifest, format::encode(Manifest));
    if (mayRecurse(M))
      M.getOrInsertNamedMetadata(GuardRequest);
  }

  // No later pass needs these notes, and they refer to deleted values.
  Notes.Globals.clear();
  Notes.Kernels.clear();
  Notes.Closures.clear();
  Notes.Overlays.clear();
  Notes.Inlines.clear();
  // The back end may not survive what such a kernel would have called.
  if (any_of(M, isLeftToHost))
    runPipeline(M, "globaldce");
  return true;
}

bool ferry::captureHostData(Module &M, Annotations &Notes) {
  guardFrees(M, Notes);
  return CaptureHostData(M, Notes).run();
}
