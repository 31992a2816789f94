//===- Allocations.cpp - Memory that streams and graphs allocate ----------===//

#include "runtime/sim/Allocations.h"

#include "runtime/sim/Capture.h"
#include "runtime/sim/Memory.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace ferry;
using namespace ferry::sim;

namespace {

/// A pool keeps nothing back, so it has reserved just what is in use.
struct Usage {
  uint64_t Now = 0, MostUsed = 0, MostReserved = 0;
};

} // namespace

struct CUmemPoolHandle_st : Handle<CUmemPoolHandle_st> {
  explicit CUmemPoolHandle_st(int Device) : Device(Device) {}

  const int Device;
  std::shared_ptr<Usage> Used = std::make_shared<Usage>();
  /// The settings are only remembered.
  uint64_t ReleaseThreshold = 0;
  int Reuses[cudaMemPoolReuseAllowInternalDependencies + 1] = {0, 1, 1, 1};
};

namespace {

struct Allocations {
  /// For each device. Pools outlive a reset.
  cudaMemPool_t Default[MostDevices] = {}, Current[MostDevices] = {};
  llvm::DenseMap<void *, std::shared_ptr<Usage>> FromPools;
  llvm::DenseMap<void *, GraphMemory *> FromGraphs;
  /// Those that the program has freed, and that a stream is still to free.
  llvm::DenseSet<void *> Freed;
};

Allocations &allocations() {
  static Allocations &Only = *new Allocations;
  return Only;
}

cudaMemPool_t defaultPool(int Device) {
  cudaMemPool_t &Pool = allocations().Default[Device];
  return Pool ? Pool : Pool = new CUmemPoolHandle_st(Device);
}

cudaMemPool_t currentPool(int Device) {
  cudaMemPool_t Pool = allocations().Current[Device];
  return Pool ? Pool : defaultPool(Device);
}

/// Allocates memory that nothing may access yet.
cudaError_t reserve(size_t Size, int Device, void *&Address) {
  llvm::SaveAndRestore Caller(currentDevice(), Device);
  Region *Made = memory().allocate(Size, cudaMemoryTypeDevice);
  FERRY_SIM_TRY(require(Made, cudaErrorMemoryAllocation));
  Made->Live = false;
  Address = Made->Address;
  return cudaSuccess;
}

/// Makes the memory accessible, or with \p Freed no longer so.
void setLive(void *Address, std::shared_ptr<const Origin> Freed = nullptr) {
  if (Region *Found = memory().find(Address)) {
    Found->Live = !Freed;
    Found->Freed = std::move(Freed);
  }
}

Action freeInGraph(std::shared_ptr<GraphMemory> Memory) {
  return [Memory = std::move(Memory), At = Origin::here()] {
    setLive(Memory->Address, At);
  };
}

cudaError_t withPool(cudaMemPool_t Pool,
                     llvm::function_ref<cudaError_t()> Body) {
  return api([&] {
    FERRY_SIM_TRY(require(CUmemPoolHandle_st::exists(Pool)));
    FERRY_SIM_TRY(forbidUnsafeCall());
    return Body();
  });
}

} // namespace

GraphMemory::~GraphMemory() {
  allocations().FromGraphs.erase(Address);
  memory().remove(Address);
}

cudaError_t sim::makeGraphAllocation(size_t Size, int Device, Operation &Made) {
  void *Address = nullptr;
  FERRY_SIM_TRY(reserve(Size, Device, Address));
  Made.Memory = std::make_shared<GraphMemory>(Address);
  allocations().FromGraphs[Address] = Made.Memory.get();
  Made.Given.type = cudaGraphNodeTypeMemAlloc;
  Made.Given.alloc = {{}, nullptr, 0, Size, Address};
  Made.Given.alloc.poolProps.allocType = cudaMemAllocationTypePinned;
  Made.Given.alloc.poolProps.location = {cudaMemLocationTypeDevice, Device};
  Made.Run = [Memory = Made.Memory] { setLive(Memory->Address); };
  return cudaSuccess;
}

cudaError_t sim::makeGraphFree(void *Pointer, Operation &Made) {
  GraphMemory *Found = allocations().FromGraphs.lookup(Pointer);
  FERRY_SIM_TRY(require(Found && !std::exchange(Found->HasFreeNode, true)));
  Made.Memory = Found->shared_from_this();
  Made.Given.type = cudaGraphNodeTypeMemFree;
  Made.Given.free = {Pointer};
  Made.Run = freeInGraph(Made.Memory);
  return cudaSuccess;
}

cudaError_t sim::beginFree(void *Pointer, Action &Release) {
  Allocations &All = allocations();
  if (GraphMemory *Found = All.FromGraphs.lookup(Pointer)) {
    FERRY_SIM_TRY(require(Found->isAllocated()));
    Release = freeInGraph(Found->shared_from_this());
    Found->setAllocated(false);
    return cudaSuccess;
  }
  const Region *Found = memory().find(Pointer);
  FERRY_SIM_TRY(require(Found && Found->Owned && Found->Address == Pointer &&
                        Found->Type != cudaMemoryTypeHost && !Found->InHeap &&
                        All.Freed.insert(Pointer).second));
  if (auto Pooled = All.FromPools.find(Pointer);
      Pooled != All.FromPools.end()) {
    Pooled->second->Now -= Found->Size;
    All.FromPools.erase(Pooled);
  }
  // On a device that has failed, the action is dropped without being run.
  std::shared_ptr<void> Noted(Pointer,
                              [](void *P) { allocations().Freed.erase(P); });
  Release = [Noted, At = Origin::here()] {
    setLive(Noted.get(), At);
    memory().remove(Noted.get());
  };
  return cudaSuccess;
}

FERRY_SIM_API cudaError_t cudaMallocFromPoolAsync(void **Out, size_t Size,
                                                  cudaMemPool_t Pool,
                                                  cudaStream_t Handle) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(require(CUmemPoolHandle_st::exists(Pool)));
    FERRY_SIM_TRY(answer(Out, nullptr));
    if (!Size)
      return cudaSuccess;
    FERRY_SIM_TRY(checkCapturable(Stream));
    if (Stream.Captured.Of) {
      Operation Made;
      FERRY_SIM_TRY(makeGraphAllocation(Size, Pool->Device, Made));
      FERRY_SIM_TRY(capture(Stream, Made));
      return answer(Out, Made.Memory->Address);
    }
    FERRY_SIM_TRY(forbidUnsafeCall());
    FERRY_SIM_TRY(reserve(Size, Pool->Device, *Out));
    Usage &Used = *(allocations().FromPools[*Out] = Pool->Used);
    Used.Now += Size;
    Used.MostUsed = std::max(Used.MostUsed, Used.Now);
    Used.MostReserved = std::max(Used.MostReserved, Used.Now);
    return enqueueUncaptured(Handle, [Address = *Out] { setLive(Address); });
  });
}

FERRY_SIM_API cudaError_t cudaMallocAsync(void **Out, size_t Size,
                                          cudaStream_t Handle) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    return cudaMallocFromPoolAsync(Out, Size, currentPool(Stream.Device),
                                   Handle);
  });
}

FERRY_SIM_API cudaError_t cudaFreeAsync(void *Pointer, cudaStream_t Handle) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    if (!Pointer)
      return cudaSuccess;
    FERRY_SIM_TRY(checkCapturable(Stream));
    const Region *Found = memory().find(Pointer);
    FERRY_SIM_TRY(require(!Found || Found->Type != cudaMemoryTypeManaged,
                          cudaErrorNotSupported));
    Operation Made;
    if (Stream.Captured.Of) {
      FERRY_SIM_TRY(makeGraphFree(Pointer, Made));
    } else {
      FERRY_SIM_TRY(forbidUnsafeCall());
      FERRY_SIM_TRY(beginFree(Pointer, Made.Run));
    }
    return enqueue(Handle, std::move(Made));
  });
}

FERRY_SIM_API cudaError_t cudaMemPoolCreate(cudaMemPool_t *Out,
                                            const cudaMemPoolProps *Given) {
  return api([&] {
    FERRY_SIM_TRY(
        require(Out && Given && Given->allocType && Given->location.type));
    if (Given->allocType != cudaMemAllocationTypePinned ||
        Given->location.type != cudaMemLocationTypeDevice)
      return unsupported("pools of host or managed memory");
    FERRY_SIM_TRY(require(isDevice(Given->location.id)));
    FERRY_SIM_TRY(forbidUnsafeCall());
    if (injectFailure())
      return cudaErrorMemoryAllocation;
    *Out = new CUmemPoolHandle_st(Given->location.id);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaMemPoolDestroy(cudaMemPool_t Pool) {
  return withPool(Pool, [&] {
    FERRY_SIM_TRY(require(Pool != defaultPool(Pool->Device)));
    if (Pool == currentPool(Pool->Device))
      allocations().Current[Pool->Device] = nullptr;
    delete Pool;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaMemPoolTrimTo(cudaMemPool_t Pool, size_t) {
  return withPool(Pool, [] { return cudaSuccess; });
}

FERRY_SIM_API cudaError_t cudaDeviceGraphMemTrim(int Device) {
  return api([&] { return checkDevice(Device); });
}

FERRY_SIM_API cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *Out,
                                                      int Device) {
  return api([&] {
    FERRY_SIM_TRY(checkDevice(Device));
    return answer(Out, defaultPool(Device));
  });
}

FERRY_SIM_API cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *Out, int Device) {
  return api([&] {
    FERRY_SIM_TRY(checkDevice(Device));
    return answer(Out, currentPool(Device));
  });
}

FERRY_SIM_API cudaError_t cudaDeviceSetMemPool(int Device, cudaMemPool_t Pool) {
  return api([&] {
    FERRY_SIM_TRY(checkDevice(Device));
    FERRY_SIM_TRY(
        require(CUmemPoolHandle_st::exists(Pool) && Pool->Device == Device));
    allocations().Current[Device] = Pool;
    return cudaSuccess;
  });
}

/// Where a pool has an attribute that is an int, or null.
static int *flagOf(CUmemPoolHandle_st &Pool, cudaMemPoolAttr Which) {
  return Which > 0 && size_t(Which) < std::size(Pool.Reuses)
             ? &Pool.Reuses[Which]
             : nullptr;
}

/// Where a pool has an attribute that counts bytes, or null.
static uint64_t *amountOf(CUmemPoolHandle_st &Pool, cudaMemPoolAttr Which) {
  switch (Which) {
  case cudaMemPoolAttrReleaseThreshold:
    return &Pool.ReleaseThreshold;
  case cudaMemPoolAttrReservedMemCurrent:
  case cudaMemPoolAttrUsedMemCurrent:
    return &Pool.Used->Now;
  case cudaMemPoolAttrReservedMemHigh:
    return &Pool.Used->MostReserved;
  case cudaMemPoolAttrUsedMemHigh:
    return &Pool.Used->MostUsed;
  default:
    return nullptr;
  }
}

FERRY_SIM_API cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t Pool,
                                                  cudaMemPoolAttr Which,
                                                  void *Out) {
  return withPool(Pool, [&] {
    if (const int *Flag = flagOf(*Pool, Which))
      return answer(static_cast<int *>(Out), *Flag);
    const uint64_t *Amount = amountOf(*Pool, Which);
    return Amount ? answer(static_cast<uint64_t *>(Out), *Amount)
                  : cudaErrorInvalidValue;
  });
}

FERRY_SIM_API cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t Pool,
                                                  cudaMemPoolAttr Which,
                                                  void *Value) {
  return withPool(Pool, [&] {
    FERRY_SIM_TRY(require(Value));
    if (int *Flag = flagOf(*Pool, Which))
      return answer(Flag, *static_cast<int *>(Value));
    uint64_t *Amount = amountOf(*Pool, Which);
    FERRY_SIM_TRY(require(Amount && Amount != &Pool->Used->Now));
    uint64_t New = *static_cast<uint64_t *>(Value);
    if (Which == cudaMemPoolAttrReleaseThreshold)
      return answer(Amount, New);
    // A high-water mark can only be reset.
    FERRY_SIM_TRY(require(!New));
    return answer(Amount, Pool->Used->Now);
  });
}
