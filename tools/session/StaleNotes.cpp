//===- StaleNotes.cpp - The code that a redefinition misses ---------------===//

#include "tools/session/StaleNotes.h"

#include "clang-plugin/inference/DeviceCallGraph.h"
#include "clang-plugin/support/Diagnostics.h"
#include "tools/session/Statements.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

using NameSet = llvm::SetVector<std::string, std::vector<std::string>,
                                std::set<std::string>>;

/// The functions that \p D stands for: itself, its instances, or its members.
static void addFunctions(Decl &D, SmallVectorImpl<FunctionDecl *> &Found) {
  if (auto *F = dyn_cast<FunctionDecl>(&D);
      F && F->doesThisDeclarationHaveABody())
    Found.push_back(F);
  else if (auto *Template = dyn_cast<FunctionTemplateDecl>(&D))
    llvm::append_range(Found, Template->specializations());
  else if (auto *Class = dyn_cast<CXXRecordDecl>(&D);
           Class && !Class->isLambda())
    for (CXXMethodDecl *Method : Class->methods())
      if (!Method->isImplicit())
        addFunctions(*Method, Found);
}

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
  auto Follow = [&](FunctionDecl &Root, const NamedDecl &User) {
    auto Uses = [&](const Decl *D) {
      for (; D; D = dyn_cast_or_null<TagDecl>(D->getDeclContext()))
        for (const NamedDecl *Old : Replaced)
          if (D->getLocation() == Old->getLocation())
            Users[Old].insert(quoted(User));
    };
    DeviceCallGraph Graph;
    Graph.add(Root);
    Graph.run();
    llvm::for_each(Graph.Variables, Uses);
    for (FunctionDecl *F : llvm::make_first_range(Graph.Functions)) {
      Uses(F);
      for (const Decl *Local : F->decls())
        if (const auto *Variable = dyn_cast<VarDecl>(Local))
          Uses(Variable->getType()
                   .getNonReferenceType()
                   ->getPointeeOrArrayElementType()
                   ->getAsTagDecl());
    }
  };
  for (NamedDecl *D : Names.visible()) {
    if (isKernel(*D) != Kernels || isStatement(*D))
      continue;
    SmallVector<FunctionDecl *> Roots;
    const auto *Variable = dyn_cast<VarDecl>(D);
    const CXXRecordDecl *Class =
        Variable ? Variable->getType()->getAsCXXRecordDecl() : nullptr;
    if (!Class || !Class->isLambda())
      addFunctions(*D, Roots);
    else if (Class->isGenericLambda())
      addFunctions(*Class->getDependentLambdaCallOperator(), Roots);
    else
      addFunctions(*Class->getLambdaCallOperator(), Roots);
    for (FunctionDecl *Root : Roots)
      Follow(*Root, Variable ? *D : *Root);
  }
  std::string Notes;
  for (const auto &[Old, Each] : Users)
    Notes += "note: the old " + quoted(*Old) + " is still used by the " +
             (Kernels ? "kernel" : "function") +
             (Each.size() > 1 ? "s " : " ") + llvm::join(Each, ", ") + "\n";
  return Notes;
}

std::string repl::noteStaleKernels(const DeclHistory &Names) {
  return noteUsers(Names, /*Kernels=*/true);
}

std::string repl::noteStaleFunctions(const DeclHistory &Names) {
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
  // Only cells are files with their contents given.
  if (const FileEntry *File =
          Sources.getFileEntryForID(Sources.getFileID(Place));
      File && Sources.isFileOverridden(File))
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
