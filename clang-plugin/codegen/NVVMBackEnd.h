//===- NVVMBackEnd.h - Compile the device side with libNVVM -----*- C++ -*-===//

#ifndef FERRY_PLUGIN_CODEGEN_NVVMBACKEND_H
#define FERRY_PLUGIN_CODEGEN_NVVMBACKEND_H

#include "clang-plugin/support/Options.h"

#include <functional>
#include <optional>

namespace clang {
class CompilerInstance;
} // namespace clang
namespace llvm {
class Module;
} // namespace llvm

namespace ferry {
namespace nvvm {
struct Job;
} // namespace nvvm

/// The PTX for a module on which Ferry's early passes have run, and no others.
/// \returns nothing once it has reported an error to its context.
std::optional<std::string> compileWithLibNVVM(llvm::Module &M,
                                              const nvvm::Job &Wanted);

/// Makes \p CI write libNVVM's PTX. \returns what is to be called with the
/// module once Ferry's early passes are done, and before any other.
std::function<void(llvm::Module &)> useLibNVVM(clang::CompilerInstance &CI,
                                               const Options &Opts);

} // namespace ferry

#endif // FERRY_PLUGIN_CODEGEN_NVVMBACKEND_H
