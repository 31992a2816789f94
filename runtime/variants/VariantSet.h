//===- VariantSet.h - The variants of one kernel ----------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_VARIANTS_VARIANTSET_H
#define FERRY_RUNTIME_VARIANTS_VARIANTSET_H

#include "runtime/variants/LoadedVariant.h"

namespace ferry::rt {

/// What a launch asks of its kernel.
struct LaunchShape {
  dim3 Block;
  size_t Shared = 0;
};

class VariantSet {
public:
  static constexpr size_t MostVariants = 16;

  /// Null if \p P has no marked values, or FERRY_SPECIALIZE is 0.
  static VariantSet *of(const Plan &P) {
    VariantSet *Known = __atomic_load_n(&P.Variants, __ATOMIC_ACQUIRE);
    return Known || !P.Specialized ? Known : create(P);
  }
  static void destroy(const Plan &P);

  /// The variant for \p Key, ready for a launch in \p Context. It is compiled
  /// if it is new. Null means that the general code must run.
  const LoadedVariant *find(const std::string &Key, DeviceContext &Context,
                            LaunchShape Shape);
  bool has(const void *Handle) const;

  /// What stands in a key for the function at \p Address on the device.
  std::optional<uint64_t> numberOf(const char *Address, DeviceContext &Context);

  /// The program has set an attribute of the kernel.
  void noteSetting() { ++Settings.Changes; }
  void noteCacheConfig(DeviceContext &Context, cudaFuncCache Chosen);
  /// Says once that a variant cannot do a launch that the general code can.
  void noteMisfit(const std::string &Launch);

private:
  explicit VariantSet(const Plan &P)
      : General(P),
        Symbols(P.VariantRecord->SymbolKernel, P.Manifest.SymbolCount) {}
  static VariantSet *create(const Plan &P);
  LoadedVariant *lookUp(const std::string &Key) const;
  LoadedVariant *add(const std::string &Key);
  void noteLimit(const std::string &Key) const;
  void giveUp(const std::string &Reason);

  const Plan &General;
  const AddressTable Symbols;
  KernelSettings Settings;
  /// A launch whose variant is ready does not take it.
  std::mutex Lock;
  std::unique_ptr<LoadedVariant> Variants[MostVariants];
  std::atomic<size_t> Count{0};
  /// No more variants are added.
  std::atomic<bool> IsClosed{false};
  /// CUDA has refused one, so none is loaded into any more contexts.
  std::atomic<bool> HasFailed{false};
  std::atomic<bool> HasMisfit{false};
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_VARIANTS_VARIANTSET_H
