//===- PassHooks.h - Put Ferry's passes into Clang's pipeline ---*- C++ -*-===//

#ifndef FERRY_PLUGIN_CODEGEN_PASSHOOKS_H
#define FERRY_PLUGIN_CODEGEN_PASSHOOKS_H

#include "clang-plugin/support/Options.h"

#include <functional>

namespace clang {
class CodeGenOptions;
class CompilerInstance;
} // namespace clang
namespace llvm {
class Module;
} // namespace llvm

namespace ferry {

/// Has \p Annotate called on the module as code generation leaves it. Then
/// Ferry's passes run, or with annotate-only no passes at all.
void installPassHooks(clang::CompilerInstance &CI, const Options &Opts,
                      const std::function<void(llvm::Module &)> &Annotate);

/// The libdevice that the driver has found. Empty on the host side.
std::string libdeviceOf(const clang::CodeGenOptions &CodeGen);

} // namespace ferry

#endif // FERRY_PLUGIN_CODEGEN_PASSHOOKS_H
