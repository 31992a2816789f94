//===- Registry.cpp - The plan for each kernel ----------------------------===//

#include "runtime/registry/Registry.h"

#include "runtime/format/CudaVersion.h"
#include "runtime/format/HostExtent.h"
#include "runtime/registry/HostCode.h"
#include "runtime/registry/PlanLinker.h"
#include "runtime/support/Report.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <list>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

using namespace ferry;
using namespace ferry::rt;

namespace {

struct Module {
  const format::ModuleRecord *Record = nullptr;
  std::deque<format::Manifest> Manifests;
  std::deque<HostCode> Code;
  std::deque<Plan> Plans, Exported;
  /// Owns every linked plan that was made, since a launch may still use one.
  std::vector<std::unique_ptr<LinkedPlan>> Linked;
};

/// One file's plans for one kernel, by architecture.
struct Plans {
  Module *In;
  const void *Handle;
  std::vector<const Plan *> Each;
};

struct Registry {
  std::shared_mutex Lock;
  std::list<Module> Modules;
  /// Several files can have an instance of one kernel template.
  std::unordered_map<const void *, std::vector<Plans>> Kernels;
  /// From a cudaKernel_t to a key of Kernels.
  std::unordered_map<const void *, const void *> Aliases;

  Exports Functions;
  /// Caches the linked form of each plan with calls, until Functions changes.
  std::unordered_map<const Plan *, const Plan *> Linked;

  void add(const void *Key, Module &In, const void *Handle, const Plan &P) {
    std::vector<Plans> &Known = Kernels[Key];
    if (Known.empty() || Known.back().In != &In)
      Known.push_back({&In, Handle, {}});
    Known.back().Each.push_back(&P);
  }
};

/// Never destroyed, because a static destructor may launch.
Registry &registry() {
  static Registry &Only = *new Registry;
  return Only;
}

/// Counts the changes to the registry.
std::atomic<uint64_t> Generation{1};

/// \returns \p P linked with the plans of its callees in other files, or null
/// if neither it nor they read host data.
const Plan *withCallees(Registry &R, Module &In, const Plan &P) {
  if (P.Kernel.Calls.empty())
    return &P;
  static std::mutex &Lock = *new std::mutex;
  std::lock_guard Guard(Lock);
  auto [Entry, IsNew] = R.Linked.try_emplace(&P);
  if (!IsNew)
    return Entry->second;
  if (std::unique_ptr<LinkedPlan> Linked = link(P, R.Functions))
    Entry->second = In.Linked.emplace_back(std::move(Linked))->Whole.get();
  else if (!P.Kernel.Nodes.empty())
    Entry->second = &P;
  return Entry->second;
}

[[noreturn]] void refuseModule(const std::string &Reason) {
  say("cannot load the kernels of a file: " + Reason +
      "; use the libferry_rt of the Ferry that compiled it, or a later one");
  std::abort();
}

const format::Manifest &addManifest(Module &To,
                                    const format::ImageRecord &Image) {
  format::Manifest &Manifest = To.Manifests.emplace_back();
  if (std::string Error;
      !decode({Image.Manifest, Image.ManifestSize}, Manifest, Error))
    refuseModule(Error);
  return Manifest;
}

/// Ends a program whose parts disagree on the major version of CUDA.
void checkToolkits(const format::ModuleRecord &Record, const Cuda &Api) {
  auto Check = [](const char *Part, uint64_t Number) {
    format::CudaVersion Theirs = {Number}, Own = {CUDART_VERSION};
    if (Theirs.mixesWith(Own))
      return;
    say(std::string("cannot mix two CUDA Toolkits: ") + Part + " CUDA " +
        Theirs.str() + ", but libferry_rt was built with CUDA " + Own.str() +
        "\n  to fix this, compile, link and build Ferry with one major "
        "version");
    std::abort();
  };
  if (Record.Version >= 2)
    Check("a file was compiled with", Record.CompiledWithCuda);
  if (int Linked = 0;
      Api.has(Api.RuntimeGetVersion) && !Api.RuntimeGetVersion(&Linked))
    Check("the program is linked with the runtime of", Linked);
}

} // namespace

const format::Manifest *rt::addModule(const format::ModuleRecord *Record,
                                      const Cuda *Api) {
  if (!Record->Version || Record->Version > format::RegistrationVersion)
    refuseModule("its records have format version " +
                 std::to_string(Record->Version));
  checkToolkits(*Record, *Api);
  Registry &R = registry();
  std::lock_guard Guard(R.Lock);
  Module &Added = R.Modules.emplace_back();
  Added.Record = Record;
  ++Generation;
  for (uint64_t I = 0; I < Record->ImageCount; ++I) {
    const format::ImageRecord &Image = Record->Images[I];
    const format::Manifest &Manifest = addManifest(Added, Image);
    const HostCode *Code =
        Record->code(I) ? &Added.Code.emplace_back(Manifest, *Record->code(I))
                        : nullptr;
    for (const format::Kernel &Function : Manifest.Exports) {
      Added.Exported.push_back({*Api, Image, Manifest, Function, nullptr});
      R.Functions.emplace(Function.Symbol, &Added.Exported.back());
      R.Linked.clear();
    }
    for (size_t K = 0; K < Manifest.Kernels.size(); ++K) {
      auto [Handle, Carrier] = Image.Kernels[K];
      if (!Handle)
        continue;
      Added.Plans.push_back(
          {*Api, Image, Manifest, Manifest.Kernels[K],
           Carrier ? Carrier : Handle, Handle,
           Manifest.HasSetUpKernel ? Record->setUpKernel() : nullptr, Code});
      for (const format::Specialization &Each : Manifest.Specializations)
        if (Each.Kernel == K && Record->variants(I)) {
          Added.Plans.back().Specialized = &Each;
          Added.Plans.back().VariantRecord = Record->variants(I);
        }
      R.add(Handle, Added, Handle, Added.Plans.back());
      // A graph node names the carrier.
      if (Carrier)
        R.add(Carrier, Added, Handle, Added.Plans.back());
    }
  }
  const format::ImageRecord *Marked = Record->markedVariables();
  return Marked ? &addManifest(Added, *Marked) : nullptr;
}

void rt::removeModule(const format::ModuleRecord *Record,
                      void (*BeforeRemoval)(const Plan &)) {
  Registry &R = registry();
  std::lock_guard Guard(R.Lock);
  auto Gone = std::find_if(R.Modules.begin(), R.Modules.end(),
                           [&](const Module &M) { return M.Record == Record; });
  if (Gone == R.Modules.end())
    return;
  ++Generation;
  R.Linked.clear();
  for (const std::unique_ptr<LinkedPlan> &Linked : Gone->Linked)
    BeforeRemoval(*Linked->Whole);
  for (const Plan &P : Gone->Exported) {
    BeforeRemoval(P);
    auto [First, Last] = R.Functions.equal_range(P.Kernel.Symbol);
    R.Functions.erase(std::find_if(
        First, Last, [&](const auto &Entry) { return Entry.second == &P; }));
  }
  for (const Plan &P : Gone->Plans) {
    BeforeRemoval(P);
    for (const void *Key : {P.Handle, P.Launched}) {
      std::vector<Plans> &Known = R.Kernels[Key];
      Known.erase(
          std::remove_if(Known.begin(), Known.end(),
                         [&](const Plans &X) { return X.In == &*Gone; }),
          Known.end());
      if (Known.empty())
        R.Kernels.erase(Key);
    }
  }
  for (auto At = R.Aliases.begin(); At != R.Aliases.end();)
    At = R.Kernels.count(At->second) ? std::next(At) : R.Aliases.erase(At);
  R.Modules.erase(Gone);
}

void rt::addAlias(const void *Alias, const void *Handle) {
  Registry &R = registry();
  std::lock_guard Guard(R.Lock);
  if (R.Kernels.count(Handle) && R.Aliases.try_emplace(Alias, Handle).second)
    ++Generation;
}

cudaError_t rt::findPlan(const void *Handle, const Plan *&Found) {
  // Even a shared lock would show in the cost of a launch.
  struct Answer {
    const void *Handle;
    const Plan *Found;
    uint64_t Generation;
    /// These are set if the answer holds for one context only.
    const Cuda *Api;
    unsigned long long Context;
  };
  static thread_local Answer Answers[64];
  Answer &Recent =
      Answers[reinterpret_cast<uintptr_t>(Handle) * 0x9e3779b97f4a7c15 >> 58];
  Found = Recent.Found;
  unsigned long long Context = 0;
  if (Recent.Handle == Handle && Recent.Generation == Generation &&
      (!Recent.Api ||
       (!Recent.Api->ContextId(&Context) && Context == Recent.Context)))
    return cudaSuccess;

  Found = nullptr;
  format::IgnoreAllocations Ignoring;
  Registry &R = registry();
  std::shared_lock Guard(R.Lock);
  auto Alias = R.Aliases.find(Handle);
  auto Known =
      R.Kernels.find(Alias == R.Aliases.end() ? Handle : Alias->second);
  const Plans *First =
      Known == R.Kernels.end() ? nullptr : &Known->second.front();
  if (!First || First->In->Record->ImageCount == 1) {
    if (First)
      Found = withCallees(R, *First->In, *First->Each.front());
    Recent = {Handle, Found, Generation, nullptr, 0};
    return cudaSuccess;
  }

  // Only the driver knows which image it has chosen for this device.
  cudaFuncAttributes Loaded;
  const Cuda &Api = First->Each.front()->Api;
  FERRY_TRY(Api.FuncGetAttributes(&Loaded, First->Handle));
  for (const Plan *Each : First->Each)
    if (Each->Image.Architecture == static_cast<uint64_t>(Loaded.ptxVersion))
      Found = withCallees(R, *First->In, *Each);
  if (!Api.ContextId(&Context))
    Recent = {Handle, Found, Generation, &Api, Context};
  return cudaSuccess;
}
