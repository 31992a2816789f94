//===- VariantSet.cpp - The variants of one kernel ------------------------===//
//
// A variant is never dropped while its file is loaded, since a graph may hold
// it. A launch also waits for its variant instead of running the general code
// meanwhile: the two may round differently, and each run must give the same
// bits.
//
//===----------------------------------------------------------------------===//

#include "runtime/variants/VariantSet.h"

#include "runtime/format/HostExtent.h"
#include "runtime/registry/Registry.h"
#include "runtime/support/Report.h"
#include "runtime/support/Statistics.h"
#include "runtime/variants/VariantSource.h"

#include <set>

using namespace ferry;
using namespace ferry::rt;

VariantSet *VariantSet::create(const Plan &P) {
  static const bool IsOff = [] {
    const char *Given = std::getenv("FERRY_SPECIALIZE");
    const std::string Word = Given && *Given ? Given : "1";
    if (Word != "0" && Word != "1")
      say("warning: FERRY_SPECIALIZE must be 0 or 1, so it stays at 1");
    return Word == "0";
  }();
  if (IsOff)
    return nullptr;
  format::IgnoreAllocations Ignoring;
  VariantSet *Known = nullptr;
  std::unique_ptr<VariantSet> Made(new VariantSet(P));
  return __atomic_compare_exchange_n(&P.Variants, &Known, Made.get(), false,
                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
             ? Made.release()
             : Known;
}

void VariantSet::destroy(const Plan &P) {
  delete __atomic_exchange_n(&P.Variants, nullptr, __ATOMIC_ACQ_REL);
}

LoadedVariant *VariantSet::lookUp(const std::string &Key) const {
  for (size_t I = Count.load(std::memory_order_acquire); I--;)
    if (Variants[I]->key() == Key)
      return Variants[I].get();
  return nullptr;
}

bool VariantSet::has(const void *Handle) const {
  return std::any_of(Variants, Variants + Count,
                     [&](const auto &V) { return V->handle() == Handle; });
}

/// A missing library stops every kernel, and is worth only one warning.
void VariantSet::giveUp(const std::string &Reason) {
  static auto &Said = *new std::pair<std::mutex, std::set<std::string>>;
  IsClosed = true;
  std::lock_guard Guard(Said.first);
  if (Said.second.insert(Reason).second)
    say("warning: kernel '" + General.Kernel.Name +
        "' runs its general code, because it cannot be specialized: " + Reason);
}

/// Names the declaration that has had the most values.
void VariantSet::noteLimit(const std::string &Key) const {
  std::map<std::string, std::vector<std::string>> History;
  size_t Offset = 0;
  for (const format::KnownValue &Value : General.Specialized->Values) {
    std::vector<std::string> &Seen = History[Value.Name];
    Seen.resize(MostVariants + 1);
    for (size_t I = 0; I <= MostVariants; ++I)
      Seen[I] += (I < MostVariants ? Variants[I]->key() : Key)
                     .substr(Offset, keySizeOf(Value));
    Offset += keySizeOf(Value);
  }
  std::pair<size_t, std::string> Most;
  for (const auto &[Name, Seen] : History)
    Most = std::max(Most, {std::set(Seen.begin(), Seen.end()).size(), Name});
  say("note: kernel '" + General.Kernel.Name + "' has " +
      std::to_string(MostVariants) +
      " variants, so it runs its general code for any further values; '" +
      Most.second + "' keeps changing, and has had " +
      std::to_string(Most.first) +
      " values\n  to fix this, take [[ferry::specialize]] off it");
}

LoadedVariant *VariantSet::add(const std::string &Key) {
  std::lock_guard Guard(Lock);
  if (LoadedVariant *Known = lookUp(Key); Known || IsClosed)
    return Known;
  if (Count == MostVariants) {
    IsClosed = true;
    noteLimit(Key);
    return nullptr;
  }
  format::CompiledVariant Code;
  std::string Reason;
  const int ProgramsError = errno;
  const Obtained How = obtainVariant(General, Key, Code, Reason);
  errno = ProgramsError;
  if (How == Obtained::Failed)
    giveUp(Reason);
  if (How == Obtained::Failed || How == Obtained::NotNow)
    return nullptr;
  if (isTracing())
    say("kernel '" + General.Kernel.Name + "' gets variant " +
        std::to_string(Count + 1) +
        (How == Obtained::Compiled ? " from the compiler"
                                   : " from the disk cache"));
  Variants[Count] =
      std::make_unique<LoadedVariant>(General, Key, std::move(Code));
  // A graph's node names the variant.
  addAlias(Variants[Count]->handle(), General.Handle);
  ++Specializations;
  return Variants[Count++].get();
}

const LoadedVariant *VariantSet::find(const std::string &Key,
                                      DeviceContext &Context,
                                      LaunchShape Shape) {
  const bool WasClosed = IsClosed;
  LoadedVariant *Found = lookUp(Key);
  if (!Found && (WasClosed || !(Found = add(Key))))
    return nullptr;
  LoadedVariant::Instance *Here = Found->instanceIn(Context);
  // Code that Ferry has not compiled may have allowed more shared memory.
  if (!Here || Here->Changes != Settings.Changes ||
      Shape.Shared > size_t(Here->MostShared)) {
    std::lock_guard Guard(Lock);
    if (HasFailed)
      return nullptr;
    if (cudaError_t Error = Found->update(Context, Symbols, Settings)) {
      // An error that an earlier kernel has left stays, and fails the launch.
      General.Api.GetLastError();
      cudaFuncAttributes Unused;
      HasFailed = !General.Api.FuncGetAttributes(&Unused, General.Launched);
      if (HasFailed)
        giveUp(std::string("CUDA does not load the variant: ") +
               General.Api.GetErrorName(Error));
      return nullptr;
    }
    Here = Found->instanceIn(Context);
  }
  const uint64_t Threads =
      uint64_t(Shape.Block.x) * Shape.Block.y * Shape.Block.z;
  if (Threads <= uint64_t(Here->MostThreads))
    return Found;
  if (cudaFuncAttributes Own;
      !HasMisfit && !General.Api.FuncGetAttributes(&Own, General.Launched) &&
      Threads <= uint64_t(Own.maxThreadsPerBlock))
    noteMisfit("blocks of " + std::to_string(Threads) + " threads");
  return nullptr;
}

void VariantSet::noteMisfit(const std::string &Launch) {
  if (!HasMisfit.exchange(true))
    say("note: a variant of kernel '" + General.Kernel.Name +
        "' needs too many registers for " + Launch +
        ", so the general code runs\n  to fix this, give the kernel "
        "__launch_bounds__");
}

std::optional<uint64_t> VariantSet::numberOf(const char *Address,
                                             DeviceContext &Context) {
  if (!Address)
    return 0;
  const std::vector<const char *> *All = nullptr;
  if (Symbols.get(General.Api, Context, All))
    return std::nullopt;
  auto Found = std::find(All->begin(), All->end(), Address);
  if (Found == All->end())
    return std::nullopt;
  return Found - All->begin() + 1;
}

void VariantSet::noteCacheConfig(DeviceContext &Context, cudaFuncCache Chosen) {
  std::lock_guard Guard(Lock);
  Settings.CacheConfig[&Context] = Chosen;
  noteSetting();
}
