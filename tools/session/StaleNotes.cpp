//===- StaleNotes.cpp - The code that a redefinition misses ---------------===//

#include "tools/session/StaleNotes.h"

#include "clang-plugin/inference/DeviceCallGraph.h"
#include "clang-plugin/support/Diagnostics.h"
#include "tools/session/Statements.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

using NameSet = llvm::SetVector<std::string, std::vector<std::string>,
                                std::set<std::string>>;

namespace {
/// What the text of a declaration names, and the functions in it.
class Mentions : public DynamicRecursiveASTVisitor {
public:
  explicit Mentions(Decl &D) {
    ShouldVisitTemplateInstantiations = true;
    auto *Variable = dyn_cast<VarDecl>(&D);
    if (!Variable) {
      TraverseDecl(&D);
      return;
    }
    if (const TypeSourceInfo *Written = Variable->getTypeSourceInfo())
      TraverseTypeLoc(Written->getTypeLoc());
    if (Variable->getType()->isReferenceType())
      TraverseStmt(Variable->getInit());
    else
      addCodeIn(Variable->getInit());
  }

  llvm::SetVector<const Decl *> Named;
  llvm::SetVector<FunctionDecl *> Functions;

private:
  /// An initializer has run, but the variable may hold code or an address.
  void addCodeIn(Stmt *Initializer) {
    for (SmallVector<Stmt *> Work = {Initializer}; !Work.empty();) {
      Stmt *S = Work.pop_back_val();
      auto *Name = dyn_cast_or_null<DeclRefExpr>(S);
      auto *Unary = dyn_cast_or_null<UnaryOperator>(S);
      if (isa_and_present<LambdaExpr>(S) ||
          (Unary && Unary->getOpcode() == UO_AddrOf) ||
          (Name && isa<FunctionDecl>(Name->getDecl())))
        TraverseStmt(S);
      else if (auto *Call = dyn_cast_or_null<CallExpr>(S))
        Work.append(Call->getArgs(), Call->getArgs() + Call->getNumArgs());
      else if (S)
        llvm::append_range(Work, S->children());
    }
  }

  bool VisitFunctionDecl(FunctionDecl *F) override {
    if (F->doesThisDeclarationHaveABody() && !F->isTemplated())
      Functions.insert(F);
    return true;
  }
  bool VisitLambdaExpr(LambdaExpr *E) override {
    return VisitFunctionDecl(E->getCallOperator());
  }
  bool VisitDeclRefExpr(DeclRefExpr *E) override { return add(E->getDecl()); }
  bool VisitOverloadExpr(OverloadExpr *E) override {
    return llvm::all_of(E->decls(), [&](const Decl *D) { return add(D); });
  }
  bool VisitTypedefTypeLoc(TypedefTypeLoc T) override {
    return add(T.getDecl());
  }
  bool VisitTagTypeLoc(TagTypeLoc T) override { return add(T.getDecl()); }
  bool
  VisitTemplateSpecializationTypeLoc(TemplateSpecializationTypeLoc T) override {
    return add(T.getTypePtr()->getTemplateName().getAsTemplateDecl());
  }
  bool add(const Decl *D) {
    Named.insert(D);
    return true;
  }
};
} // namespace

/// A statement has run, and does not run again.
static bool isStatement(const NamedDecl &D) {
  return D.getIdentifier() && D.getName().starts_with(WrapperPrefix);
}

static bool isKernel(const Decl &D) {
  return D.getAsFunction() && D.getAsFunction()->hasAttr<CUDAGlobalAttr>();
}

static std::string noteUsers(const DeclHistory &Names, bool Kernels) {
  ArrayRef<NamedDecl *> Replaced = Names.replaced();
  if (Replaced.empty())
    return "";
  llvm::MapVector<const NamedDecl *, NameSet> Users;
  for (NamedDecl *User : Names.visible()) {
    if (isKernel(*User) != Kernels || isStatement(*User) ||
        isa<NamespaceDecl, EnumDecl>(User))
      continue;
    auto Uses = [&](const Decl *D) {
      for (; D; D = dyn_cast_or_null<TagDecl>(D->getDeclContext()))
        for (const NamedDecl *Old : Replaced)
          if (D->getLocation() == Old->getLocation())
            Users[cast<NamedDecl>(Old->getCanonicalDecl())].insert(
                quoted(*User));
    };
    Mentions Own(*User);
    llvm::for_each(Own.Named, Uses);
    DeviceCallGraph Graph;
    for (FunctionDecl *F : Own.Functions)
      Graph.add(*F);
    Graph.run();
    llvm::for_each(Graph.Variables, Uses);
    for (FunctionDecl *F : llvm::make_first_range(Graph.Functions)) {
      Uses(F);
      if (isInCell(F->getASTContext().getSourceManager(), F->getLocation()))
        llvm::for_each(Mentions(*F).Named, Uses);
      // An instance has its template's text, in which its types have no names.
      for (const Decl *Local : F->decls())
        if (const auto *Variable = dyn_cast<VarDecl>(Local))
          Uses(Variable->getType()
                   .getNonReferenceType()
                   ->getPointeeOrArrayElementType()
                   ->getAsTagDecl());
    }
  }
  std::string Notes;
  for (const auto &[Old, Each] : Users)
    Notes += "note: the old " + quoted(*Old) + " is still used by " +
             (!Kernels          ? ""
              : Each.size() > 1 ? "the kernels "
                                : "the kernel ") +
             llvm::join(Each, ", ") + "\n";
  return Notes;
}

std::string repl::noteStaleKernels(const DeclHistory &Names) {
  return noteUsers(Names, /*Kernels=*/true);
}

std::string repl::noteStaleDeclarations(const DeclHistory &Names) {
  return noteUsers(Names, /*Kernels=*/false);
}

MacroUses &MacroUses::watch(Preprocessor &PP) {
  auto Made = std::make_unique<MacroUses>(PP);
  MacroUses &Watcher = *Made;
  PP.addPPCallbacks(std::move(Made));
  return Watcher;
}

void MacroUses::note(const Token &Name, const MacroDefinition &Macro) {
  const SourceManager &Sources = PP.getSourceManager();
  SourceLocation Place = Sources.getExpansionLoc(Name.getLocation());
  if (isInCell(Sources, Place))
    Uses[Name.getIdentifierInfo()].push_back({Place, Macro.getMacroInfo()});
}

std::string MacroUses::noteStale(const DeclHistory &Names) const {
  const SourceManager &Sources = PP.getSourceManager();
  std::string Notes;
  for (const IdentifierInfo *Macro : Names.changedMacros()) {
    auto Known = Uses.find(Macro);
    if (Known == Uses.end())
      continue;
    const MacroInfo *Now = PP.getMacroInfo(Macro);
    NameSet Users;
    for (const NamedDecl *D : Names.visible()) {
      CharSourceRange Text = Sources.getExpansionRange(D->getSourceRange());
      if (!isa<NamespaceDecl, EnumDecl>(D) && !isStatement(*D) &&
          llvm::any_of(Known->second, [&](const Use &Each) {
            return Text.getBegin() <= Each.Place &&
                   Each.Place <= Text.getEnd() && Each.Value != Now &&
                   !(Each.Value && Now &&
                     Now->isIdenticalTo(*Each.Value, PP,
                                        /*Syntactically=*/true));
          }))
        Users.insert(quoted(*D));
    }
    if (!Users.empty())
      Notes += "note: the old value of the macro '" + Macro->getName().str() +
               "' is still used by " + llvm::join(Users, ", ") + "\n";
  }
  return Notes;
}
