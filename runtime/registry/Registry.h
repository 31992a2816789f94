//===- Registry.h - The plan for each kernel --------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_REGISTRY_REGISTRY_H
#define FERRY_RUNTIME_REGISTRY_REGISTRY_H

#include "runtime/registry/Plan.h"

namespace ferry::rt {

/// Makes a plan for each kernel of a file that has just been loaded. It ends
/// the program if this runtime cannot read the file's records.
/// \returns the manifest of its marked variables, if it has any.
const format::Manifest *addModule(const format::ModuleRecord *Record,
                                  const Cuda *Api);
/// Destroys the plans of a file, after calling \p BeforeRemoval with each.
void removeModule(const format::ModuleRecord *Record,
                  void (*BeforeRemoval)(const Plan &));

/// Makes \p Alias, a cudaKernel_t, stand for the kernel \p Handle.
void addAlias(const void *Alias, const void *Handle);

/// Sets \p Found to the plan on the current device for \p Handle, which is a
/// kernel, its alias or its carrier, or to null if the kernel reads no host
/// data.
cudaError_t findPlan(const void *Handle, const Plan *&Found);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_REGISTRY_REGISTRY_H
