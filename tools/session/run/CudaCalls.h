//===- CudaCalls.h - Call the CUDA runtime that is loaded -------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_CUDACALLS_H
#define FERRY_TOOLS_SESSION_RUN_CUDACALLS_H

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <utility>
#include <vector>

namespace ferry::repl {

/// The handle of NVIDIA's runtime or of the simulator. Device::open() sets it.
inline void *CudaRuntime = nullptr;

#define FERRY_CUDA(Name)                                                       \
  reinterpret_cast<decltype(&Name)>(dlsym(ferry::repl::CudaRuntime, #Name))

/// Of the current device.
inline int deviceAttribute(cudaDeviceAttr Attribute) {
  int Ordinal = 0, Value = 0;
  FERRY_CUDA(cudaGetDevice)(&Ordinal);
  FERRY_CUDA(cudaDeviceGetAttribute)(&Value, Attribute, Ordinal);
  return Value;
}

/// A function that cells get by this name, in the place of any library's.
struct Interposer {
  template <class T>
  Interposer(const char *Name, T *Address)
      : Name(Name), Address(reinterpret_cast<void *>(Address)) {}
  const char *Name;
  void *Address;
};
using Interposers = std::vector<Interposer>;

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_CUDACALLS_H
