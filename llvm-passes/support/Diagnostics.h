//===- Diagnostics.h - Errors with a call chain and a fix -------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_DIAGNOSTICS_H
#define FERRY_PASSES_SUPPORT_DIAGNOSTICS_H

#include "runtime/format/Manifest.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/Twine.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"

namespace ferry {

/// A place in a function.
struct CodePoint {
  const llvm::Function *In = nullptr;
  llvm::DebugLoc At;
};

/// The calls that lead from a kernel to an instruction, and that instruction.
using CallChain = llvm::SmallVector<CodePoint, 0>;

/// The name of \p Symbol as the source has it, without the parameters.
std::string sourceName(llvm::StringRef Symbol);

/// A location for a diagnostic about a declaration, which has no DebugLoc.
llvm::DebugLoc locate(llvm::LLVMContext &Context,
                      const format::FileLocation &Place);

/// Reports \p Problem at the last step of \p Chain that is in the user's code.
void report(llvm::DiagnosticSeverity Severity, const CallChain &Chain,
            const llvm::Twine &Problem, const llvm::Twine &Fix);

/// Appends errors and warnings to a text, for where there is no Clang to print
/// them.
class DiagnosticWriter : public llvm::DiagnosticHandler {
public:
  explicit DiagnosticWriter(std::string &Log) : Log(Log) {}
  bool handleDiagnostics(const llvm::DiagnosticInfo &Info) override;

private:
  std::string &Log;
};

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_DIAGNOSTICS_H
