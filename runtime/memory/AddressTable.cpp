//===- AddressTable.cpp - Addresses that only a kernel can tell -----------===//

#include "runtime/memory/AddressTable.h"

using namespace ferry::rt;

cudaError_t AddressTable::get(const Cuda &Api, DeviceContext &Context,
                              const std::vector<const char *> *&Found) const {
  std::lock_guard Guard(Lock);
  std::vector<const char *> &Known = Each[&Context];
  Found = &Known;
  if (Known.size() == Count)
    return cudaSuccess;

  RelaxedCapture Relaxed(Api);
  std::vector<const char *> Fetched(Count);
  const size_t Size = Fetched.size() * sizeof(void *);
  cudaStream_t Stream = nullptr;
  char *Array = nullptr;
  FERRY_TRY(Context.ownStream(Api, Stream));
  FERRY_TRY(Context.allocate(Api, Size, Stream, Array));
  void *Arguments[] = {static_cast<void *>(&Array)};
  cudaError_t Error = Api.LaunchKernel(Kernel, 1, 1, Arguments, 0, Stream);
  if (!Error)
    Error = Api.MemcpyAsync(static_cast<void *>(Fetched.data()), Array, Size,
                            cudaMemcpyDeviceToHost, Stream);
  Api.FreeAsync(Array, Stream);
  FERRY_TRY(Api.StreamSynchronize(Stream));
  if (!Error)
    Known = std::move(Fetched);
  return Error;
}
