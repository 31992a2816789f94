//===- KernelHooks.cpp - The hooks for handles and attributes -------------===//
//
// A cudaKernel_t that the program holds is that of its own kernel. If it passes
// that to the driver's API, the launch traps with a message. The carrier would
// read past the end of the arguments instead.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/KernelLimits.h"
#include "runtime/registry/Registry.h"
#include "runtime/support/Report.h"
#include "runtime/variants/VariantSet.h"

#include <map>
#include <mutex>

using namespace ferry::rt;

namespace {

/// The cudaKernel_t of the carrier, by that of its kernel.
struct CarrierHandles {
  std::mutex Lock;
  std::map<cudaKernel_t, cudaKernel_t> OfKernel;
};

CarrierHandles &carrierHandles() {
  static CarrierHandles &Only = *new CarrierHandles;
  return Only;
}

/// Tells the variants, and says why a carrier cannot have as much shared memory
/// as the device allows.
cudaError_t afterSetting(cudaError_t Result, const Plan &P,
                         cudaFuncAttribute Which) {
  if (VariantSet *Variants = VariantSet::of(P))
    Variants->noteSetting();
  if (Result == cudaErrorInvalidValue && P.Kernel.AddsSharedMemory &&
      Which == cudaFuncAttributeMaxDynamicSharedMemorySize)
    say("kernel '" + P.Kernel.Name +
        "' cannot have that much dynamic shared memory, and Ferry uses a few "
        "bytes of it for the addresses of host data\n  to fix this, subtract "
        "the sharedSizeBytes that cudaFuncGetAttributes gives");
  return Result;
}

} // namespace

FERRY_EXPORT const void *ferry_carrier_of(const void *Kernel) {
  const Plan *P = nullptr;
  if (findPlan(Kernel, P) || !P)
    return Kernel;
  allowDefaultSharedMemory(*P);
  return P->Launched;
}

FERRY_EXPORT cudaError_t ferry_set_function_attribute(
    const void *Kernel, cudaFuncAttribute Which, int Value,
    decltype(&cudaFuncSetAttribute) Original, int) {
  const Plan *P = nullptr;
  FERRY_TRY(findPlan(Kernel, P));
  return P ? afterSetting(Original(P->Launched, Which, Value), *P, Which)
           : Original(Kernel, Which, Value);
}

FERRY_EXPORT cudaError_t
ferry_set_cache_config(const void *Kernel, cudaFuncCache Chosen,
                       decltype(&cudaFuncSetCacheConfig) Original, int) {
  const Plan *P = nullptr;
  FERRY_TRY(findPlan(Kernel, P));
  FERRY_TRY(Original(P ? P->Launched : Kernel, Chosen));
  if (VariantSet *Variants = P ? VariantSet::of(*P) : nullptr) {
    DeviceContext *Context = nullptr;
    FERRY_TRY(DeviceContext::current(P->Api, Context));
    Variants->noteCacheConfig(*Context, Chosen);
  }
  return cudaSuccess;
}

FERRY_EXPORT cudaError_t ferry_get_kernel(cudaKernel_t *Found,
                                          const void *Kernel,
                                          decltype(&cudaGetKernel) Original,
                                          int) {
  FERRY_TRY(Original(Found, Kernel));
  addAlias(*Found, Kernel);
  const Plan *P = nullptr;
  FERRY_TRY(findPlan(Kernel, P));
  if (!P)
    return cudaSuccess;
  std::lock_guard Guard(carrierHandles().Lock);
  return Original(&carrierHandles().OfKernel[*Found], P->Launched);
}

FERRY_EXPORT cudaError_t ferry_set_kernel_attribute(
    cudaKernel_t Kernel, cudaFuncAttribute Which, int Value, int Device,
    cudaError_t (*Original)(cudaKernel_t, cudaFuncAttribute, int, int), int) {
  const Plan *P = nullptr;
  FERRY_TRY(findPlan(Kernel, P));
  if (!P)
    return Original(Kernel, Which, Value, Device);
  std::lock_guard Guard(carrierHandles().Lock);
  cudaKernel_t Carrier = carrierHandles().OfKernel[Kernel];
  return afterSetting(
      Original(Carrier ? Carrier : Kernel, Which, Value, Device), *P, Which);
}
