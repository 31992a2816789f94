//===- HostRegistration.h - Tell the runtime about this file ----*- C++ -*-===//

#ifndef FERRY_PASSES_HOST_HOSTREGISTRATION_H
#define FERRY_PASSES_HOST_HOSTREGISTRATION_H

#include "llvm-passes/Metadata.h"
#include "llvm/ADT/DenseSet.h"

namespace ferry {

/// Emits the records of runtime/format/Registration.h for the manifests in
/// \p Notes, and the calls that register them. Adds to \p Planned the stub of
/// each kernel that has a plan. \returns false after an error.
bool registerManifests(llvm::Module &M, const Annotations &Notes,
                       llvm::DenseSet<const llvm::Function *> &Planned);

} // namespace ferry

#endif // FERRY_PASSES_HOST_HOSTREGISTRATION_H
