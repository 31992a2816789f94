//===- FunctionBodyTracker.h - Which function body Sema is in ---*- C++ -*-===//

#ifndef FERRY_PLUGIN_SEMA_FUNCTIONBODYTRACKER_H
#define FERRY_PLUGIN_SEMA_FUNCTIONBODYTRACKER_H

#include "clang-plugin/sema/HostDeviceScope.h"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/Decl.h"

namespace clang {
class Token;
} // namespace clang

namespace ferry {

/// Keeps a HostDeviceScope in force for exactly as long as Sema works on its
/// function. Clang announces no such thing, so this pieces it together:
///
///  - a body in the source text, from the tokens as they are lexed;
///  - a body in a class, whose tokens are replayed unseen, by having every look
///    at a redeclaration chain call back while the class is being finished;
///  - a lambda, in either of those ways, and from the completion of its class;
///  - an instantiation, from the template callbacks, and a lambda in it from
///    the redeclaration chains again.
class FunctionBodyTracker : public clang::ASTMutationListener {
public:
  void start(clang::Sema &S);

  /// Puts Clang back as it would be without Ferry, for code generation to look
  /// at, until resume().
  void suspend();
  void resume();

  /// The consumer must pass these on.
  void sawToken(const clang::Token &Next);
  void finishedFunction(const clang::FunctionDecl &F);
  void finishedClass(const clang::TagDecl &Class);

  void CompletedTagDefinition(const clang::TagDecl *Tag) override;

private:
  class Source;
  class Instantiations;

  enum class Cause { Parsed, Lambda, Instantiation, Suspension };
  struct Entry {
    Cause Why;
    clang::FunctionDecl *Function;
    HostDeviceScope Body;
    /// It is an instantiation that will come to a __device__ lambda.
    bool HasLambdas;
  };

  void push(Cause Why, clang::FunctionDecl *F);
  void pop();
  void popThrough(Cause Why);
  bool needsCallbacks() const;
  void watchForLambda(const clang::Token &Next);
  bool isEntered(const clang::FunctionDecl &F) const;
  void enterLambda();
  /// Catches up with the parser.
  void poll();

  clang::Sema *S = nullptr;
  Source *Hooks = nullptr;
  llvm::SmallVector<Entry> Stack;
  const clang::DeclContext *LastContext = nullptr;
  /// The classes whose members' bodies are being replayed.
  llvm::SmallVector<const clang::TagDecl *> Replaying;
  /// The templates that have a __device__ lambda in them.
  llvm::DenseSet<const clang::FunctionDecl *> WithLambdas;
  /// The precompiled templates that have been searched for such lambdas.
  llvm::DenseSet<const clang::FunctionDecl *> Searched;
  bool LambdaAhead = false, MayBeInLambda = false, InAttribute = false;
  int AttributeDepth = 0;
  bool Busy = false;
};

} // namespace ferry

#endif // FERRY_PLUGIN_SEMA_FUNCTIONBODYTRACKER_H
