//===- Reader.h - Read IR of any LLVM, or NVVM IR ---------------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_NVVM_READER_H
#define FERRY_TOOLS_FERRY_NVVM_READER_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace ferry::nvvm {

/// Parses and verifies text or bitcode.
llvm::Expected<std::unique_ptr<llvm::Module>>
readModule(llvm::StringRef Name, llvm::StringRef Bytes,
           llvm::LLVMContext &Context);

} // namespace ferry::nvvm

#endif // FERRY_TOOLS_FERRY_NVVM_READER_H
