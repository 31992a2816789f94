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

/// Keeps a HostDeviceScope active for exactly as long as Sema works on its
/// function. Clang has no callback for that, so each kind of body is detected
/// in its own way:
///
///  - An ordinary body, by checking Sema's context as each token is lexed.
///  - A body inside a class, whose tokens the parser saves and replays without
///    calling the token watcher, from callbacks of an external source.
///  - A lambda, in either of those ways. It ends when its class is completed.
///  - An instantiation, from the template instantiation callbacks, and a lambda
///    inside it from the external source again.
class FunctionBodyTracker : public clang::ASTMutationListener {
public:
  void start(clang::Sema &S);

  /// Pauses the current scope until resume(), so that code generation sees the
  /// real attributes and language options.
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
    /// Whether this is an instantiation whose body has a __device__ lambda.
    bool HasLambdas;
  };

  void push(Cause Why, clang::FunctionDecl *F);
  void pop();
  void popThrough(Cause Why);
  bool needsCallbacks() const;
  void watchForLambda(const clang::Token &Next);
  bool isEntered(const clang::FunctionDecl &F) const;
  void enterLambda();
  /// Pushes and pops entries until the stack matches Sema's current context.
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
  /// The state of watchForLambda().
  bool LambdaAhead = false, MayBeInLambda = false, InAttribute = false;
  int AttributeDepth = 0;
  /// Set while the tracker itself looks at declarations, which would call it
  /// back.
  bool Busy = false;
};

} // namespace ferry

#endif // FERRY_PLUGIN_SEMA_FUNCTIONBODYTRACKER_H
