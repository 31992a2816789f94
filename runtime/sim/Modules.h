//===- Modules.h - The device code that a program registers -----*- C++ -*-===//

#ifndef FERRY_SIM_MODULES_H
#define FERRY_SIM_MODULES_H

#include "runtime/sim/Execution.h"

#include <memory>

namespace ferry::sim {

/// A kernel, compiled for one device.
struct LoadedKernel {
  std::string Name;
  void (*Entry)(void **) = nullptr;
  std::vector<size_t> ParameterSizes;
  size_t ParameterBytes = 0, StaticShared = 0;
  int MostThreads = MostThreadsPerBlock;
  size_t MostDynamicShared = 0;
  unsigned CompiledFor = 0;
  /// All __shared__ variables of its module, as in Grid::Shared.
  std::shared_ptr<const std::vector<Region>> Shared;
};

/// A fatbin of the program, or a library that it loaded. All functions here
/// need the machine's lock.
struct Registered;

Registered *addModule(const void *Fatbin);
/// Waits for the devices that have loaded \p Module.
void removeModule(Registered *Module);
void addHandle(Registered *Module, const void *Handle, const char *Symbol);
/// Makes up a handle for \p Symbol, the same one each time.
const void *handleIn(Registered *Module, const char *Symbol);
/// The handle that handleIn() gives for the symbol of \p Handle.
const void *aliasOf(const void *Handle);

/// Both compile the module for the current device, if that is still to do.
cudaError_t findKernel(const void *Handle, LoadedKernel *&Found,
                       cudaError_t Missing = cudaErrorInvalidDeviceFunction);
cudaError_t findSymbol(const void *Handle, Region &Found,
                       cudaError_t Missing = cudaErrorInvalidSymbol);

/// Whether a kernel on \p Device may call \p Address.
bool isDeviceFunction(const void *Address, int Device);

void unloadModules(int Device);

} // namespace ferry::sim

#endif // FERRY_SIM_MODULES_H
