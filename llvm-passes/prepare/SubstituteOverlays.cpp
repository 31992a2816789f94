//===- SubstituteOverlays.cpp - Put each overlay in its original's place --===//
//
// Device code must never reach a function that has an overlay. The plugin
// redirects the calls that it can see in the AST. This pass redirects what is
// left: addresses in vtables and other initializers, and code that was
// generated before the overlay was declared.
//
//   @table = constant [1 x ptr] [ptr @original]
//   @table = constant [1 x ptr] [ptr @overlay]
//
// Only the overlay itself, and the lambdas in it, go on calling the original.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/Diagnostics.h"

#include "llvm/IR/Module.h"

using namespace llvm;

/// Whether \p F is \p Overlay, or a lambda inside it.
static bool belongsTo(const Function &F, const Function &Overlay) {
  StringRef Outer = Overlay.getName();
  return &F == &Overlay ||
         (Outer.consume_front("_Z") &&
          F.getName().starts_with(("_ZZ" + Outer + "E").str()));
}

bool ferry::substituteOverlays(Module &M, Annotations &Notes) {
  for (const OverlayNote &Note : Notes.Overlays) {
    if (!Note.Overlay ||
        Note.Overlay->getFunctionType() != Note.Original->getFunctionType()) {
      M.getContext().emitError("ferry: the overlay of '" +
                               sourceName(Note.Original->getName()) +
                               "' is missing, or has another signature");
      return false;
    }
  }
  // An overlay may have an overlay itself, so follow each chain to its end.
  for (const OverlayNote &Note : Notes.Overlays) {
    Function *Last = Note.Overlay;
    for (size_t Step = 0; Step < Notes.Overlays.size(); ++Step)
      for (const OverlayNote &Next : Notes.Overlays)
        if (Next.Original == Last)
          Last = Next.Overlay;
    if (Last == Note.Original)
      continue;
    Note.Original->replaceUsesWithIf(Last, [&](Use &U) {
      const auto *I = dyn_cast<Instruction>(U.getUser());
      return !I || !belongsTo(*I->getFunction(), *Note.Overlay);
    });
  }
  Notes.Overlays.clear();
  return true;
}
