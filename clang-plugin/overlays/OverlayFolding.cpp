//===- OverlayFolding.cpp - Constant folding with overlays ----------------===//
//
// Clang's constant evaluator has no hook, so it is steered through the AST, at
// the end of the file, when every constant that the language requires has been
// computed from the originals and stored.
//
//  1. Calls of a function with a "taint" or "executable" overlay are pointed at
//     the overlay. The "taint" ones lose their constexpr; all else gains it.
//  2. Each call that leads to an overlay is evaluated.
//  3. The "equivalent" overlays are put in too, and the same calls evaluated
//     again, to catch an overlay that disagrees.
//  4. Each call that had a value in step 2 is replaced by it.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/overlays/OverlayFolding.h"

#include "clang-plugin/support/ASTBuilder.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/EvaluatedStmts.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;

static bool isSame(const APValue &A, const APValue &B) {
  llvm::FoldingSetNodeID Left, Right;
  A.Profile(Left);
  B.Profile(Right);
  return Left == Right;
}

static bool undoFold(VarDecl &Variable) {
  EvaluatedStmt *Cached = Variable.getEvaluatedStmt();
  if (!Cached || !Cached->WasEvaluated || Cached->Evaluated.isAbsent() ||
      Variable.isConstexpr() || Variable.hasAttr<ConstInitAttr>() ||
      Variable.getLexicalDeclContext()->isRecord() || Variable.isTemplated() ||
      Variable.hasAttr<CUDADeviceAttr>() ||
      Variable.hasAttr<CUDAConstantAttr>())
    return false;
  APValue Again;
  SmallVector<PartialDiagnosticAt> Notes;
  if (Variable.getInit()->EvaluateAsInitializer(
          Again, Variable.getASTContext(), &Variable, Notes,
          Cached->HasConstantInitialization) &&
      isSame(Again, Cached->Evaluated))
    return false;
  Cached->WasEvaluated = Cached->HasConstantInitialization = false;
  Cached->CheckedForICEInit = Cached->HasICEInit = false;
  Cached->Evaluated = APValue();
  return true;
}

static void undoFoldsIn(FunctionDecl &F, llvm::DenseSet<const Decl *> &Undone) {
  forEachEvaluatedStmt(F, [&](Stmt *&S) {
    if (auto *Declarations = dyn_cast<DeclStmt>(S)) {
      for (Decl *D : Declarations->decls())
        if (auto *Local = dyn_cast<VarDecl>(D); Local && undoFold(*Local))
          Undone.insert(Local);
    } else if (auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      undoFoldsIn(*Lambda->getCallOperator(), Undone);
    } else if (auto *Name = dyn_cast<DeclRefExpr>(S);
               Name && Name->isNonOdrUse() &&
               Undone.contains(Name->getDecl()) &&
               Name->getDecl()->getDeclContext() != &F &&
               !cast<VarDecl>(Name->getDecl())->hasGlobalStorage()) {
      error(F.getASTContext().getDiagnostics(), Name->getLocation(),
            "this lambda does not capture " + quoted(*Name->getDecl()) +
                ", which Clang took for a constant, but an overlay gives it "
                "another value; declare it constexpr, or not const");
    }
    return true;
  });
}

bool ferry::undoFolds(Decl &D) {
  if (auto *Variable = dyn_cast<VarDecl>(&D))
    return undoFold(*Variable);
  llvm::DenseSet<const Decl *> Undone;
  if (auto *F = dyn_cast<FunctionDecl>(&D); F && !F->isTemplated())
    undoFoldsIn(*F, Undone);
  return !Undone.empty();
}

namespace {

class OverlayFolder {
public:
  OverlayFolder(Sema &S, OverlayTable &Overlays, DeviceCallGraph &Graph,
                const llvm::DenseSet<const Decl *> &Generated, bool Remarks)
      : S(S), Overlays(Overlays), Graph(Graph), Generated(Generated),
        Remarks(Remarks) {}

  SmallVector<FunctionDecl *> run();

private:
  /// The overlays that a function leads to: one of each mode at the most.
  using ReachedOverlays =
      std::array<std::optional<OverlayUse>, OverlayNote::Last + 1>;
  struct Candidate {
    CallExpr *Call;
    FunctionDecl *Callee;
    ReachedOverlays Reached;
    std::optional<APValue> Value;
  };

  void findReachedOverlays();
  void findCandidates(FunctionDecl &F);
  FunctionDecl *replacementFor(const OverlayUse &Use);
  void redirect(bool Equivalent);
  void setConstexpr(FunctionDecl &F, bool On);
  std::optional<APValue> evaluate(const CallExpr &Call, std::string *Why);
  bool hasConstantArguments(const CallExpr &Call) const;
  void checkExecutable(const OverlayUse &Use);
  void explainFailure(const Candidate &C, const std::string &Why);
  void compareEquivalent(const Candidate &C);

  Sema &S;
  OverlayTable &Overlays;
  DeviceCallGraph &Graph;
  const llvm::DenseSet<const Decl *> &Generated;
  bool Remarks;
  llvm::DenseMap<const Decl *, ReachedOverlays> Reached;
  llvm::MapVector<const Stmt *, Candidate> Candidates;
  llvm::MapVector<const Decl *, FunctionDecl *> Forwarders;
};

} // namespace

void OverlayFolder::findReachedOverlays() {
  llvm::DenseMap<const Decl *, SmallVector<const Decl *>> Callers;
  for (auto &[F, Uses] : Graph.Functions)
    for (const FunctionUse &M : Uses)
      Callers[M.Function->getCanonicalDecl()].push_back(F->getCanonicalDecl());
  for (const OverlayUse &Use : Overlays.uses()) {
    SmallVector<const Decl *> Pending = {Use.Original->getCanonicalDecl()};
    while (!Pending.empty()) {
      const Decl *F = Pending.pop_back_val();
      if (std::optional<OverlayUse> &Known = Reached[F][Use.Mode]; !Known) {
        Known = Use;
        llvm::append_range(Pending, Callers[F]);
      }
    }
  }
}

void OverlayFolder::findCandidates(FunctionDecl &F) {
  forEachEvaluatedStmt(F, [&](Stmt *&Child) {
    if (auto *Declarations = dyn_cast<DeclStmt>(Child))
      return llvm::none_of(Declarations->decls(), [](const Decl *D) {
        return isa<VarDecl>(D) && cast<VarDecl>(D)->isConstexpr();
      });
    auto *Call = dyn_cast<CallExpr>(Child);
    FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    auto Found = Reached.find(Callee ? Callee->getCanonicalDecl() : nullptr);
    if (Found == Reached.end() || !Call->isPRValue() ||
        Call->getType()->isVoidType())
      return true;
    if (!Generated.contains(&F)) {
      Candidates.insert({Call, {Call, Callee, Found->second, {}}});
      return true;
    }
    for (const std::optional<OverlayUse> &Use : Found->second)
      if (Use && Use->Mode != OverlayNote::Equivalent &&
          evaluate(*Call, nullptr))
        error(
            S.Diags, Call->getExprLoc(),
            "this call may have been folded before the overlay " +
                quoted(*Use->Overlay) +
                " was seen; include the overlay's header before this function");
    return true;
  });
}

/// What a call of the original can name instead: the overlay, or for a member a
/// new member that calls it.
FunctionDecl *OverlayFolder::replacementFor(const OverlayUse &Use) {
  FunctionDecl &Original = *Use.Original;
  if (!isInstanceMethod(Original) || isInstanceMethod(*Use.Overlay))
    return Use.Overlay;
  FunctionDecl *&Forwarder = Forwarders[Original.getCanonicalDecl()];
  if (Forwarder)
    return Forwarder;
  SourceLocation At = Use.Overlay->getLocation();
  Forwarder = CXXMethodDecl::Create(
      S.Context, cast<CXXMethodDecl>(Original).getParent(), At,
      Original.getNameInfo(),
      S.Context.getFunctionTypeWithExceptionSpec(Original.getType(), {}),
      nullptr, SC_None, false, /*isInline=*/true, ConstexprSpecKind::Constexpr,
      At);
  Forwarder->setAccess(AS_public);
  completeSynthesizedFunction(
      *Forwarder, "ferry_forward_" + std::to_string(Forwarders.size()));
  Forwarder->addAttr(InternalLinkageAttr::CreateImplicit(S.Context));
  Forwarder->setBody(buildForwardingBody(S, *Forwarder, *Use.Overlay));
  return Forwarder;
}

void OverlayFolder::redirect(bool Equivalent) {
  for (auto &[F, Uses] : Graph.Functions) {
    for (FunctionUse &M : Uses) {
      // An overlay can have an overlay. Each may call its own original.
      while (std::optional<OverlayUse> Use = Overlays.find(*M.Function)) {
        const auto *Method = dyn_cast<CXXMethodDecl>(M.Function);
        if (!M.Reference || (Method && Method->isVirtual()) ||
            (Use->Mode == OverlayNote::Equivalent && !Equivalent) ||
            declaresSameEntity(F, Use->Overlay) || Use->Overlay->Encloses(F))
          break;
        M.redirect(*replacementFor(*Use));
      }
    }
  }
}

void OverlayFolder::setConstexpr(FunctionDecl &F, bool On) {
  if (!F.isConsteval())
    for (FunctionDecl *Each : F.redecls())
      Each->setConstexprKind(On ? ConstexprSpecKind::Constexpr
                                : ConstexprSpecKind::Unspecified);
}

std::optional<APValue> OverlayFolder::evaluate(const CallExpr &Call,
                                               std::string *Why) {
  SmallVector<PartialDiagnosticAt> Notes;
  Expr::EvalResult Result;
  Result.Diag = &Notes;
  if (Call.EvaluateAsRValue(Result, S.Context, /*InConstantContext=*/true) &&
      !Result.HasSideEffects && !Result.HasUndefinedBehavior)
    return Result.Val;
  if (Why && !Notes.empty()) {
    SmallString<128> Text;
    Notes.front().second.EmitToString(S.Diags, Text);
    *Why = Text.str();
  }
  return std::nullopt;
}

bool OverlayFolder::hasConstantArguments(const CallExpr &Call) const {
  const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call);
  return (!Member ||
          Member->getImplicitObjectArgument()->isEvaluatable(S.Context)) &&
         llvm::all_of(Call.arguments(), [&](const Expr *Argument) {
           return Argument->isEvaluatable(S.Context) &&
                  !Argument->getType()->isPointerType();
         });
}

void OverlayFolder::checkExecutable(const OverlayUse &Use) {
  SmallVector<PartialDiagnosticAt> Notes;
  const FunctionDecl *Body = Use.Overlay->getDefinition();
  if (Body && Expr::isPotentialConstantExpr(Body, Notes))
    return;
  error(S.Diags, Use.Overlay->getLocation(),
        "the \"executable\" overlay " + quoted(*Use.Overlay) +
            " cannot be evaluated at compile time" +
            (Body ? "" : ", as it has no body here"));
  for (const auto &[At, Note] : Notes)
    Note.Emit(S.Diags.Report(At, Note.getDiagID()));
}

void OverlayFolder::explainFailure(const Candidate &C, const std::string &Why) {
  if (!hasConstantArguments(*C.Call))
    return;
  const std::optional<OverlayUse> &Taint = C.Reached[OverlayNote::Taint];
  const std::optional<OverlayUse> &Executable =
      C.Reached[OverlayNote::Executable];
  if (Executable && declaresSameEntity(Executable->Original, C.Callee) &&
      !Taint)
    error(S.Diags, C.Call->getExprLoc(),
          "the \"executable\" overlay " + quoted(*Executable->Overlay) +
              " cannot be evaluated for this call: " + Why);
  else if (Remarks)
    diagnose(S.Diags, DiagnosticsEngine::Remark, C.Call->getExprLoc(),
             "the call of " + quoted(*C.Callee) + " is not folded: " +
                 (Taint ? "it reaches " + quoted(*Taint->Original) +
                              ", which has the \"taint\" overlay " +
                              quoted(*Taint->Overlay)
                        : Why));
}

void OverlayFolder::compareEquivalent(const Candidate &C) {
  const std::optional<OverlayUse> &Use = C.Reached[OverlayNote::Equivalent];
  std::optional<APValue> Other =
      Use ? evaluate(*C.Call, nullptr) : std::nullopt;
  if (Other && !isSame(*Other, *C.Value))
    error(
        S.Diags, C.Call->getExprLoc(),
        "the \"equivalent\" overlay " + quoted(*Use->Overlay) +
            " disagrees with " + quoted(*Use->Original) + ": this call gives " +
            Other->getAsString(S.Context, C.Call->getType()) + " with it and " +
            C.Value->getAsString(S.Context, C.Call->getType()) + " without");
}

SmallVector<FunctionDecl *> OverlayFolder::run() {
  findReachedOverlays();
  SmallVector<FunctionDecl *> Promoted;
  for (auto &[F, Uses] : Graph.Functions) {
    findCandidates(*F);
    if (!F->isConstexpr())
      Promoted.push_back(F);
  }
  auto Demote = [&](OverlayNote::Claim Mode) {
    for (const OverlayUse &Use : Overlays.uses()) {
      if (Use.Mode != Mode)
        continue;
      setConstexpr(*Use.Original, false);
      if (Mode == OverlayNote::Taint)
        setConstexpr(*Use.Overlay, false);
    }
  };

  redirect(/*Equivalent=*/false);
  for (FunctionDecl *F : Promoted)
    setConstexpr(*F, true);
  Demote(OverlayNote::Taint);
  for (auto &[F, Uses] : Graph.Functions)
    undoFolds(*F);
  for (const OverlayUse &Use : Overlays.uses())
    if (Use.Mode == OverlayNote::Executable)
      checkExecutable(Use);
  if (S.Diags.hasErrorOccurred())
    return {};

  for (auto &[Call, C] : Candidates)
    if (std::string Why; !(C.Value = evaluate(*C.Call, &Why)))
      explainFailure(C, Why);
  redirect(/*Equivalent=*/true);
  for (auto &[Call, C] : Candidates)
    if (C.Value)
      compareEquivalent(C);

  for (auto &[F, Uses] : Graph.Functions) {
    forEachEvaluatedStmt(*F, [&](Stmt *&Child) {
      auto *Found = Candidates.find(Child);
      if (Found == Candidates.end() || !Found->second.Value)
        return !isa<ConstantExpr>(Child);
      Child = ConstantExpr::Create(S.Context, Found->second.Call,
                                   *Found->second.Value);
      return false;
    });
  }
  for (FunctionDecl *F : Promoted)
    setConstexpr(*F, false);
  Demote(OverlayNote::Executable);
  return llvm::to_vector(llvm::make_second_range(Forwarders));
}

SmallVector<FunctionDecl *>
ferry::applyOverlays(Sema &S, OverlayTable &Overlays, DeviceCallGraph &Graph,
                     const llvm::DenseSet<const Decl *> &Generated,
                     bool Remarks) {
  return OverlayFolder(S, Overlays, Graph, Generated, Remarks).run();
}
