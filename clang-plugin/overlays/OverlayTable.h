//===- OverlayTable.h - Which overlay stands for which function -*- C++ -*-===//

#ifndef FERRY_PLUGIN_OVERLAYS_OVERLAYTABLE_H
#define FERRY_PLUGIN_OVERLAYS_OVERLAYTABLE_H

#include "llvm-passes/Metadata.h"
#include "clang/AST/Decl.h"
#include "llvm/ADT/MapVector.h"

namespace clang {
class Sema;
} // namespace clang

namespace ferry {

/// An overlay, and a function that it replaces in device code.
struct OverlayUse {
  clang::FunctionDecl *Original = nullptr;
  clang::FunctionDecl *Overlay = nullptr;
  OverlayNote::Claim Mode = OverlayNote::Taint;
};

/// Searches the text of a file for a sign of an overlay, for decisions that
/// cannot wait until it is parsed.
inline bool mayDefineOverlay(llvm::StringRef Source) {
  return Source.contains("overlay") && Source.contains("ferry");
}

class OverlayTable {
public:
  explicit OverlayTable(clang::Sema &S) : S(S) {}

  bool empty() const { return Declared.empty(); }

  /// Records an attribute, whose function is not complete yet.
  void add(clang::FunctionDecl &Overlay, clang::Expr &Named,
           OverlayNote::Claim Mode);
  /// Finds the originals of the overlays added since, and reports the errors.
  /// \returns the new pairs, which leave out templates.
  llvm::SmallVector<OverlayUse> resolvePending();

  /// The overlay of \p F, instantiated if need be.
  std::optional<OverlayUse> find(clang::FunctionDecl &F);

  /// Forgets the pairs of which a session has taken back either function.
  void forget(llvm::function_ref<bool(const clang::Decl *)> IsHidden);

  /// Every pair that has been found.
  std::vector<OverlayUse> uses() const;

private:
  struct Declaration {
    clang::FunctionDecl *Overlay;
    clang::Expr *Named;
    OverlayNote::Claim Mode;
  };
  llvm::SmallVector<clang::FunctionDecl *> originalsOf(const Declaration &D);
  clang::FunctionDecl *specializeFor(const Declaration &D,
                                     clang::FunctionDecl &Original);
  bool check(const Declaration &D);
  bool enter(const OverlayUse &Use);

  clang::Sema &S;
  std::vector<Declaration> Declared;
  size_t NumResolved = 0;
  /// Maps the first declaration of each function that was looked up to its
  /// overlay, if it has one.
  llvm::MapVector<const clang::Decl *, OverlayUse> Known;
};

/// Builds `{ return Overlay(*this, parameters...); }` as a body for \p For.
clang::Stmt *buildForwardingBody(clang::Sema &S, clang::FunctionDecl &For,
                                 clang::FunctionDecl &Overlay);

bool isInstanceMethod(const clang::FunctionDecl &F);

} // namespace ferry

#endif // FERRY_PLUGIN_OVERLAYS_OVERLAYTABLE_H
