//===- ExtractKernel.h - One kernel as a module of its own ------*- C++ -*-===//

#ifndef FERRY_PASSES_SPECIALIZE_EXTRACTKERNEL_H
#define FERRY_PASSES_SPECIALIZE_EXTRACTKERNEL_H

#include "llvm-passes/Metadata.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Module.h"

namespace ferry {

/// On a variable or a function whose address must be the one that it has in the
/// general code. Its value is the index in the table of Manifest::SymbolKernel.
constexpr const char *SymbolAttribute = "ferry-symbol";

struct ExtractedKernel {
  /// Its own context keeps the remarks of its passes from the user.
  std::unique_ptr<llvm::LLVMContext> Context;
  std::unique_ptr<llvm::Module> IR;
  llvm::Function *Kernel = nullptr;
  /// The originals of what it must share, each with its copy.
  llvm::SmallVector<std::pair<llvm::GlobalObject *, llvm::GlobalObject *>>
      Shared;
  /// If set, why it would not work apart from its module.
  const char *Obstacle = nullptr;
};

/// Copies \p Kernel and all that it needs, and simplifies the copy until its
/// reads of its parameters are plain loads. It then writes no parameter. \p
/// Callees are the functions that it may call through a pointer, and \p
/// AlsoShared are variables that later passes will use.
ExtractedKernel extractKernel(llvm::Function &Kernel,
                              llvm::ArrayRef<llvm::Function *> Callees,
                              llvm::ArrayRef<llvm::GlobalVariable *> AlsoShared,
                              const Annotations &Notes);

std::string bitcodeOf(const llvm::Module &M);

} // namespace ferry

#endif // FERRY_PASSES_SPECIALIZE_EXTRACTKERNEL_H
