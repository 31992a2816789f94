//===- DeviceValues.cpp - Fetch a value that is to be printed -------------===//

#include "tools/session/run/DeviceValues.h"

#include "tools/session/run/Device.h"
#include "tools/session/run/Shadows.h"

#include <sys/uio.h>
#include <unistd.h>

using namespace ferry;
using namespace ferry::repl;

static void require(cudaError_t Status) {
  if (!Status)
    return;
  FERRY_CUDA(cudaGetLastError)();
  throw UnreadableValue{std::string("cannot read the value from the device: ") +
                        FERRY_CUDA(cudaGetErrorString)(Status)};
}

/// The address for cudaMemcpy if the host cannot read \p Value, or else null.
/// It waits for the kernels that may still write the value.
static const void *locate(const void *Value) {
  if (const char *Start = shadowAround(Value)) {
    void *Variable = nullptr;
    require(FERRY_CUDA(cudaDeviceSynchronize)());
    require(Device::addressOfShadow(Start, Variable));
    return static_cast<char *>(Variable) +
           (static_cast<const char *>(Value) - Start);
  }
  cudaPointerAttributes Found = {};
  if (FERRY_CUDA(cudaPointerGetAttributes)(&Found, Value) ||
      Found.type == cudaMemoryTypeUnregistered)
    return nullptr;
  if (Found.type != cudaMemoryTypeDevice) {
    FERRY_CUDA(cudaDeviceSynchronize)();
    return nullptr;
  }
  require(FERRY_CUDA(cudaDeviceSynchronize)());
  return Value;
}

static void copyToHost(void *To, const void *From, size_t Size) {
  require(FERRY_CUDA(cudaMemcpy)(To, From, Size, cudaMemcpyDeviceToHost));
}

/// A pointer in a struct may never have been set.
static bool isReadable(const void *Address) {
  char Byte;
  iovec To = {&Byte, 1}, From = {const_cast<void *>(Address), 1};
  return process_vm_readv(getpid(), &To, 1, &From, 1, 0) == 1 ||
         errno != EFAULT;
}

Interposers repl::deviceValueFunctions() {
  return {{"ferry_find_on_device", locate},
          {"ferry_copy_to_host", copyToHost},
          {"ferry_is_readable", isReadable}};
}
