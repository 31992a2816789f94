//===- AccessChecker.h - Diagnose misuse of host data -----------*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_ACCESSCHECKER_H
#define FERRY_PASSES_CAPTURE_ACCESSCHECKER_H

#include "llvm-passes/analysis/AccessAnalysis.h"
#include "llvm/ADT/StringSet.h"

namespace ferry {

/// Reports what is wrong with a kernel's use of host data, where that is
/// certain before the launch.
class AccessRules {
public:
  AccessRules(TypeSlots &Types, const GlobalNotes &Globals)
      : Types(Types), Globals(Globals) {}

  /// \returns false if there was an error.
  bool check(const KernelNote &Kernel, KernelReach &Reach);

private:
  /// What is known of an object from the way to it.
  struct Standing {
    std::string Name;
    bool OnHost = false; ///< It is host memory for certain.
    bool Owned = false;  ///< By a container. Its writes are judged at launch.
    bool WriteBack = false;
  };
  Standing standingOf(const MemoryObject &Object) const;
  void checkWrite(const MemoryObject &Object, const Standing &Is,
                  const MemoryObject::Write &Write,
                  const llvm::Instruction &Writer);
  void checkObject(const MemoryObject &Object);
  void say(llvm::DiagnosticSeverity Severity, const CallChain &Chain,
           const llvm::Twine &Problem, const llvm::Twine &Fix);

  TypeSlots &Types;
  const GlobalNotes &Globals;
  const KernelNote *Kernel = nullptr;
  llvm::StringSet<> Said;
  bool Failed = false;
};

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_ACCESSCHECKER_H
