//===- DependencyOutput.h - Dependencies for build tools --------*- C++ -*-===//

#ifndef FERRY_PLUGIN_DRIVER_DEPENDENCYOUTPUT_H
#define FERRY_PLUGIN_DRIVER_DEPENDENCYOUTPUT_H

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/Utils.h"

namespace ferry {

/// Records each header, and whether it is a system header.
struct HeaderList : clang::DependencyCollector {
  bool sawDependency(llvm::StringRef Name, bool, bool IsSystem,
                     bool IsModuleFile, bool IsMissing) override {
    if (!IsModuleFile && !IsMissing)
      Headers.emplace_back(Name, IsSystem);
    return false;
  }
  bool needSystemDependencies() override { return true; }
  std::vector<std::pair<std::string, bool>> Headers;
};

/// Adds the file \p Name, if there is one, to what -MD lists.
void addDependency(clang::CompilerInstance &CI, llvm::StringRef Name,
                   bool IsSystem);

/// Returns a consumer that adds Ferry, and the headers of the earlier device
/// compilations, to the output of -MD. Without -MD it returns null.
std::unique_ptr<clang::ASTConsumer>
completeDependencies(clang::CompilerInstance &CI);

/// Under -E, on the host side: writes line markers that change with Ferry and
/// with the device side.
void markPreprocessedOutput(clang::Preprocessor &PP, clang::SourceLocation At);

} // namespace ferry

#endif // FERRY_PLUGIN_DRIVER_DEPENDENCYOUTPUT_H
