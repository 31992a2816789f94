//===- PassHooks.h - Put Ferry's passes into Clang's pipeline ---*- C++ -*-===//

#ifndef FERRY_PLUGIN_CODEGEN_PASSHOOKS_H
#define FERRY_PLUGIN_CODEGEN_PASSHOOKS_H

#include "clang-plugin/support/Options.h"
#include "runtime/format/Specialization.h"

#include <functional>

namespace clang {
class CodeGenOptions;
class CompilerInstance;
} // namespace clang
namespace llvm {
class Module;
} // namespace llvm

namespace ferry {

/// Arranges for \p Annotate to be called on the module as CodeGen leaves it.
/// Ferry's passes run after that. With annotate-only, no pass runs at all.
void installPassHooks(clang::CompilerInstance &CI, const Options &Opts,
                      const std::function<void(llvm::Module &)> &Annotate);

/// What must be known of the device compilation to repeat it on its IR.
format::BackEndOptions backEndOptions(const clang::CompilerInstance &CI,
                                      const Options &Opts);

/// The libdevice that the driver has found. Empty on the host side.
std::string libdeviceOf(const clang::CodeGenOptions &CodeGen);

} // namespace ferry

#endif // FERRY_PLUGIN_CODEGEN_PASSHOOKS_H
