//===- CodeTable.h - The device's addresses for host code -------*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_CODETABLE_H
#define FERRY_PASSES_CAPTURE_CODETABLE_H

#include "llvm-passes/capture/CapturePlanner.h"
#include "llvm-passes/support/CallChains.h"

namespace ferry {

/// What the kernels of a module need of its CodeTargets.
class CodeTable {
public:
  CodeTable(llvm::Module &M, Annotations &Notes)
      : M(M), Notes(Notes), Targets(Notes) {}

  const CodeTargets &targets() const { return Targets; }
  /// For the constructor of AccessAnalysis.
  std::optional<llvm::SmallVector<const llvm::Function *>> published() const;

  /// Forgets the kernels so far, which are to be analyzed again.
  void restart();
  /// \returns whether published() has grown.
  bool addKernel(const KernelAccessInfo &Accesses);

  /// Sets Root::ReadBy in the \p Plan of \p Kernel.
  void findReaders(llvm::Function &Kernel, CapturePlan &Plan);
  /// Calls the few targets of a call directly. The analysis must be gone.
  void promoteCalls();
  /// Lists the targets that \p Plans need in \p Manifest, renumbers their
  /// cases, and removes the other targets from the module.
  void finish(llvm::ArrayRef<format::Kernel *> Plans,
              format::Manifest &Manifest);

private:
  llvm::Constant *addressOf(uint32_t Index) const;
  bool isClosed(const llvm::CallBase &Call) const;
  llvm::Function *stubFor(llvm::Function *F);
  void completeTable(const CodeNote &Note);

  llvm::Module &M;
  Annotations &Notes;
  CodeTargets Targets;
  bool Publishes = false;
  llvm::MapVector<llvm::CallBase *, std::set<uint32_t>> Calls;
  llvm::DenseSet<const llvm::Function *> Reached;
  /// The functions that each of the targets may call.
  std::vector<CallerMap> ReachedFromCode;
  /// Of the functions whose address device code takes.
  llvm::DenseSet<const llvm::FunctionType *> TakenTypes;
  llvm::DenseMap<const llvm::Function *, llvm::Function *> Stubs;
};

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_CODETABLE_H
