//===- ConstexprOverlays.h - Overlays in constant expressions ---*- C++ -*-===//

#ifndef FERRY_PLUGIN_OVERLAYS_CONSTEXPROVERLAYS_H
#define FERRY_PLUGIN_OVERLAYS_CONSTEXPROVERLAYS_H

#include "clang-plugin/overlays/OverlayTable.h"

namespace clang {
class Token;
} // namespace clang

namespace ferry {

/// An "executable" overlay of a function that is not constexpr answers for it
/// where the language requires a constant, on both sides. To that end the
/// function is constexpr while Sema works, with a body that calls the overlay.
/// Code generation, and a new declaration of it, see it as it was written.
class ConstexprOverlays {
public:
  explicit ConstexprOverlays(clang::Sema &S) : S(S) {}

  bool empty() const { return Entries.empty(); }
  void add(const OverlayUse &Use);
  void suspend();
  void resume();
  /// Steps aside while the parser may be declaring one of the functions.
  void watch(const clang::Token &Next);

private:
  struct Entry {
    OverlayUse Use;
    clang::FunctionDecl *Holder = nullptr; ///< The declaration with the body.
    clang::Stmt *Own = nullptr, *Forwarding = nullptr;
    bool Active = false, Declaring = false;
  };
  void setActive(Entry &E, bool On);

  clang::Sema &S;
  std::vector<Entry> Entries;
};

} // namespace ferry

#endif // FERRY_PLUGIN_OVERLAYS_CONSTEXPROVERLAYS_H
