//===- DeviceLibrary.h - Link library functions into a module ---*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_DEVICELIBRARY_H
#define FERRY_PASSES_SUPPORT_DEVICELIBRARY_H

#include "llvm/IR/Module.h"

namespace ferry {

/// Links what \p M needs of \p Library, which may be null, as local
/// definitions.
bool linkNeeded(llvm::Module &M, std::unique_ptr<llvm::Module> Library);
/// The same for runtime/device/, whose bitcode is built into the passes.
bool linkOwnLibrary(llvm::Module &M);

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_DEVICELIBRARY_H
