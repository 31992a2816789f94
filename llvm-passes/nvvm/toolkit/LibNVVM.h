//===- LibNVVM.h - NVIDIA's optimizer and back end --------------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_TOOLKIT_LIBNVVM_H
#define FERRY_PASSES_NVVM_TOOLKIT_LIBNVVM_H

#include "llvm-passes/nvvm/toolkit/Toolkit.h"

namespace ferry::nvvm {

class LibNVVM {
public:
  /// A library stays loaded once it is.
  static llvm::Expected<const LibNVVM &> load(const Toolkit &From);

  /// It links what is needed of \p Libraries. Run this in a child process.
  llvm::Expected<std::string>
  compile(llvm::StringRef Bitcode, llvm::ArrayRef<llvm::StringRef> Libraries,
          llvm::ArrayRef<std::string> Options) const;
  /// As in 82 for PTX 8.2.
  unsigned ptxVersion() const;

private:
  std::string Path;
  void *Library = nullptr;
};

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_TOOLKIT_LIBNVVM_H
