//===- ErrorApi.cpp - The names of errors, and the last error -------------===//

#include "runtime/sim/Machine.h"

#include <utility>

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
    FERRY_ERROR(cudaErrorInitializationError, "initialization error"),
    FERRY_ERROR(cudaErrorInvalidConfiguration,
                "invalid configuration argument"),
    FERRY_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    FERRY_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    FERRY_ERROR(cudaErrorInvalidDevicePointer, "invalid device pointer"),
    FERRY_ERROR(cudaErrorInvalidMemcpyDirection,
                "invalid direction for a copy"),
    FERRY_ERROR(cudaErrorInsufficientDriver, "the driver is too old"),
    FERRY_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    FERRY_ERROR(cudaErrorNoDevice, "no CUDA device was found"),
    FERRY_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    FERRY_ERROR(cudaErrorNoKernelImageForDevice,
                "no kernel image is available"),
    FERRY_ERROR(cudaErrorUnsupportedLimit, "the device has no such limit"),
    FERRY_ERROR(cudaErrorPeerAccessUnsupported,
                "these devices cannot be peers"),
    FERRY_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    FERRY_ERROR(cudaErrorIllegalState,
                "the operation cannot be done in this state"),
    FERRY_ERROR(cudaErrorSymbolNotFound, "named symbol not found"),
    FERRY_ERROR(cudaErrorNotReady, "device not ready"),
    FERRY_ERROR(cudaErrorIllegalAddress,
                "an illegal memory access was encountered"),
    FERRY_ERROR(cudaErrorLaunchOutOfResources,
                "too many resources requested for launch"),
    FERRY_ERROR(cudaErrorLaunchTimeout, "the launch timed out"),
    FERRY_ERROR(cudaErrorPeerAccessAlreadyEnabled,
                "peer access is already enabled"),
    FERRY_ERROR(cudaErrorPeerAccessNotEnabled,
                "peer access has not been enabled"),
    FERRY_ERROR(cudaErrorAssert, "device-side assert triggered"),
    FERRY_ERROR(cudaErrorHostMemoryAlreadyRegistered,
                "the memory is already mapped"),
    FERRY_ERROR(cudaErrorHostMemoryNotRegistered,
                "the memory is not registered"),
    FERRY_ERROR(cudaErrorIllegalInstruction,
                "an illegal instruction was encountered"),
    FERRY_ERROR(cudaErrorMisalignedAddress, "misaligned address"),
    FERRY_ERROR(cudaErrorInvalidAddressSpace,
                "operation not supported on this address space"),
    FERRY_ERROR(cudaErrorInvalidPc, "invalid program counter"),
    FERRY_ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
    FERRY_ERROR(cudaErrorCooperativeLaunchTooLarge,
                "too many blocks in cooperative launch"),
    FERRY_ERROR(cudaErrorNotPermitted, "operation not permitted"),
    FERRY_ERROR(cudaErrorNotSupported, "operation not supported"),
    FERRY_ERROR(cudaErrorStreamCaptureUnsupported,
                "not permitted while capturing"),
    FERRY_ERROR(cudaErrorStreamCaptureInvalidated,
                "an earlier error has invalidated the capture"),
    FERRY_ERROR(cudaErrorStreamCaptureMerge, "two captures would be merged"),
    FERRY_ERROR(cudaErrorStreamCaptureUnmatched,
                "the capture did not begin in this stream"),
    FERRY_ERROR(
        cudaErrorStreamCaptureUnjoined,
        "a stream has not been joined to the one that began the capture"),
    FERRY_ERROR(cudaErrorStreamCaptureIsolation,
                "captured work would wait for work outside the capture"),
    FERRY_ERROR(cudaErrorStreamCaptureImplicit,
                "the legacy stream would join a capture"),
    FERRY_ERROR(cudaErrorCapturedEvent,
                "the event was last recorded in a capture"),
    FERRY_ERROR(cudaErrorStreamCaptureWrongThread,
                "the capture began in another thread"),
    FERRY_ERROR(cudaErrorGraphExecUpdateFailure, "the graph cannot be updated"),
    FERRY_ERROR(cudaErrorUnknown, "unknown error"),
};

ErrorRow rowOf(cudaError_t Code) {
  for (const ErrorRow &Row : Errors)
    if (Row.Code == Code)
      return Row;
  return {Code, "unrecognized error code", "unrecognized error code"};
}

} // namespace

FERRY_SIM_API const char *cudaGetErrorName(cudaError_t Code) {
  return rowOf(Code).Name;
}
FERRY_SIM_API const char *cudaGetErrorString(cudaError_t Code) {
  return rowOf(Code).Text;
}

FERRY_SIM_API cudaError_t cudaPeekAtLastError() { return lastError(); }
FERRY_SIM_API cudaError_t cudaGetLastError() {
  return std::exchange(lastError(), cudaSuccess);
}
