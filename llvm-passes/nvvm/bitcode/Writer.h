//===- Writer.h - Write a module as LLVM 7 bitcode --------------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_BITCODE_WRITER_H
#define FERRY_PASSES_NVVM_BITCODE_WRITER_H

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace ferry::nvvm {

/// \p M must have been legalized. What LLVM 7 cannot express, and does not
/// change the meaning, is left out: newer flags and attributes.
std::string writeLLVM7Bitcode(const llvm::Module &M);

/// The writer drops this from the start of a function's name. So an intrinsic
/// can have its old signature, which LLVM 22 would upgrade or reject.
constexpr const char *LegacyPrefix = "legacy.";

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_BITCODE_WRITER_H
