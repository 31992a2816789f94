//===- DeviceApi.cpp - Devices, their settings and their peers ------------===//

#include "runtime/sim/Capture.h"
#include "runtime/sim/Modules.h"

#include "llvm/Support/MathExtras.h"

using namespace ferry::sim;

namespace {

constexpr size_t MostStack = size_t(512) << 10;

Device &current() { return machine().Devices[currentDevice()]; }

/// Where the current device has a limit, or null.
size_t *limitOf(cudaLimit Which) {
  switch (Which) {
  case cudaLimitStackSize:
    return &current().StackLimit;
  case cudaLimitPrintfFifoSize:
    return &current().PrintfLimit;
  case cudaLimitMallocHeapSize:
    return &current().HeapLimit;
  case cudaLimitDevRuntimePendingLaunchCount:
    return &current().PendingLaunchLimit;
  case cudaLimitMaxL2FetchGranularity:
    return &current().FetchLimit;
  case cudaLimitPersistingL2CacheSize:
    return &current().PersistingLimit;
  default:
    return nullptr;
  }
}

int getContextId(void *, unsigned long long *Id) {
  std::lock_guard Guard(machine().Lock);
  *Id = current().ContextId;
  return 0;
}

} // namespace

FERRY_SIM_API cudaError_t cudaGetDeviceCount(int *Out) {
  return apiDespiteFault([&] { return answer(Out, machine().Devices.size()); });
}

FERRY_SIM_API cudaError_t cudaGetDevice(int *Out) {
  return apiDespiteFault([&] { return answer(Out, currentDevice()); });
}

FERRY_SIM_API cudaError_t cudaSetDevice(int Device) {
  return apiDespiteFault([&] {
    FERRY_SIM_TRY(checkDevice(Device));
    currentDevice() = Device;
    return cudaSuccess;
  });
}

/// All devices are alike.
FERRY_SIM_API cudaError_t cudaChooseDevice(int *Out,
                                           const cudaDeviceProp *Wanted) {
  return apiDespiteFault(
      [&] { return Wanted ? answer(Out, 0) : cudaErrorInvalidValue; });
}

FERRY_SIM_API cudaError_t cudaDeviceSynchronize() {
  return api([] {
    FERRY_SIM_TRY(forbidCaptureOn(currentDevice()));
    finishDevice(currentDevice());
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaDeviceReset() {
  return apiDespiteFault([] {
    int Ordinal = currentDevice();
    finishDevice(Ordinal);
    destroyStreamsOf(Ordinal);
    unloadModules(Ordinal);
    memory().removeAllOf(Ordinal);
    current() = {cudaSuccess, machine().NextId++};
    for (Device &Other : machine().Devices)
      Other.Peers.reset(Ordinal);
    return lastError() = cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaDeviceGetLimit(size_t *Out, cudaLimit Which) {
  return api([&] {
    const size_t *Limit = limitOf(Which);
    return Limit ? answer(Out, *Limit) : cudaErrorUnsupportedLimit;
  });
}

FERRY_SIM_API cudaError_t cudaDeviceSetLimit(cudaLimit Which, size_t Value) {
  return api([&] {
    size_t *Limit = limitOf(Which);
    FERRY_SIM_TRY(require(Limit, cudaErrorUnsupportedLimit));
    FERRY_SIM_TRY(forbidUnsafeCall());
    bool IsStack = Which == cudaLimitStackSize;
    FERRY_SIM_TRY(require(!IsStack || Value <= MostStack));
    *Limit = IsStack ? llvm::alignTo(Value, 16) : Value;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaSetDeviceFlags(unsigned Flags) {
  return api([&] {
    // A thread waits in one way at most.
    FERRY_SIM_TRY(require(!(Flags & ~cudaDeviceMask) &&
                          llvm::popcount(Flags & cudaDeviceScheduleMask) <= 1));
    current().Flags = Flags;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGetDeviceFlags(unsigned *Out) {
  return api([&] { return answer(Out, current().Flags | cudaDeviceMapHost); });
}

FERRY_SIM_API cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache Config) {
  return api([&] {
    FERRY_SIM_TRY(require(unsigned(Config) <= cudaFuncCachePreferEqual));
    FERRY_SIM_TRY(forbidUnsafeCall());
    current().CacheConfig = Config;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *Out) {
  return api([&] { return answer(Out, current().CacheConfig); });
}

/// Since sm_50, the banks of shared memory have four bytes whatever is asked.
FERRY_SIM_API cudaError_t
cudaDeviceSetSharedMemConfig(cudaSharedMemConfig Config) {
  return api([&] {
    return require(unsigned(Config) <= cudaSharedMemBankSizeEightByte);
  });
}
FERRY_SIM_API cudaError_t
cudaDeviceGetSharedMemConfig(cudaSharedMemConfig *Out) {
  return api([&] { return answer(Out, cudaSharedMemBankSizeFourByte); });
}

// There is no cache to reset, and no profiler to tell.
FERRY_SIM_API cudaError_t cudaCtxResetPersistingL2Cache() {
  return api([] { return cudaSuccess; });
}
FERRY_SIM_API cudaError_t cudaProfilerStart() { return api(forbidUnsafeCall); }
FERRY_SIM_API cudaError_t cudaProfilerStop() { return api(forbidUnsafeCall); }

FERRY_SIM_API cudaError_t cudaDeviceCanAccessPeer(int *Out, int From, int To) {
  return apiDespiteFault([&] {
    FERRY_SIM_TRY(checkDevice(From));
    FERRY_SIM_TRY(checkDevice(To));
    return answer(Out, From != To);
  });
}

FERRY_SIM_API cudaError_t cudaDeviceEnablePeerAccess(int To, unsigned Flags) {
  return api([&] {
    FERRY_SIM_TRY(checkDevice(To));
    FERRY_SIM_TRY(require(!Flags));
    FERRY_SIM_TRY(
        require(To != currentDevice(), cudaErrorPeerAccessUnsupported));
    FERRY_SIM_TRY(
        require(!current().Peers[To], cudaErrorPeerAccessAlreadyEnabled));
    current().Peers.set(To);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaDeviceDisablePeerAccess(int To) {
  return api([&] {
    FERRY_SIM_TRY(checkDevice(To));
    FERRY_SIM_TRY(require(current().Peers[To], cudaErrorPeerAccessNotEnabled));
    // The kernels that were launched before this still have their access.
    finishDevice(currentDevice());
    current().Peers.reset(To);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaDeviceGetP2PAttribute(int *Out,
                                                    cudaDeviceP2PAttr Which,
                                                    int From, int To) {
  return apiDespiteFault([&] {
    FERRY_SIM_TRY(require(isDevice(From) && isDevice(To) && From != To,
                          cudaErrorInvalidDevice));
    return answer(Out, Which == cudaDevP2PAttrAccessSupported ||
                           Which == cudaDevP2PAttrNativeAtomicSupported);
  });
}

FERRY_SIM_API cudaError_t cudaRuntimeGetVersion(int *Out) {
  return apiDespiteFault([&] { return answer(Out, CUDART_VERSION); });
}
FERRY_SIM_API cudaError_t cudaDriverGetVersion(int *Out) {
  return cudaRuntimeGetVersion(Out);
}

FERRY_SIM_API cudaError_t cudaGetDriverEntryPointByVersion(
    const char *Name, void **Out, unsigned, unsigned long long,
    cudaDriverEntryPointQueryResult *) {
  return apiDespiteFault([&] {
    *Out = nullptr;
    if (llvm::StringRef(Name) != "cuCtxGetId")
      return unsupported(llvm::Twine("the driver function ") + Name);
    *Out = reinterpret_cast<void *>(&getContextId);
    return cudaSuccess;
  });
}

#if CUDART_VERSION < 13000
FERRY_SIM_API cudaError_t
cudaGetDriverEntryPoint(const char *Name, void **Out, unsigned long long Flags,
                        cudaDriverEntryPointQueryResult *Status) {
  return cudaGetDriverEntryPointByVersion(Name, Out, CUDART_VERSION, Flags,
                                          Status);
}
#endif
