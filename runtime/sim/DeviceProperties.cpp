//===- DeviceProperties.cpp - What a simulated device says of itself ------===//

#include "runtime/sim/Memory.h"

#include "llvm/ADT/StringRef.h"

#include <cstdio>
#include <cstring>

using namespace ferry::sim;

namespace {

struct Row {
  cudaDeviceAttr Attribute;
  size_t Value;
  /// Stores the value among the properties, if it is one of them.
  void (*Store)(cudaDeviceProp &, size_t) = nullptr;
};

#define FERRY_ROW(Attribute, Property, Value)                                  \
  {cudaDevAttr##Attribute, Value,                                              \
   [](cudaDeviceProp &Out, size_t V) { Out.Property = V; }}
#if CUDART_VERSION >= 13000
#define FERRY_OLD_ROW(Attribute, Property, Value)                              \
  {cudaDevAttr##Attribute, Value}
#else
#define FERRY_OLD_ROW FERRY_ROW
#endif

/// All other attributes are 0: they are those of features that the simulator
/// lacks, such as textures and clusters. The clocks and caches are made up.
constexpr Row Rows[] = {
    FERRY_ROW(ComputeCapabilityMajor, major, Architecture / 10),
    FERRY_ROW(ComputeCapabilityMinor, minor, Architecture % 10),
    FERRY_ROW(WarpSize, warpSize, WarpSize),
    FERRY_ROW(MultiProcessorCount, multiProcessorCount, Multiprocessors),
    FERRY_ROW(MaxThreadsPerBlock, maxThreadsPerBlock, MostThreadsPerBlock),
    FERRY_ROW(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor,
              MostThreadsPerMultiprocessor),
    FERRY_ROW(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor,
              MostBlocksPerMultiprocessor),
    FERRY_ROW(MaxBlockDimX, maxThreadsDim[0], MostThreadsPerBlock),
    FERRY_ROW(MaxBlockDimY, maxThreadsDim[1], MostThreadsPerBlock),
    FERRY_ROW(MaxBlockDimZ, maxThreadsDim[2], 64),
    FERRY_ROW(MaxGridDimX, maxGridSize[0], 0x7fffffff),
    FERRY_ROW(MaxGridDimY, maxGridSize[1], 0xffff),
    FERRY_ROW(MaxGridDimZ, maxGridSize[2], 0xffff),
    FERRY_ROW(MaxRegistersPerBlock, regsPerBlock, 64 << 10),
    FERRY_ROW(MaxRegistersPerMultiprocessor, regsPerMultiprocessor, 64 << 10),
    FERRY_ROW(MaxSharedMemoryPerBlock, sharedMemPerBlock, DefaultSharedMemory),
    FERRY_ROW(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin,
              MostSharedMemory),
    FERRY_ROW(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor,
              MostSharedMemory + ReservedSharedMemory),
    FERRY_ROW(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock,
              ReservedSharedMemory),
    FERRY_ROW(TotalConstantMemory, totalConstMem, 64 << 10),
    FERRY_ROW(MaxPitch, memPitch, MostPitch),
    FERRY_ROW(TextureAlignment, textureAlignment, PitchAlignment),
    FERRY_ROW(TexturePitchAlignment, texturePitchAlignment, 32),
    FERRY_ROW(SurfaceAlignment, surfaceAlignment, PitchAlignment),
    FERRY_ROW(GlobalMemoryBusWidth, memoryBusWidth, 64),
    FERRY_ROW(L2CacheSize, l2CacheSize, 4 << 20),
    FERRY_ROW(MaxPersistingL2CacheSize, persistingL2CacheMaxSize, 3 << 20),
    FERRY_ROW(MaxAccessPolicyWindowSize, accessPolicyMaxWindowSize, 128 << 20),
    FERRY_ROW(GlobalL1CacheSupported, globalL1CacheSupported, 1),
    FERRY_ROW(LocalL1CacheSupported, localL1CacheSupported, 1),
    FERRY_ROW(AsyncEngineCount, asyncEngineCount, 2),
    FERRY_ROW(ConcurrentKernels, concurrentKernels, 1),
    FERRY_ROW(StreamPrioritiesSupported, streamPrioritiesSupported, 1),
    FERRY_ROW(ComputePreemptionSupported, computePreemptionSupported, 1),
    FERRY_ROW(CooperativeLaunch, cooperativeLaunch, 1),
    FERRY_ROW(UnifiedAddressing, unifiedAddressing, 1),
    FERRY_ROW(ManagedMemory, managedMemory, 1),
    FERRY_ROW(ConcurrentManagedAccess, concurrentManagedAccess, 1),
    FERRY_ROW(CanMapHostMemory, canMapHostMemory, 1),
    FERRY_ROW(HostRegisterSupported, hostRegisterSupported, 1),
    FERRY_ROW(CanUseHostPointerForRegisteredMem,
              canUseHostPointerForRegisteredMem, 1),
    FERRY_ROW(MemoryPoolsSupported, memoryPoolsSupported, 1),
    FERRY_OLD_ROW(ClockRate, clockRate, 1000000),
    FERRY_OLD_ROW(MemoryClockRate, memoryClockRate, 1000000),
    FERRY_OLD_ROW(GpuOverlap, deviceOverlap, 1),
    FERRY_OLD_ROW(SingleToDoublePrecisionPerfRatio,
                  singleToDoublePrecisionPerfRatio, 2),
#if CUDART_VERSION < 13000
    FERRY_ROW(CooperativeMultiDeviceLaunch, cooperativeMultiDeviceLaunch, 1),
#endif
};

} // namespace

FERRY_SIM_API cudaError_t cudaDeviceGetAttribute(int *Out, cudaDeviceAttr Which,
                                                 int Device) {
  return apiDespiteFault([&] {
    FERRY_SIM_TRY(checkDevice(Device));
    FERRY_SIM_TRY(require(Which > 0 && Which < cudaDevAttrMax));
    for (const Row &Each : Rows)
      if (Each.Attribute == Which)
        return answer(Out, Each.Value);
    return answer(Out, Which == cudaDevAttrPciBusId ? Device : 0);
  });
}

FERRY_SIM_API cudaError_t cudaDeviceGetPCIBusId(char *Out, int Room,
                                                int Device) {
  return apiDespiteFault([&] {
    FERRY_SIM_TRY(checkDevice(Device));
    return require(Out && Room > 0 &&
                   std::snprintf(Out, Room, "0000:%02X:00.0", Device) < Room);
  });
}

FERRY_SIM_API cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Out,
                                                  int Device) {
  return apiDespiteFault([&] {
    FERRY_SIM_TRY(checkDevice(Device));
    FERRY_SIM_TRY(answer(Out, cudaDeviceProp{}));
    llvm::StringRef Name = "Ferry simulator";
    std::memcpy(Out->name, Name.data(), Name.size());
    Out->totalGlobalMem = DeviceMemorySize;
    Out->pciBusID = Device;
    Out->uuid.bytes[0] = static_cast<char>(Device + 1);
    for (const Row &Each : Rows)
      if (Each.Store)
        Each.Store(*Out, Each.Value);
    return cudaSuccess;
  });
}
