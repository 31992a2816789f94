//===- FunctionBodyTracker.cpp - Which function body Sema is in -----------===//

#include "clang-plugin/sema/FunctionBodyTracker.h"

#include "clang-plugin/support/CUDATargets.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Lex/Token.h"
#include "clang/Sema/MultiplexExternalSemaSource.h"
#include "clang/Sema/TemplateInstCallback.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace ferry;

/// An external source that provides no declarations. It is there to be called
/// back in the middle of code for which Clang has no other hook.
///
/// Assumption: Sema looks at some redeclaration chain between entering a body
/// and checking the first name in it.
class FunctionBodyTracker::Source : public ExternalSemaSource {
public:
  explicit Source(FunctionBodyTracker &Tracker) : Tracker(Tracker) {}

  /// Makes every redeclaration chain look out of date, so that the next look at
  /// one calls CompleteRedeclChain().
  void arm() { incrementGeneration(Tracker.S->Context); }

  void CompleteRedeclChain(const Decl *) override {
    if (!Tracker.needsCallbacks())
      return;
    if (!Tracker.Busy)
      Tracker.poll();
    arm();
  }

  void
  ReadDeclsToCheckForDeferredDiags(llvm::SmallSetVector<Decl *, 4> &) override {
    HostDeviceScope::dropDeferredDiags(*Tracker.S);
  }

private:
  FunctionBodyTracker &Tracker;
};

/// Enters the scope of a function that is instantiated, and pauses the current
/// scope during any other substitution. Clang removes this interface after
/// version 22; docs/internals/clang-hooks.md says what could replace it.
/// Assumption: Sema announces each substitution to these callbacks.
class FunctionBodyTracker::Instantiations
    : public TemplateInstantiationCallback {
public:
  explicit Instantiations(FunctionBodyTracker &Tracker) : Tracker(Tracker) {}

  void initialize(const Sema &) override {}
  void finalize(const Sema &) override {}

  void atTemplateBegin(const Sema &,
                       const Sema::CodeSynthesisContext &Work) override {
    if (Work.Kind == Sema::CodeSynthesisContext::Memoization)
      return;
    Tracker.push(Cause::Instantiation,
                 Work.Kind == Sema::CodeSynthesisContext::TemplateInstantiation
                     ? dyn_cast_or_null<FunctionDecl>(Work.Entity)
                     : nullptr);
  }

  void atTemplateEnd(const Sema &,
                     const Sema::CodeSynthesisContext &Work) override {
    if (Work.Kind != Sema::CodeSynthesisContext::Memoization)
      Tracker.popThrough(Cause::Instantiation);
  }

private:
  FunctionBodyTracker &Tracker;
};

void FunctionBodyTracker::start(Sema &TheSema) {
  assert(!S && "the hooks are already installed");
  S = &TheSema;
  auto Mine = llvm::makeIntrusiveRefCnt<Source>(*this);
  Hooks = Mine.get();
  S->addExternalSource(Mine);
  if (auto *Precompiled =
          dyn_cast_or_null<ExternalSemaSource>(S->Context.getExternalSource()))
    S->Context.setExternalSource(
        llvm::makeIntrusiveRefCnt<MultiplexExternalSemaSource>(Precompiled,
                                                               Mine));
  else
    S->Context.setExternalSource(Mine);
  S->TemplateInstCallbacks.push_back(std::make_unique<Instantiations>(*this));
}

bool FunctionBodyTracker::needsCallbacks() const {
  return LambdaAhead || !Replaying.empty() ||
         (!Stack.empty() && Stack.back().HasLambdas);
}

/// The parser may look ahead and replay a lambda's tokens, so its __device__ is
/// noticed as it is first lexed: after the captures or the parameters.
void FunctionBodyTracker::watchForLambda(const Token &Next) {
  if (Next.is(tok::kw___attribute)) {
    InAttribute = true;
  } else if (InAttribute) {
    AttributeDepth += Next.is(tok::l_paren) - Next.is(tok::r_paren);
    InAttribute = AttributeDepth > 0;
    if (MayBeInLambda && Next.is(tok::identifier) &&
        Next.getIdentifierInfo()->isStr("device")) {
      LambdaAhead = true;
      Hooks->arm();
    }
  } else {
    MayBeInLambda = Next.isOneOf(tok::r_square, tok::r_paren, tok::kw_mutable);
    if (Next.is(tok::semi) && S->CurContext->isFileContext() && Stack.empty())
      LambdaAhead = false;
  }
}

void FunctionBodyTracker::sawToken(const Token &Next) {
  if (S->CurContext != LastContext ||
      (LastContext && isLambdaCallOperator(LastContext)))
    poll();
  watchForLambda(Next);
}

static bool hasDeviceLambda(const Stmt *Body) {
  for (SmallVector<const Stmt *> Pending = {Body}; !Pending.empty();) {
    const Stmt *Next = Pending.pop_back_val();
    if (const auto *Lambda = dyn_cast_or_null<LambdaExpr>(Next);
        Lambda && isDeviceOnly(*Lambda->getCallOperator()))
      return true;
    if (Next)
      llvm::append_range(Pending, Next->children());
  }
  return false;
}

void FunctionBodyTracker::push(Cause Why, FunctionDecl *F) {
  llvm::SaveAndRestore Guard(Busy, true);
  if (!Stack.empty())
    Stack.back().Body.pause();
  const FunctionDecl *Pattern = F && Why == Cause::Instantiation
                                    ? F->getTemplateInstantiationPattern()
                                    : nullptr;
  if (Pattern && Pattern->isFromASTFile() && Searched.insert(Pattern).second &&
      hasDeviceLambda(Pattern->getBody()))
    WithLambdas.insert(Pattern);
  bool HasLambdas =
      Why == Cause::Lambda ? needsCallbacks() : WithLambdas.contains(Pattern);
  HostDeviceScope Body = F ? HostDeviceScope(*S, *F) : HostDeviceScope();
  // The lines above may have loaded a declaration from a precompiled header.
  // That calls suspend() and resume(), which reactivates the outer scope.
  if (!Stack.empty())
    Stack.back().Body.pause();
  Stack.push_back({Why, F, std::move(Body), HasLambdas});
  Stack.back().Body.resume();
  if (HasLambdas)
    Hooks->arm();
}

void FunctionBodyTracker::pop() {
  llvm::SaveAndRestore Guard(Busy, true);
  Entry Done = Stack.pop_back_val();
  Done.Body.pause();
  if (Done.Function && Done.Function->doesThisDeclarationHaveABody())
    Done.Body.finish();
  if (!Stack.empty())
    Stack.back().Body.resume();
  if (needsCallbacks())
    Hooks->arm();
}

/// Pops up to and including the innermost entry for \p Why. After an error,
/// there may be entries above it whose end Clang never reported.
void FunctionBodyTracker::popThrough(Cause Why) {
  for (bool Found = false; !Found && !Stack.empty(); pop())
    Found = Stack.back().Why == Why;
}

void FunctionBodyTracker::suspend() { push(Cause::Suspension, nullptr); }
void FunctionBodyTracker::resume() { popThrough(Cause::Suspension); }

bool FunctionBodyTracker::isEntered(const FunctionDecl &F) const {
  return llvm::any_of(Stack, [&](const Entry &E) { return E.Function == &F; });
}

/// Enters the lambda that Sema is in, once it has its CUDA attributes. Every
/// lambda gets __device__, at least implicitly, unless it is marked __host__
/// only.
void FunctionBodyTracker::enterLambda() {
  auto *Body = dyn_cast_or_null<CXXMethodDecl>(S->CurContext);
  if (!isLambdaCallOperator(Body) || !Body->getParent()->isBeingDefined() ||
      !isDeviceCode(*Body) || isEntered(*Body))
    return;
  push(Cause::Lambda, Body);
}

void FunctionBodyTracker::poll() {
  if (llvm::SaveAndRestore Guard(Busy, true);
      isa_and_nonnull<CXXMethodDecl>(S->CurContext))
    enterLambda();
  if (!Stack.empty() && Stack.back().Why >= Cause::Instantiation)
    return;
  LastContext = S->CurContext;
  auto *Current = dyn_cast_or_null<FunctionDecl>(S->CurContext);
  if (Current && (!Current->willHaveBody() || Current->isImplicit() ||
                  Current->isDefaulted() || isLambdaCallOperator(Current)))
    Current = nullptr;

  llvm::SaveAndRestore Guard(Busy, true);
  auto IsInside = [&](const DeclContext *Function) {
    for (const DeclContext *C = S->CurContext; C; C = C->getLexicalParent())
      if (C == Function)
        return true;
    return false;
  };
  // Sema also leaves a body for a moment, to declare an implicit member.
  while (!Stack.empty() && Stack.back().Why == Cause::Parsed &&
         !IsInside(Stack.back().Function) &&
         (Current || !Stack.back().Function->willHaveBody()))
    pop();
  if (Current && !isEntered(*Current))
    push(Cause::Parsed, Current);
}

void FunctionBodyTracker::finishedFunction(const FunctionDecl &F) {
  if (Stack.empty() || Stack.back().Function != &F)
    return;
  if (Stack.back().Why == Cause::Parsed)
    return pop();
  // An instantiation goes to code generation before its end is announced.
  pop();
  push(Cause::Instantiation, nullptr);
}

/// Returns whether \p Class has a device-only function whose body the parser
/// has saved for later.
static bool awaitsDeviceBody(const DeclContext &Class) {
  return llvm::any_of(Class.noload_decls(), [](const Decl *D) {
    if (const auto *Friend = dyn_cast<FriendDecl>(D))
      D = Friend->getFriendDecl();
    if (const auto *Template = dyn_cast_or_null<TemplateDecl>(D))
      D = Template->getTemplatedDecl();
    if (const auto *F = dyn_cast_or_null<FunctionDecl>(D))
      return F->willHaveBody() && isDeviceOnly(*F);
    return isa_and_nonnull<CXXRecordDecl>(D) &&
           awaitsDeviceBody(*cast<CXXRecordDecl>(D));
  });
}

void FunctionBodyTracker::CompletedTagDefinition(const TagDecl *Tag) {
  const auto *Class = dyn_cast<CXXRecordDecl>(Tag);
  if (!S || !Class)
    return;
  if (Class->isLambda()) {
    auto IsItsBody = [&](const Entry &E) {
      return E.Why == Cause::Lambda && E.Function->getParent() == Class;
    };
    while (llvm::any_of(Stack, IsItsBody))
      pop();
    const CXXMethodDecl *Body =
        Class->isInvalidDecl() ? nullptr : Class->getLambdaCallOperator();
    if (Body && isDeviceOnly(*Body))
      for (const DeclContext *Around = Class; Around;
           Around = Around->getParent())
        if (const auto *F = dyn_cast<FunctionDecl>(Around);
            F && F->isTemplated())
          WithLambdas.insert(F);
  } else if (!S->inTemplateInstantiation() && !Class->isImplicit() &&
             !Class->getLexicalParent()->isRecord() &&
             (!Stack.empty() || awaitsDeviceBody(*Class))) {
    Replaying.push_back(Class);
    Hooks->arm();
  }
}

void FunctionBodyTracker::finishedClass(const TagDecl &Class) {
  if (!llvm::is_contained(Replaying, &Class))
    return;
  llvm::erase(Replaying, &Class);
  poll();
}
