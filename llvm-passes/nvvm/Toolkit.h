//===- Toolkit.h - Where the parts of a CUDA Toolkit are --------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_TOOLKIT_H
#define FERRY_PASSES_NVVM_TOOLKIT_H

#include "llvm/ADT/ArrayRef.h"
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
  /// The first of \p Places under Root that exists.
  llvm::Expected<std::string>
  find(llvm::ArrayRef<llvm::StringRef> Places) const;
};

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_TOOLKIT_H
