//===- fatbin.h - Device code from memory -----------------------*- C++ -*-===//
//
// Part of libferry_rt. It needs the runtime of CUDA 12.8 or later. A function
// that fails returns CUDA's error, or prints the reason and returns
// cudaErrorInvalidValue.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_FATBIN_H
#define FERRY_FATBIN_H

#include <cuda_runtime_api.h>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ferry {

struct device_image {
  std::string_view architecture; ///< As "sm_90", "sm_90a" or "sm_100f".
  std::string_view bytes;        ///< PTX or a cubin.
};

/// Packs \p Images into \p Fatbin. When that is loaded, the driver takes the
/// cubin for its GPU, or else compiles the newest PTX that the GPU can run.
cudaError_t build_fatbin(const std::vector<device_image> &Images,
                         std::string &Fatbin);

/// Device code that is registered with the CUDA runtime, for all devices. Names
/// are those in the PTX, so mangled unless they are extern "C".
class device_module {
public:
  /// Loads a copy of \p Fatbin, and unloads any earlier one.
  cudaError_t load(std::string_view Fatbin);
  /// The destructor unloads too. The module's kernels must have finished.
  void unload() { Held.reset(); }

  /// Pass \p Handle to cudaLaunchKernel, or to any function that takes a
  /// kernel.
  cudaError_t find_kernel(const char *Name, const void *&Handle) const;
  /// Finds a __device__ or __constant__ variable on the current device.
  cudaError_t find_variable(const char *Name, void *&Address,
                            std::size_t &Size) const;

  /// The arguments must have exactly the types of the kernel's parameters.
  template <class... Types>
  cudaError_t launch(const char *Name, dim3 Grid, dim3 Block,
                     std::size_t SharedBytes, cudaStream_t Stream,
                     Types... Arguments) const {
    void *Pointers[] = {&Arguments..., nullptr};
    const void *Handle = nullptr;
    cudaError_t Error = find_kernel(Name, Handle);
    return Error ? Error
                 : cudaLaunchKernel(Handle, Grid, Block, Pointers, SharedBytes,
                                    Stream);
  }

private:
  struct Loaded;
  std::shared_ptr<Loaded> Held;
};

} // namespace ferry

#endif // FERRY_FATBIN_H
