//===- Options.h - The plugin's command line --------------------*- C++ -*-===//

#ifndef FERRY_PLUGIN_SUPPORT_OPTIONS_H
#define FERRY_PLUGIN_SUPPORT_OPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace ferry {

/// What -fplugin-arg-ferry-NAME has asked for.
struct Options {
  bool Help = false;
  bool AnnotateOnly = false;
  bool EmbedBitcode = false;
  bool UsesHeap = false;
  bool UseLibNVVM = false;
  std::string LibNVVM;
  bool CheckToolkit = false;
  bool InMemory = false;
  /// The architectures for InMemory. If it is empty, --offload-arch gives them.
  std::vector<std::string> Architectures;
  std::string Cache;
  uint64_t CacheMebibytes = 1024;

  static llvm::Expected<Options> parse(llvm::ArrayRef<std::string> Arguments);
  static void printHelp(llvm::raw_ostream &Out);
};

} // namespace ferry

#endif // FERRY_PLUGIN_SUPPORT_OPTIONS_H
