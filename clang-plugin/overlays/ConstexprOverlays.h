//===- ConstexprOverlays.h - Overlays in constant expressions ---*- C++ -*-===//

#ifndef FERRY_PLUGIN_OVERLAYS_CONSTEXPROVERLAYS_H
#define FERRY_PLUGIN_OVERLAYS_CONSTEXPROVERLAYS_H

#include "clang-plugin/overlays/OverlayTable.h"

namespace clang {
class Token;
} // namespace clang

namespace ferry {

/// An "executable" overlay lets a function that is not constexpr be called
/// where the language requires a constant, on both sides. While Sema works, the
/// function is made constexpr and given a body that calls the overlay. Code
/// generation, and a redeclaration of the function, see it as it was written.
class ConstexprOverlays {
public:
  explicit ConstexprOverlays(clang::Sema &S) : S(S) {}

  bool empty() const { return Entries.empty(); }
  void add(const OverlayUse &Use);
  void suspend();
  void resume();
  /// Restores a function while the parser may be redeclaring it.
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
