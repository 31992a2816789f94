//===- HostCodeSearch.h - The host code that kernels may meet ---*- C++ -*-===//

#ifndef FERRY_PLUGIN_INFERENCE_HOSTCODESEARCH_H
#define FERRY_PLUGIN_INFERENCE_HOSTCODESEARCH_H

#include "clang-plugin/inference/DeviceCallGraph.h"
#include "clang-plugin/inference/HostCode.h"

namespace ferry {

/// Whether an object of type \p T has a pointer to a function or to a virtual
/// table in it.
bool holdsCodeAddress(clang::QualType T);

/// Adds to \p Code the functions and classes that the indirect calls in \p
/// Graph may reach through a pointer from the host, and runs \p Graph over
/// them. \p OtherFiles also adds the functions whose address only another file
/// may take, and those of which only device code takes it.
void findHostCode(clang::Sema &S, DeviceCallGraph &Graph, bool OtherFiles,
                  HostCode &Code);

} // namespace ferry

#endif // FERRY_PLUGIN_INFERENCE_HOSTCODESEARCH_H
