//===- FrameDirectory.h - How an export finds its frame ---------*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_FRAMEDIRECTORY_H
#define FERRY_PASSES_CAPTURE_FRAMEDIRECTORY_H

#include "llvm-passes/capture/AddressThreading.h"
#include "llvm-passes/capture/CapturePlanner.h"
#include "llvm/IR/IRBuilder.h"

namespace ferry {

/// The shared memory that a kernel needs to call exports.
constexpr uint64_t DirectoryCellSize = 16;

/// In a carrier: makes \p Directory known to the exports that it calls.
void publishDirectory(llvm::IRBuilderBase &Builder, llvm::Value &Directory);

/// Makes \p Export look up its frame in the directory, and fills \p Entry with
/// the addresses that it loads from there. Its signature stays as it is.
void buildExport(llvm::Function &Export, CapturePlan &Plan, KernelEntry &Entry);

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_FRAMEDIRECTORY_H
