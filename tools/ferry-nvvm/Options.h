//===- Options.h - The options of libferry_nvvm -----------------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_NVVM_OPTIONS_H
#define FERRY_TOOLS_FERRY_NVVM_OPTIONS_H

#include "llvm-passes/nvvm/Compile.h"

namespace ferry::nvvm {

struct Request : Job {
  bool Time = false;
  /// Of the last so many inputs, only what the others need is linked.
  unsigned LazyCount = 0;
};

llvm::Expected<Request> parseOptions(llvm::ArrayRef<const char *> Words);
std::string describeOptions();

} // namespace ferry::nvvm

#endif // FERRY_TOOLS_FERRY_NVVM_OPTIONS_H
