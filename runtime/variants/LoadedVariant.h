//===- LoadedVariant.h - A variant that CUDA knows --------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_VARIANTS_LOADEDVARIANT_H
#define FERRY_RUNTIME_VARIANTS_LOADEDVARIANT_H

#include "runtime/memory/AddressTable.h"
#include "runtime/registry/Plan.h"

#include <optional>

namespace ferry::rt {

/// What the program has set for a kernel with CUDA's functions.
struct KernelSettings {
  /// It grows when any of them may have changed.
  std::atomic<uint64_t> Changes{0};
  /// CUDA has no query for this one. The lock of the VariantSet guards it.
  std::map<DeviceContext *, cudaFuncCache> CacheConfig;
};

class LoadedVariant {
public:
  /// Registers \p Code with CUDA, for all devices.
  LoadedVariant(const Plan &General, std::string Key,
                format::CompiledVariant Code);
  ~LoadedVariant();
  LoadedVariant(const LoadedVariant &) = delete;
  LoadedVariant &operator=(const LoadedVariant &) = delete;

  const std::string &key() const { return Key; }
  const void *handle() const { return this; }
  /// If it recurses: the general plan, but with the stack that this code needs.
  const Plan *recursion() const { return Recursion ? &*Recursion : nullptr; }

  /// The variant in one context.
  struct Instance {
    const DeviceContext *Context;
    int MostThreads;
    std::atomic<int> MostShared;
    /// The KernelSettings::Changes that it has been given.
    std::atomic<uint64_t> Changes;
    Instance *Next;
  };
  /// This needs no lock.
  Instance *instanceIn(const DeviceContext &Context) const;
  /// Makes it ready in the current context, with the general code's addresses
  /// and attributes.
  cudaError_t update(DeviceContext &Context, const AddressTable &Symbols,
                     const KernelSettings &Settings);

private:
  cudaError_t fillImports(DeviceContext &Context, const AddressTable &Symbols);

  const Plan &General;
  const VariantApi &Api;
  const std::string Key;
  /// CUDA keeps pointers to these two.
  const format::CompiledVariant Code;
  struct {
    int Magic, Version;
    const void *Fatbin, *Unused;
  } Wrapper;
  void **Module;
  format::Manifest Frames;
  std::optional<Plan> Recursion;
  std::atomic<Instance *> Instances{nullptr};
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_VARIANTS_LOADEDVARIANT_H
