//===- LoadedVariant.cpp - A variant that CUDA knows ----------------------===//

#include "runtime/variants/LoadedVariant.h"

#include <utility>

using namespace ferry;
using namespace ferry::rt;

LoadedVariant::LoadedVariant(const Plan &General, std::string Key,
                             format::CompiledVariant Made)
    : General(General),
      Api(*static_cast<const VariantApi *>(General.VariantRecord->Api)),
      Key(std::move(Key)), Code(std::move(Made)) {
  constexpr int WrapperMagic = 0x466243b1;
  Wrapper = {WrapperMagic, 1, Code.Fatbin.data(), nullptr};
  Module = Api.RegisterFatBinary(&Wrapper);
  Api.RegisterFunction(Module, handle(), Code.Symbol.c_str(),
                       Code.Symbol.c_str(), -1, nullptr, nullptr, nullptr,
                       nullptr, nullptr);
  if (!Code.Imports.empty())
    Api.RegisterVar(Module, &Code.Imports, format::ImportTable,
                    format::ImportTable, 0,
                    Code.Imports.size() * sizeof(void *),
                    /*IsConstant=*/1, 0);
  Api.RegisterFatBinaryEnd(Module);

  if (std::string Ignored; !decode(Code.Manifest, Frames, Ignored))
    return;
  Recursion.emplace(Plan{General.Api, General.Image, Frames,
                         Frames.Kernels.front(), handle(), General.Handle,
                         General.SetUpKernel});
  // The kernels of a file share the floor of the stack.
  for (const format::Kernel &Each : General.Manifest.Kernels)
    Recursion->Stack.Reserve = std::max(
        Recursion->Stack.Reserve, stackNeedOf(Each, General.Manifest).Reserve);
}

LoadedVariant::~LoadedVariant() {
  Api.UnregisterFatBinary(Module);
  for (Instance *Each = Instances; Each;)
    delete std::exchange(Each, Each->Next);
}

LoadedVariant::Instance *
LoadedVariant::instanceIn(const DeviceContext &Context) const {
  Instance *Each = Instances.load(std::memory_order_acquire);
  while (Each && Each->Context != &Context)
    Each = Each->Next;
  return Each;
}

cudaError_t LoadedVariant::fillImports(DeviceContext &Context,
                                       const AddressTable &Symbols) {
  const std::vector<const char *> *All = nullptr;
  FERRY_TRY(Symbols.get(General.Api, Context, All));
  std::vector<const char *> Addresses;
  Addresses.reserve(Code.Imports.size());
  for (uint32_t Index : Code.Imports)
    Addresses.push_back(All->at(Index));
  void *Table = nullptr;
  cudaStream_t Stream = nullptr;
  FERRY_TRY(Api.GetSymbolAddress(&Table, &Code.Imports));
  FERRY_TRY(Context.ownStream(General.Api, Stream));
  FERRY_TRY(General.Api.MemcpyAsync(
      Table, static_cast<const void *>(Addresses.data()),
      Addresses.size() * sizeof(void *), cudaMemcpyHostToDevice, Stream));
  return General.Api.StreamSynchronize(Stream);
}

cudaError_t LoadedVariant::update(DeviceContext &Context,
                                  const AddressTable &Symbols,
                                  const KernelSettings &Settings) {
  using Attributes = cudaFuncAttributes;
  constexpr std::pair<cudaFuncAttribute, int Attributes::*> Copied[] = {
      {cudaFuncAttributePreferredSharedMemoryCarveout,
       &Attributes::preferredShmemCarveout},
      {cudaFuncAttributeNonPortableClusterSizeAllowed,
       &Attributes::nonPortableClusterSizeAllowed},
      {cudaFuncAttributeRequiredClusterWidth,
       &Attributes::requiredClusterWidth},
      {cudaFuncAttributeRequiredClusterHeight,
       &Attributes::requiredClusterHeight},
      {cudaFuncAttributeRequiredClusterDepth,
       &Attributes::requiredClusterDepth},
      {cudaFuncAttributeClusterSchedulingPolicyPreference,
       &Attributes::clusterSchedulingPolicyPreference},
      {cudaFuncAttributeMaxDynamicSharedMemorySize,
       &Attributes::maxDynamicSharedSizeBytes}};
  const Cuda &Runtime = General.Api;
  RelaxedCapture Relaxed(Runtime);
  const uint64_t Changes = Settings.Changes;
  Attributes Wanted, Own;
  FERRY_TRY(Runtime.FuncGetAttributes(&Wanted, General.Launched));
  FERRY_TRY(Runtime.FuncGetAttributes(&Own, handle()));
  for (auto [Which, Member] : Copied)
    if (Wanted.*Member != Own.*Member)
      FERRY_TRY(Runtime.FuncSetAttribute(handle(), Which, Wanted.*Member));
  if (auto Chosen = Settings.CacheConfig.find(&Context);
      Chosen != Settings.CacheConfig.end())
    FERRY_TRY(Api.FuncSetCacheConfig(handle(), Chosen->second));

  if (Instance *Known = instanceIn(Context)) {
    Known->MostShared = Wanted.maxDynamicSharedSizeBytes;
    Known->Changes = Changes;
    return cudaSuccess;
  }
  if (!Code.Imports.empty())
    FERRY_TRY(fillImports(Context, Symbols));
  Instances =
      new Instance{&Context, Own.maxThreadsPerBlock,
                   Wanted.maxDynamicSharedSizeBytes, Changes, Instances};
  return cudaSuccess;
}
