//===- MemoryApi.cpp - Allocating memory, and asking about it -------------===//

#include "runtime/sim/Allocations.h"
#include "runtime/sim/Capture.h"
#include "runtime/sim/Modules.h"

#include "llvm/Support/MathExtras.h"

#include <set>

using namespace ferry;
using namespace ferry::sim;

namespace {

/// The starts of the ranges that cudaHostRegister was given. A reset drops
/// their regions and leaves them here.
std::set<const char *> &registered() {
  static auto &Only = *new std::set<const char *>;
  return Only;
}

cudaError_t allocate(void **Out, size_t Size, cudaMemoryType Type,
                     bool FlagsAreValid = true) {
  return api([&] {
    FERRY_SIM_TRY(require(FlagsAreValid));
    FERRY_SIM_TRY(answer(Out, nullptr));
    if (!Size)
      return cudaSuccess;
    FERRY_SIM_TRY(forbidUnsafeCall());
    Region *Made = memory().allocate(Size, Type);
    return Made ? answer(Out, Made->Address) : cudaErrorMemoryAllocation;
  });
}

/// Whether the bytes are all in one managed allocation.
bool isManaged(const void *Pointer, size_t Size) {
  const Region *Found = memory().find(Pointer);
  return Size && Found && Found->Type == cudaMemoryTypeManaged &&
         Found->holds(Pointer, Size);
}

bool isPlace(cudaMemLocation Where) {
  return Where.type &&
         unsigned(Where.type) <= cudaMemLocationTypeHostNumaCurrent;
}

// Managed memory is always on the host here, so these two only check.

cudaError_t prefetch(const void *Pointer, size_t Size, cudaMemLocation To,
                     unsigned Flags, cudaStream_t Stream) {
  return api([&] {
    FERRY_SIM_TRY(require(isManaged(Pointer, Size) && isPlace(To) && !Flags));
    if (To.type == cudaMemLocationTypeDevice)
      FERRY_SIM_TRY(checkDevice(To.id));
    return enqueueUncaptured(Stream, {});
  });
}

cudaError_t advise(const void *Pointer, size_t Size, cudaMemoryAdvise Advice,
                   cudaMemLocation Where) {
  return api([&] {
    FERRY_SIM_TRY(forbidUnsafeCall());
    bool NeedsPlace = Advice == cudaMemAdviseSetPreferredLocation ||
                      Advice >= cudaMemAdviseSetAccessedBy;
    return require(isManaged(Pointer, Size) && Advice > 0 &&
                   unsigned(Advice) <= cudaMemAdviseUnsetAccessedBy &&
                   isPlace(Where) &&
                   (!NeedsPlace || Where.type != cudaMemLocationTypeDevice ||
                    isDevice(Where.id)));
  });
}

} // namespace

FERRY_SIM_API void ferry_sim_mark_read_only(const void *Pointer) {
  std::lock_guard Guard(machine().Lock);
  if (Region *Found = memory().find(Pointer))
    Found->ReadOnly = true;
}

FERRY_SIM_API cudaError_t cudaMalloc(void **Out, size_t Size) {
  return allocate(Out, Size, cudaMemoryTypeDevice);
}
FERRY_SIM_API cudaError_t cudaMallocManaged(void **Out, size_t Size,
                                            unsigned Flags) {
  return allocate(Out, Size, cudaMemoryTypeManaged,
                  Flags == cudaMemAttachGlobal || Flags == cudaMemAttachHost);
}
FERRY_SIM_API cudaError_t cudaMallocHost(void **Out, size_t Size) {
  return allocate(Out, Size, cudaMemoryTypeHost);
}
FERRY_SIM_API cudaError_t cudaHostAlloc(void **Out, size_t Size,
                                        unsigned Flags) {
  return allocate(Out, Size, cudaMemoryTypeHost,
                  Flags < 2 * cudaHostAllocWriteCombined);
}

FERRY_SIM_API cudaError_t cudaMallocPitch(void **Out, size_t *Pitch,
                                          size_t Width, size_t Height) {
  return api([&] {
    FERRY_SIM_TRY(require(Pitch && Width <= MostPitch));
    *Pitch = Height ? llvm::alignTo(Width, PitchAlignment) : 0;
    return cudaMalloc(Out, llvm::SaturatingMultiply(*Pitch, Height));
  });
}

FERRY_SIM_API cudaError_t cudaMalloc3D(cudaPitchedPtr *Out, cudaExtent Size) {
  return api([&] {
    FERRY_SIM_TRY(
        answer(Out, cudaPitchedPtr{nullptr, 0, Size.width, Size.height}));
    return cudaMallocPitch(&Out->ptr, &Out->pitch, Size.width,
                           llvm::SaturatingMultiply(Size.height, Size.depth));
  });
}

FERRY_SIM_API cudaError_t cudaFree(void *Pointer) {
  return api([&] {
    FERRY_SIM_TRY(forbidUnsafeCall());
    if (!Pointer)
      return cudaSuccess;
    const Region *Found = memory().find(Pointer);
    FERRY_SIM_TRY(require(Found));
    int Device = Found->Device;
    Action Release;
    FERRY_SIM_TRY(beginFree(Pointer, Release));
    finishDevice(Device);
    Release();
    return cudaSuccess;
  });
}

/// Takes away page-locked memory that an allocation owns, or that none does.
static cudaError_t releaseHost(void *Pointer, bool Owned) {
  const Region *Found = memory().find(Pointer);
  FERRY_SIM_TRY(require(Found && Found->Address == Pointer &&
                        Found->Type == cudaMemoryTypeHost &&
                        Found->Owned == Owned));
  finishDevice(Found->Device);
  memory().remove(Pointer);
  return cudaSuccess;
}

FERRY_SIM_API cudaError_t cudaFreeHost(void *Pointer) {
  return api([&] {
    FERRY_SIM_TRY(forbidUnsafeCall());
    return Pointer ? releaseHost(Pointer, /*Owned=*/true) : cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaHostRegister(void *Pointer, size_t Size,
                                           unsigned Flags) {
  return api([&] {
    FERRY_SIM_TRY(require(Pointer && Size &&
                          Flags < 2 * cudaHostRegisterReadOnly &&
                          !memory().isDeviceAddress(Pointer)));
    FERRY_SIM_TRY(forbidUnsafeCall());
    if (const Region *Found = memory().find(Pointer))
      return Found->Owned ? cudaErrorInvalidValue
                          : cudaErrorHostMemoryAlreadyRegistered;
    auto *Bytes = static_cast<char *>(Pointer);
    for (auto Later = registered().lower_bound(Bytes);
         Later != registered().end() && *Later < Bytes + Size; ++Later)
      FERRY_SIM_TRY(require(!memory().find(*Later),
                            cudaErrorHostMemoryAlreadyRegistered));
    registered().insert(Bytes);
    memory().add({Bytes, Size, Bytes, cudaMemoryTypeHost, currentDevice()});
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaHostUnregister(void *Pointer) {
  return api([&] {
    FERRY_SIM_TRY(forbidUnsafeCall());
    FERRY_SIM_TRY(
        require(memory().find(Pointer), cudaErrorHostMemoryNotRegistered));
    registered().erase(static_cast<char *>(Pointer));
    return releaseHost(Pointer, /*Owned=*/false);
  });
}

FERRY_SIM_API cudaError_t cudaHostGetDevicePointer(void **Out, void *Pointer,
                                                   unsigned Flags) {
  return api([&] {
    const Region *Found = memory().find(Pointer);
    FERRY_SIM_TRY(
        require(Found && Found->Type != cudaMemoryTypeDevice && !Flags));
    return answer(Out, Pointer);
  });
}

#if CUDART_VERSION >= 13000
FERRY_SIM_API cudaError_t cudaMemPrefetchAsync(const void *Pointer, size_t Size,
                                               cudaMemLocation To,
                                               unsigned Flags,
                                               cudaStream_t Stream) {
  return prefetch(Pointer, Size, To, Flags, Stream);
}
FERRY_SIM_API cudaError_t cudaMemAdvise(const void *Pointer, size_t Size,
                                        cudaMemoryAdvise Advice,
                                        cudaMemLocation Where) {
  return advise(Pointer, Size, Advice, Where);
}
#else
static cudaMemLocation placeOf(int Device) {
  return {Device == cudaCpuDeviceId ? cudaMemLocationTypeHost
                                    : cudaMemLocationTypeDevice,
          Device};
}
FERRY_SIM_API cudaError_t cudaMemPrefetchAsync(const void *Pointer, size_t Size,
                                               int To, cudaStream_t Stream) {
  return prefetch(Pointer, Size, placeOf(To), 0, Stream);
}
FERRY_SIM_API cudaError_t cudaMemPrefetchAsync_v2(const void *Pointer,
                                                  size_t Size,
                                                  cudaMemLocation To,
                                                  unsigned Flags,
                                                  cudaStream_t Stream) {
  return prefetch(Pointer, Size, To, Flags, Stream);
}
FERRY_SIM_API cudaError_t cudaMemAdvise(const void *Pointer, size_t Size,
                                        cudaMemoryAdvise Advice, int Where) {
  return advise(Pointer, Size, Advice, placeOf(Where));
}
FERRY_SIM_API cudaError_t cudaMemAdvise_v2(const void *Pointer, size_t Size,
                                           cudaMemoryAdvise Advice,
                                           cudaMemLocation Where) {
  return advise(Pointer, Size, Advice, Where);
}
#endif

/// The host and the device may use managed memory at the same time, so what it
/// is attached to makes no difference.
FERRY_SIM_API cudaError_t cudaStreamAttachMemAsync(cudaStream_t Handle,
                                                   void *Pointer, size_t Size,
                                                   unsigned Flags) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(forbidCaptureOf(Stream));
    FERRY_SIM_TRY(forbidUnsafeCall());
    const Region *Found = memory().find(Pointer);
    FERRY_SIM_TRY(require(isManaged(Pointer, 1) && Found->Address == Pointer &&
                          (!Size || Size == Found->Size)));
    FERRY_SIM_TRY(require(Flags == cudaMemAttachGlobal ||
                          Flags == cudaMemAttachHost ||
                          (Flags == cudaMemAttachSingle && !isLegacy(Stream))));
    return enqueueUncaptured(Handle, {});
  });
}

FERRY_SIM_API cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *Out,
                                                   const void *Pointer) {
  return api([&] {
    FERRY_SIM_TRY(answer(Out, cudaPointerAttributes{}));
    Out->device = cudaInvalidDeviceId;
    // A GPU says nothing of what a kernel has allocated.
    if (const Region *Found = memory().find(Pointer); Found && !Found->InHeap) {
      Out->type = Found->Type;
      Out->device = Found->Device;
      Out->devicePointer = const_cast<void *>(Pointer);
    }
    if (Out->type != cudaMemoryTypeDevice)
      Out->hostPointer = const_cast<void *>(Pointer);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaMemGetInfo(size_t *Free, size_t *Total) {
  return api([&] {
    answerIfAsked(Total, DeviceMemorySize);
    answerIfAsked(Free, DeviceMemorySize - machine().Counters.DeviceBytes);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGetSymbolAddress(void **Out, const void *Symbol) {
  return api([&] {
    Region Variable;
    FERRY_SIM_TRY(findSymbol(Symbol, Variable));
    return answer(Out, Variable.Address);
  });
}
FERRY_SIM_API cudaError_t cudaGetSymbolSize(size_t *Out, const void *Symbol) {
  return api([&] {
    Region Variable;
    FERRY_SIM_TRY(findSymbol(Symbol, Variable));
    return answer(Out, Variable.Size);
  });
}
