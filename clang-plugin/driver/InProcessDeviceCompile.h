//===- InProcessDeviceCompile.h - The in-memory option ----------*- C++ -*-===//

#ifndef FERRY_PLUGIN_DRIVER_INPROCESSDEVICECOMPILE_H
#define FERRY_PLUGIN_DRIVER_INPROCESSDEVICECOMPILE_H

#include "clang-plugin/support/Options.h"
#include "clang/AST/ASTConsumer.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace ferry {

/// Starts a thread for each architecture. At the end of the file, the consumer
/// waits for them and gives \p Host the fatbin. Null after an error.
std::unique_ptr<clang::ASTConsumer>
startDeviceCompilations(clang::CompilerInstance &Host, const Options &Opts);

} // namespace ferry

#endif // FERRY_PLUGIN_DRIVER_INPROCESSDEVICECOMPILE_H
