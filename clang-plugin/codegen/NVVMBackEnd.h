//===- NVVMBackEnd.h - Compile the device side with libNVVM -----*- C++ -*-===//

#ifndef FERRY_PLUGIN_CODEGEN_NVVMBACKEND_H
#define FERRY_PLUGIN_CODEGEN_NVVMBACKEND_H

#include "clang-plugin/support/Options.h"

#include <functional>

namespace clang {
class CompilerInstance;
} // namespace clang
namespace llvm {
class Module;
} // namespace llvm

namespace ferry {

/// Makes \p CI write libNVVM's PTX. \returns what is to be called with the
/// module once Ferry's early passes are done, and before any other.
std::function<void(llvm::Module &)> useLibNVVM(clang::CompilerInstance &CI,
                                               const Options &Opts);

} // namespace ferry

#endif // FERRY_PLUGIN_CODEGEN_NVVMBACKEND_H
