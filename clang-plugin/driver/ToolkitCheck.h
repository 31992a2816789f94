//===- ToolkitCheck.h - Which CUDA Toolkit a file is built with -*- C++ -*-===//

#ifndef FERRY_PLUGIN_DRIVER_TOOLKITCHECK_H
#define FERRY_PLUGIN_DRIVER_TOOLKITCHECK_H

#include <cstdint>
#include <memory>

namespace clang {
class ASTConsumer;
class CompilerInstance;
class Preprocessor;
} // namespace clang

namespace ferry {

/// The value of CUDART_VERSION, or 0.
int64_t cudartVersion(clang::Preprocessor &PP);

/// Reports an error if the toolkit that the driver has chosen does not mix with
/// Ferry's runtime. The result does the same, at the end of the file, for the
/// toolkit whose headers were included, which -I can make another.
std::unique_ptr<clang::ASTConsumer> checkToolkit(clang::CompilerInstance &CI);

} // namespace ferry

#endif // FERRY_PLUGIN_DRIVER_TOOLKITCHECK_H
