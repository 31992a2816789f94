//===- Toolkit.h - Where the parts of a CUDA Toolkit are --------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_TOOLKIT_TOOLKIT_H
#define FERRY_PASSES_NVVM_TOOLKIT_TOOLKIT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace ferry::nvvm {

struct Toolkit {
  /// If empty: $CUDA_PATH, or else the toolkit that Ferry was built with.
  std::string Root;
  /// If empty, each is looked for under Root.
  std::string LibNVVM, Libdevice;

  /// The toolkit that the libdevice at \p Path is part of.
  static Toolkit around(llvm::StringRef Path);
  /// Root, or its default.
  std::string root() const;
  /// The file at \p Place in NVIDIA's layout, or where conda has it instead.
  llvm::Expected<std::string> find(llvm::StringRef Place) const;
  /// The shared library that `-l` would call \p Name.
  llvm::Expected<std::string> findLibrary(llvm::StringRef Name) const;
  /// Fails, and names both toolkits, if code that is compiled with this one
  /// cannot be linked with Ferry's runtime.
  llvm::Error checkMatchesRuntime() const;
};

/// The same for the toolkit at \p Place, whose CUDA_VERSION is \p Version.
llvm::Error checkMatchesRuntime(uint64_t Version, llvm::StringRef Place);

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_TOOLKIT_TOOLKIT_H
