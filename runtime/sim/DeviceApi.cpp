//===- DeviceApi.cpp - Devices and errors ---------------------------------===//

#include "runtime/sim/Modules.h"
#include "runtime/sim/Streams.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

using namespace ferry::sim;

namespace {

struct ErrorRow {
  cudaError_t Code;
  const char *Name, *Text;
};

#define FERRY_ERROR(Code, Text) {Code, #Code, Text}
constexpr ErrorRow Errors[] = {
    FERRY_ERROR(cudaSuccess, "no error"),
    FERRY_ERROR(cudaErrorInvalidValue, "invalid argument"),
    FERRY_ERROR(cudaErrorMemoryAllocation, "out of memory"),
    FERRY_ERROR(cudaErrorInvalidConfiguration,
                "invalid configuration argument"),
    FERRY_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    FERRY_ERROR(cudaErrorSymbolNotFound, "named symbol not found"),
    FERRY_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    FERRY_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    FERRY_ERROR(cudaErrorNoKernelImageForDevice,
                "no kernel image is available"),
    FERRY_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    FERRY_ERROR(cudaErrorIllegalState,
                "the operation cannot be done in this state"),
    FERRY_ERROR(cudaErrorNotReady, "device not ready"),
    FERRY_ERROR(cudaErrorIllegalAddress,
                "an illegal memory access was encountered"),
    FERRY_ERROR(cudaErrorAssert, "device-side assert triggered"),
    FERRY_ERROR(cudaErrorHostMemoryAlreadyRegistered,
                "the memory is already mapped"),
    FERRY_ERROR(cudaErrorHostMemoryNotRegistered,
                "the memory is not registered"),
    FERRY_ERROR(cudaErrorIllegalInstruction,
                "an illegal instruction was encountered"),
    FERRY_ERROR(cudaErrorMisalignedAddress, "misaligned address"),
    FERRY_ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
    FERRY_ERROR(cudaErrorNotSupported, "operation not supported"),
    FERRY_ERROR(cudaErrorStreamCaptureUnsupported,
                "not permitted while capturing"),
    FERRY_ERROR(cudaErrorStreamCaptureImplicit,
                "the legacy stream would join a capture"),
    FERRY_ERROR(cudaErrorGraphExecUpdateFailure, "the graph cannot be updated"),
    FERRY_ERROR(cudaErrorUnknown, "unknown error"),
};

const ErrorRow &rowOf(cudaError_t Code) {
  return *std::find_if(std::begin(Errors), std::end(Errors) - 1,
                       [&](const ErrorRow &Row) { return Row.Code == Code; });
}

constexpr std::pair<cudaDeviceAttr, int> Attributes[] = {
    {cudaDevAttrComputeCapabilityMajor, Architecture / 10},
    {cudaDevAttrComputeCapabilityMinor, Architecture % 10},
    {cudaDevAttrWarpSize, WarpSize},
    {cudaDevAttrMultiProcessorCount, Multiprocessors},
    {cudaDevAttrMaxThreadsPerBlock, MostThreadsPerBlock},
    {cudaDevAttrMaxThreadsPerMultiProcessor, MostThreadsPerMultiprocessor},
    {cudaDevAttrMaxBlocksPerMultiprocessor, MostBlocksPerMultiprocessor},
    {cudaDevAttrMaxBlockDimX, MostThreadsPerBlock},
    {cudaDevAttrMaxBlockDimY, MostThreadsPerBlock},
    {cudaDevAttrMaxBlockDimZ, 64},
    {cudaDevAttrMaxGridDimX, 0x7fffffff},
    {cudaDevAttrMaxGridDimY, 0xffff},
    {cudaDevAttrMaxGridDimZ, 0xffff},
    {cudaDevAttrMaxSharedMemoryPerBlock, DefaultSharedMemory},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, MostSharedMemory},
    {cudaDevAttrTotalConstantMemory, 64 << 10},
    {cudaDevAttrUnifiedAddressing, 1},
    {cudaDevAttrManagedMemory, 1},
    {cudaDevAttrMemoryPoolsSupported, 1},
    {cudaDevAttrCooperativeLaunch, 1},
    {cudaDevAttrPageableMemoryAccess, 0},
};

cudaError_t checkOrdinal(int Device) {
  return Device >= 0 && size_t(Device) < machine().Devices.size()
             ? cudaSuccess
             : cudaErrorInvalidDevice;
}

int getContextId(void *, unsigned long long *Id) {
  std::lock_guard Guard(machine().Lock);
  *Id = machine().Devices[currentDevice()].ContextId;
  return 0;
}

} // namespace

FERRY_SIM_API const char *cudaGetErrorName(cudaError_t Code) {
  return rowOf(Code).Name;
}
FERRY_SIM_API const char *cudaGetErrorString(cudaError_t Code) {
  return rowOf(Code).Text;
}

FERRY_SIM_API cudaError_t cudaPeekAtLastError() {
  return api([] { return lastError(); });
}
FERRY_SIM_API cudaError_t cudaGetLastError() {
  cudaError_t Last = cudaPeekAtLastError();
  lastError() = cudaSuccess;
  return Last;
}

FERRY_SIM_API cudaError_t cudaGetDeviceCount(int *Out) {
  *Out = static_cast<int>(machine().Devices.size());
  return cudaSuccess;
}

FERRY_SIM_API cudaError_t cudaGetDevice(int *Out) {
  return apiDespiteFault([&] {
    if (Out)
      *Out = currentDevice();
    return Out ? cudaSuccess : cudaErrorInvalidValue;
  });
}

FERRY_SIM_API cudaError_t cudaSetDevice(int Device) {
  return apiDespiteFault([&] {
    if (!checkOrdinal(Device))
      currentDevice() = Device;
    return checkOrdinal(Device);
  });
}

FERRY_SIM_API cudaError_t cudaDeviceSynchronize() {
  return api([] {
    finishDevice(currentDevice());
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaDeviceReset() {
  return apiDespiteFault([] {
    int Device = currentDevice();
    finishDevice(Device);
    unloadModules(Device);
    memory().removeAllOf(Device);
    machine().Devices[Device] = {cudaSuccess, machine().NextId++};
    return lastError() = cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaDeviceGetAttribute(int *Out, cudaDeviceAttr Which,
                                                 int Device) {
  return apiDespiteFault([&] {
    const auto *Row =
        llvm::find_if(Attributes, [&](auto &R) { return R.first == Which; });
    if (Row == std::end(Attributes))
      return unsupported("the device attribute " + llvm::Twine(int(Which)));
    *Out = Row->second;
    return checkOrdinal(Device);
  });
}

FERRY_SIM_API cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Out,
                                                  int Device) {
  auto Get = [](cudaDeviceAttr Which) {
    return llvm::find_if(Attributes, [&](auto &R) { return R.first == Which; })
        ->second;
  };
  *Out = {};
  llvm::StringRef Name = "Ferry simulator";
  std::memcpy(Out->name, Name.data(), Name.size());
  Out->totalGlobalMem = DeviceMemorySize;
  Out->major = Get(cudaDevAttrComputeCapabilityMajor);
  Out->minor = Get(cudaDevAttrComputeCapabilityMinor);
  Out->warpSize = WarpSize;
  Out->multiProcessorCount = Get(cudaDevAttrMultiProcessorCount);
  Out->maxThreadsPerBlock = MostThreadsPerBlock;
  Out->maxThreadsPerMultiProcessor = MostThreadsPerMultiprocessor;
  Out->maxBlocksPerMultiProcessor = MostBlocksPerMultiprocessor;
  Out->sharedMemPerBlock = DefaultSharedMemory;
  Out->sharedMemPerBlockOptin = Out->sharedMemPerMultiprocessor =
      MostSharedMemory;
  Out->totalConstMem = Get(cudaDevAttrTotalConstantMemory);
  Out->unifiedAddressing = Out->managedMemory = Out->canMapHostMemory = 1;
  for (int I = 0; I < 3; ++I) {
    Out->maxThreadsDim[I] =
        Get(static_cast<cudaDeviceAttr>(cudaDevAttrMaxBlockDimX + I));
    Out->maxGridSize[I] =
        Get(static_cast<cudaDeviceAttr>(cudaDevAttrMaxGridDimX + I));
  }
  return apiDespiteFault([&] { return checkOrdinal(Device); });
}

static cudaError_t withLimit(cudaLimit Which,
                             llvm::function_ref<void(size_t &)> Use) {
  return api([&] {
    if (Which != cudaLimitStackSize)
      return unsupported("the limit " + llvm::Twine(int(Which)));
    Use(machine().Devices[currentDevice()].StackLimit);
    return cudaSuccess;
  });
}
FERRY_SIM_API cudaError_t cudaDeviceGetLimit(size_t *Out, cudaLimit Which) {
  return withLimit(Which, [&](size_t &Limit) { *Out = Limit; });
}
FERRY_SIM_API cudaError_t cudaDeviceSetLimit(cudaLimit Which, size_t Value) {
  return withLimit(Which, [&](size_t &Limit) { Limit = Value; });
}

FERRY_SIM_API cudaError_t cudaDeviceCanAccessPeer(int *Out, int, int) {
  *Out = 0;
  return cudaSuccess;
}

FERRY_SIM_API cudaError_t cudaRuntimeGetVersion(int *Out) {
  *Out = CUDART_VERSION;
  return cudaSuccess;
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
