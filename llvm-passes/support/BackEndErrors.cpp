//===- BackEndErrors.cpp - Fatal errors as diagnostics --------------------===//
//
// The NVPTX back end calls report_fatal_error() for much that it cannot
// compile. Clang then prints a stack dump and asks for a bug report, and
// neither says where in the program to look.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/support/BackEndErrors.h"

#include "llvm-passes/support/CallChains.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/Signals.h"

#include <csetjmp>
#include <mutex>

using namespace ferry;
using namespace llvm;

/// A global of the module that this thread compiles. It is null once that
/// module has been destroyed.
static thread_local WeakVH *Witness;
static thread_local std::jmp_buf *Recovery;

/// Assumption: the legacy pass manager names the function in its stack entry.
static Function *functionBeingCompiled(Module &M) {
  for (const auto *Entry =
           static_cast<const PrettyStackTraceEntry *>(SavePrettyStackState());
       Entry; Entry = Entry->getNextEntry()) {
    std::string Text;
    raw_string_ostream Out(Text);
    Entry->print(Out);
    StringRef Name = StringRef(Text).split("on function '@").second;
    if (Function *F = M.getFunction(Name.split('\'').first.trim('"')))
      return F;
  }
  return nullptr;
}

static void diagnose(Module &M, StringRef Full) {
  // A selection DAG may follow the first line.
  std::string Reason = Full.split('\n').first.str();
  for (Regex NodeAddress("0x[0-9a-f]{8,}[:,]? ?"); NodeAddress.match(Reason);)
    Reason = NodeAddress.sub("", Reason);
  // Variables are emitted with the first function, whichever that is.
  bool OfVariable =
      Full.contains("global variable") || Full.contains("initializer");
  Function *F = OfVariable ? nullptr : functionBeingCompiled(M);
  if (!F)
    return M.getContext().emitError(
        "ferry: the back end cannot compile the device code of '" +
        M.getSourceFileName() + "': " + Reason);
  report(DS_Error,
         chainTo({F, {}}, findReachable(findEntries(M, /*Relocatable=*/true))),
         "the back end cannot compile '" + sourceName(F->getName()) +
             "', or a function that was inlined there: " + Reason,
         "avoid that construct in device code, or write an overlay for the "
         "function that has it; -fno-inline shows which that is");
}

static void handleFatalError(void *, const char *Reason, bool WantsDump) {
  Value *Known = Witness ? *Witness : WeakVH();
  Module *M = Known ? cast<GlobalValue>(Known)->getParent() : nullptr;
  if (M && Recovery) {
    diagnose(*M, Reason);
    std::longjmp(*Recovery, 1); // NOLINT(modernize-avoid-setjmp-longjmp)
  }
  // Clang's own handler may hold its diagnostics back.
  std::string Text;
  if (M) {
    M->getContext().setDiagnosticHandler(
        std::make_unique<DiagnosticWriter>(Text));
    diagnose(*M, Reason);
  } else {
    Text = std::string("fatal error: error in backend: ") + Reason + "\n";
  }
  errs() << Text;
  sys::RunInterruptHandlers();
  constexpr int InternalError = 70;
  sys::Process::Exit(!M && WantsDump ? InternalError : 1, /*NoCleanup=*/true);
}

void ferry::diagnoseBackEndErrors(Module &M) {
  static std::mutex Lock;
  std::lock_guard Guard(Lock);
  remove_fatal_error_handler();
  install_fatal_error_handler(handleFatalError);
  if (!Witness)
    Witness = new WeakVH;
  *Witness = nullptr;
  for (GlobalValue &Global : M.global_values())
    if (!*Witness ||
        (!Global.isDeclaration() && !Global.isDiscardableIfUnused() &&
         !Global.hasAppendingLinkage()))
      *Witness = &Global;
}

void ferry::runBackEnd(Module &M, function_ref<void()> Compile) {
  diagnoseBackEndErrors(M);
  const void *Stack = SavePrettyStackState();
  std::jmp_buf Here;
  Recovery = &Here;
  if (!setjmp(Here)) // NOLINT(modernize-avoid-setjmp-longjmp)
    Compile();
  Recovery = nullptr;
  *Witness = nullptr;
  RestorePrettyStackState(Stack);
}
