//===- HostVariables.cpp - One variable, seen from both sides -------------===//
//
// A variable's key is its mangled name. A template's specialization that is
// used only under __CUDA_ARCH__ does not exist on the host side, so it also has
// a recipe: its template arguments, each type by its mangled name and each
// integer in decimal.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/annotate/HostVariables.h"

#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/Markers.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/Mangle.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace clang;
using namespace ferry;

/// A fresh mangler each time, because one numbers the unnamed types in the
/// order in which it meets them.
static std::string
mangle(ASTContext &Context,
       llvm::function_ref<void(MangleContext &, raw_ostream &)> Write) {
  std::unique_ptr<MangleContext> Mangler(
      ItaniumMangleContext::create(Context, Context.getDiagnostics()));
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Write(*Mangler, Out);
  return Name;
}

static std::string keyOf(const VarDecl &Variable) {
  return mangle(Variable.getASTContext(), [&](auto &Mangler, auto &Out) {
    if (Mangler.shouldMangleCXXName(&Variable))
      Mangler.mangleCXXName(&Variable, Out);
    else
      Out << Variable.getName();
  });
}

static std::string keyOf(ASTContext &Context, QualType T) {
  return mangle(Context, [&](auto &Mangler, auto &Out) {
    Mangler.mangleCanonicalTypeName(T, Out);
  });
}

static std::string recipeOf(const VarDecl &Variable) {
  ArrayRef<TemplateArgument> Arguments;
  if (const auto *Own = dyn_cast<VarTemplateSpecializationDecl>(&Variable))
    Arguments = Own->getTemplateArgs().asArray();
  else if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(
               Variable.getDeclContext()))
    Arguments = Class->getTemplateArgs().asArray();
  SmallVector<std::string> Words;
  for (const TemplateArgument &Argument : Arguments) {
    for (const TemplateArgument &Each :
         Argument.getKind() == TemplateArgument::Pack ? Argument.pack_elements()
                                                      : ArrayRef(Argument)) {
      if (Each.getKind() == TemplateArgument::Type)
        Words.push_back(keyOf(Variable.getASTContext(), Each.getAsType()));
      else if (Each.getKind() == TemplateArgument::Integral)
        Words.push_back(
            keyOf(Variable.getASTContext(), Each.getIntegralType()) + "=" +
            toString(Each.getAsIntegral(), 10));
      else
        return "";
    }
  }
  return llvm::join(Words, " ");
}

format::Variable ferry::describeVariable(const VarDecl &Any,
                                         TypeDescriber &Types) {
  const VarDecl &Variable =
      *(Any.getDefinition() ? Any.getDefinition() : Any.getMostRecentDecl());
  format::Variable Info;
  Info.Key = keyOf(Variable);
  Info.Identifier = Variable.getName();
  Info.Name = nameOf(Variable);
  Info.Recipe = recipeOf(Variable);
  Info.Type = Types.describeVariable(Variable.getType());
  Info.Place = locationOf(Variable);
  Info.Constant = isImmutable(Variable);
  Info.Manual = isManual(Variable);
  Info.WriteBack = isWriteBack(Variable);
  return Info;
}

namespace {

class VariableFinder {
public:
  VariableFinder(Sema &S, ArrayRef<format::Variable> Wanted) : S(S) {
    for (const format::Variable &Each : Wanted)
      Identifiers.insert(Each.Identifier);
    search(*S.Context.getTranslationUnitDecl());
  }

  VarDecl *find(const format::Variable &Wanted) {
    // Loading all of a precompiled header takes longer than most files do.
    if (!Found.contains(Wanted.Key) && !std::exchange(Loading, true))
      search(*S.Context.getTranslationUnitDecl());
    if (!Found.contains(Wanted.Key) && !Wanted.Recipe.empty())
      instantiate(Wanted);
    return Found.lookup(Wanted.Key);
  }

private:
  void search(Decl &D);
  QualType findType(StringRef Key);
  void instantiate(const format::Variable &Wanted);

  Sema &S;
  bool Loading = false;
  llvm::StringSet<> Identifiers;
  llvm::StringMap<VarDecl *> Found;
  /// The templates that have a variable with one of the identifiers.
  llvm::SetVector<TemplateDecl *> Templates;
};

} // namespace

void VariableFinder::search(Decl &D) {
  auto SearchSpecializations = [&](auto *Template) {
    if (Template && Template->isCanonicalDecl())
      for (auto *Specialization : Template->specializations())
        for (Decl *Each : Specialization->redecls())
          search(*Each);
  };
  if (auto *Variable = dyn_cast<VarDecl>(&D)) {
    if (Variable->hasGlobalStorage() && !Variable->isTemplated() &&
        !Variable->isInvalidDecl() && Identifiers.contains(Variable->getName()))
      Found.try_emplace(keyOf(*Variable), Variable);
  } else if (auto *Template = dyn_cast<VarTemplateDecl>(&D)) {
    if (Identifiers.contains(Template->getName()) &&
        !Template->getDeclContext()->isDependentContext())
      Templates.insert(Template);
    SearchSpecializations(Template);
  } else if (auto *Template = dyn_cast<ClassTemplateDecl>(&D)) {
    for (Decl *Member : Template->getTemplatedDecl()->decls())
      if (isa<VarDecl>(Member) &&
          Identifiers.contains(cast<VarDecl>(Member)->getName()) &&
          !Template->getDeclContext()->isDependentContext())
        Templates.insert(Template);
    SearchSpecializations(Template);
  } else if (auto *Friend = dyn_cast<FriendDecl>(&D)) {
    if (isa_and_nonnull<FunctionDecl>(Friend->getFriendDecl()))
      search(*Friend->getFriendDecl());
  } else if (auto *Context = dyn_cast<DeclContext>(&D)) {
    if (!Context->isDependentContext())
      for (Decl *Inner : Loading ? Context->decls() : Context->noload_decls())
        search(*Inner);
  } else {
    SearchSpecializations(dyn_cast<FunctionTemplateDecl>(&D));
  }
}

QualType VariableFinder::findType(StringRef Key) {
  // Mangling can add types, so the list must not be held on to.
  for (size_t I = 0; I < S.Context.getTypes().size(); ++I) {
    QualType T(S.Context.getTypes()[I], 0);
    if (!T.isCanonical() || T->isDependentType() || T->isPlaceholderType() ||
        T->isSizelessType() || T->containsErrors() ||
        !(T->isArithmeticType() || T->isRecordType() || T->isEnumeralType() ||
          T->isPointerType()))
      continue;
    const TagDecl *Tag = T->getAsTagDecl();
    if ((!Tag || Key.contains(Tag->getName())) &&
        (!T->isPointerType() || Key.starts_with("_ZTSP")) &&
        keyOf(S.Context, T) == Key)
      return T;
  }
  return {};
}

void VariableFinder::instantiate(const format::Variable &Wanted) {
  SmallVector<TemplateArgument> Arguments;
  for (StringRef Word : llvm::split(Wanted.Recipe, ' ')) {
    auto [Key, Number] = Word.split('=');
    QualType T = findType(Key);
    if (T.isNull())
      return;
    Arguments.push_back(
        Number.empty()
            ? TemplateArgument(T)
            : TemplateArgument(
                  S.Context,
                  S.Context.MakeIntValue(llvm::APSInt(Number).getExtValue(), T),
                  T));
  }
  for (TemplateDecl *Template :
       SmallVector<TemplateDecl *>(Templates.getArrayRef())) {
    if (!StringRef(Wanted.Key).contains(Template->getName()))
      continue;
    SourceLocation At = Template->getLocation();
    TemplateArgumentListInfo Written;
    for (const TemplateArgument &Each : Arguments)
      Written.addArgument(S.getTrivialTemplateArgumentLoc(Each, {}, At));
    // Another template of the same name may reject these arguments.
    Sema::SFINAETrap Quietly(S);
    if (auto *Variable = dyn_cast<VarTemplateDecl>(Template)) {
      DeclResult Made = S.CheckVarTemplateId(Variable, At, At, Written, false);
      auto *Fresh = dyn_cast_or_null<VarDecl>(Made.get());
      if (Fresh && Fresh->getTemplateSpecializationKind() == TSK_Undeclared)
        Fresh->setTemplateSpecializationKind(TSK_ImplicitInstantiation, At);
      if (Fresh)
        search(*Fresh);
    } else {
      QualType Class = S.CheckTemplateIdType(ElaboratedTypeKeyword::None,
                                             TemplateName(Template), At,
                                             Written, nullptr, false);
      if (!Class.isNull() && S.isCompleteType(At, Class))
        search(*Class->getAsCXXRecordDecl());
    }
  }
}

SmallVector<VarDecl *> ferry::findVariables(Sema &S,
                                            ArrayRef<format::Variable> Wanted) {
  if (Wanted.empty())
    return {};
  VariableFinder Finder(S, Wanted);
  llvm::SetVector<VarDecl *> Variables;
  for (const format::Variable &Each : Wanted) {
    VarDecl *Variable = Finder.find(Each);
    if (!Variable)
      continue;
    if (isa<VarTemplateSpecializationDecl>(Variable) ||
        Variable->getMemberSpecializationInfo())
      S.MarkVariableReferenced(Variable->getLocation(), Variable);
    Variables.insert(Variable);
  }
  S.PerformPendingInstantiations();
  SmallVector<VarDecl *> Latest;
  for (VarDecl *Variable : Variables)
    Latest.push_back(Variable->getMostRecentDecl());
  return Latest;
}
