//===- TransferApi.cpp - Copying and filling memory -----------------------===//

#include "runtime/sim/Capture.h"
#include "runtime/sim/Memory.h"
#include "runtime/sim/Transfers.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace ferry::sim;

namespace {

/// The stream of a call, and whether its name lacks Async. CUDA makes some of
/// either kind wait, and some not.
struct Turn {
  cudaStream_t Stream;
  bool Synchronous = false;
};
constexpr Turn Legacy = {nullptr, true};
const Turn PerThread = {cudaStreamPerThread, true};

bool isDeviceMemory(const void *Pointer) {
  const Region *Found = memory().find(Pointer);
  return Found && Found->Type == cudaMemoryTypeDevice;
}

cudaError_t submit(Operation Made, Turn When, bool Wait) {
  if (When.Synchronous)
    FERRY_SIM_TRY(forbidCaptureOf(*findStream(When.Stream)));
  FERRY_SIM_TRY(enqueue(When.Stream, std::move(Made)));
  return Wait ? finishStream(When.Stream) : cudaSuccess;
}

cudaError_t copy(const cudaMemcpy3DParms *Given, Turn When) {
  return withStream(When.Stream, [&](CUstream_st &Stream) {
    if (!Given || isEmpty(Given->extent))
      return require(Given);
    FERRY_SIM_TRY(checkCapturable(Stream));
    const void *To = Given->dstPtr.ptr, *From = Given->srcPtr.ptr;
    bool Runs = !Stream.Captured.Of;
    bool Wait =
        Runs &&
        (When.Synchronous ? !isDeviceMemory(To) || !isDeviceMemory(From)
                          : isPageable(To) || (isOnHost(To) && isOnHost(From)));
    // The driver has read pageable memory by the time the call returns.
    Operation Made;
    FERRY_SIM_TRY(
        makeCopy(*Given, Made, /*ReadNow=*/Runs && !Wait && isPageable(From)));
    if (injectFailure())
      return cudaErrorUnknown;
    if (auto [Width, Height, Depth] = Given->extent;
        memory().isDeviceAddress(To) && !memory().isDeviceAddress(From))
      machine().Counters.BytesToDevice += Width * Height * Depth;
    return submit(std::move(Made), When, Wait);
  });
}

cudaError_t copy(const cudaMemcpy3DParms &Given, Turn When) {
  return copy(&Given, When);
}

cudaError_t copy(const SymbolCopy &Given, Turn When) {
  return api([&] {
    cudaMemcpy3DParms Copy = {};
    FERRY_SIM_TRY(Given.resolve(Copy));
    return copy(Copy, When);
  });
}

cudaError_t copy(const cudaMemcpy3DPeerParms *Given, Turn When) {
  return withStream(When.Stream, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(require(Given));
    FERRY_SIM_TRY(checkDevice(Given->dstDevice));
    FERRY_SIM_TRY(checkDevice(Given->srcDevice));
    FERRY_SIM_TRY(forbidCaptureOf(Stream));
    return copy(cudaMemcpy3DParms{Given->srcArray, Given->srcPos, Given->srcPtr,
                                  Given->dstArray, Given->dstPos, Given->dstPtr,
                                  Given->extent, cudaMemcpyDeviceToDevice},
                When);
  });
}

cudaError_t copyPeer(void *To, int ToDevice, const void *From, int FromDevice,
                     size_t Size, Turn When) {
  cudaMemcpy3DPeerParms Copy = {};
  Copy.dstPtr.ptr = To;
  Copy.dstDevice = ToDevice;
  Copy.srcPtr.ptr = const_cast<void *>(From);
  Copy.srcDevice = FromDevice;
  Copy.extent = {Size, 1, 1};
  return copy(&Copy, When);
}

/// A synchronous copy between peers comes after the work of all three devices,
/// and before their later work. Waiting for it is the simplest such order.
cudaError_t copyInOrder(int ToDevice, int FromDevice, Turn When,
                        llvm::function_ref<cudaError_t()> Copy) {
  return api([&] {
    for (int Device : {currentDevice(), ToDevice, FromDevice}) {
      FERRY_SIM_TRY(checkDevice(Device));
      llvm::SaveAndRestore Caller(currentDevice(), Device);
      FERRY_SIM_TRY(finishStream(When.Stream));
    }
    FERRY_SIM_TRY(Copy());
    return finishStream(When.Stream);
  });
}

cudaError_t copyInOrder(const cudaMemcpy3DPeerParms *Given, Turn When) {
  auto Copy = [&] { return copy(Given, When); };
  return Given ? copyInOrder(Given->dstDevice, Given->srcDevice, When, Copy)
               : Copy();
}

cudaError_t fill(cudaPitchedPtr To, int Byte, cudaExtent Size, Turn When) {
  return withStream(When.Stream, [&](CUstream_st &Stream) {
    if (isEmpty(Size))
      return cudaSuccess;
    FERRY_SIM_TRY(checkCapturable(Stream));
    FERRY_SIM_TRY(require(Size.height <= To.ysize &&
                          (Size.depth == 1 || Size.width <= To.pitch)));
    // The last slice goes first, so that one out of bounds leaves all undone.
    const Region *Whole = memory().find(To.ptr);
    for (size_t Slice = Size.depth; Slice--;) {
      char *First = static_cast<char *>(To.ptr) + Slice * To.pitch * To.ysize;
      FERRY_SIM_TRY(require(memory().find(First) == Whole));
      Operation Made;
      FERRY_SIM_TRY(makeFill({First, To.pitch, static_cast<unsigned char>(Byte),
                              1, Size.width, Size.height},
                             Made));
      FERRY_SIM_TRY(submit(std::move(Made), When,
                           When.Synchronous && !isDeviceMemory(First)));
    }
    return cudaSuccess;
  });
}

} // namespace

/// Defines a transfer in its four forms: synchronous or not, and with the
/// legacy or the per-thread default stream. \p Does uses the Turn named When.
#define FERRY_FORM(Name, Stream, Does, ...)                                    \
  FERRY_SIM_API cudaError_t Name(__VA_ARGS__) {                                \
    Turn When = Stream;                                                        \
    return Does;                                                               \
  }
#define FERRY_ASYNC(Name, Does, ...)                                           \
  FERRY_FORM(Name##Async, {Stream}, Does, __VA_ARGS__, cudaStream_t Stream)    \
  FERRY_FORM(Name##Async_ptsz, {perThread(Stream)}, Does, __VA_ARGS__,         \
             cudaStream_t Stream)
#define FERRY_SYNC(Name, ...)                                                  \
  FERRY_FORM(Name, Legacy, __VA_ARGS__)                                        \
  FERRY_FORM(Name##_ptds, PerThread, __VA_ARGS__)
#define FERRY_TRANSFER(...) FERRY_SYNC(__VA_ARGS__) FERRY_ASYNC(__VA_ARGS__)

FERRY_TRANSFER(cudaMemcpy, copy(linearCopy(To, From, Size, Kind), When),
               void *To, const void *From, size_t Size, cudaMemcpyKind Kind)
FERRY_TRANSFER(
    cudaMemcpy2D,
    copy(planarCopy(To, ToPitch, From, FromPitch, Width, Height, Kind), When),
    void *To, size_t ToPitch, const void *From, size_t FromPitch, size_t Width,
    size_t Height, cudaMemcpyKind Kind)
FERRY_TRANSFER(cudaMemcpy3D, copy(Given, When), const cudaMemcpy3DParms *Given)
FERRY_TRANSFER(
    cudaMemcpyToSymbol,
    copy(SymbolCopy{Symbol, Offset, From, Size, Kind, /*ToSymbol=*/true}, When),
    const void *Symbol, const void *From, size_t Size, size_t Offset,
    cudaMemcpyKind Kind)
FERRY_TRANSFER(
    cudaMemcpyFromSymbol,
    copy(SymbolCopy{Symbol, Offset, To, Size, Kind, /*ToSymbol=*/false}, When),
    void *To, const void *Symbol, size_t Size, size_t Offset,
    cudaMemcpyKind Kind)
FERRY_TRANSFER(cudaMemset, fill({To, Size, Size, 1}, Byte, {Size, 1, 1}, When),
               void *To, int Byte, size_t Size)
FERRY_TRANSFER(cudaMemset2D,
               fill({To, Pitch, Width, Height}, Byte, {Width, Height, 1}, When),
               void *To, size_t Pitch, int Byte, size_t Width, size_t Height)
FERRY_TRANSFER(cudaMemset3D, fill(To, Byte, Size, When), cudaPitchedPtr To,
               int Byte, cudaExtent Size)
FERRY_SYNC(cudaMemcpy3DPeer, copyInOrder(Given, When),
           const cudaMemcpy3DPeerParms *Given)
FERRY_ASYNC(cudaMemcpy3DPeer, copy(Given, When),
            const cudaMemcpy3DPeerParms *Given)

FERRY_SIM_API cudaError_t cudaMemcpyPeer(void *To, int ToDevice,
                                         const void *From, int FromDevice,
                                         size_t Size) {
  return copyInOrder(ToDevice, FromDevice, Legacy, [&] {
    return copyPeer(To, ToDevice, From, FromDevice, Size, Legacy);
  });
}
FERRY_SIM_API cudaError_t cudaMemcpyPeerAsync(void *To, int ToDevice,
                                              const void *From, int FromDevice,
                                              size_t Size,
                                              cudaStream_t Stream) {
  return copyPeer(To, ToDevice, From, FromDevice, Size, {Stream});
}
