//===- HostVariables.cpp - One variable, seen from both sides -------------===//
//
// A variable's key is its mangled name. A template's specialization that is
// used only under __CUDA_ARCH__ does not exist on the host side, so it also has
// a recipe: its template arguments, each type by its mangled name and each
// integer in decimal.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/annotate/HostVariables.h"

#include "clang-plugin/annotate/Keys.h"
#include "clang-plugin/annotate/SpecializeCheck.h"
#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/DeclWalk.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/Markers.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace clang;
using namespace ferry;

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
  Info.Specialize = checkSpecialized(Variable);
  return Info;
}

format::Variable ferry::describeTemporary(const Temporary &Object,
                                          TypeDescriber &Types) {
  const VarDecl &Variable = variableOf(Object);
  format::Variable Info = describeVariable(Variable, Types);
  Info.Key = keyOf(Object);
  Info.Type = Types.describeVariable(typeOf(Object));
  Info.Constant = isImmutable(Variable.getASTContext(), typeOf(Object));
  return Info;
}

namespace {

class VariableFinder {
public:
  VariableFinder(Sema &S, ArrayRef<format::Variable> Wanted) : S(S) {
    for (const format::Variable &Each : Wanted) {
      Identifiers.insert(Each.Identifier);
      WantsTemporaries |= StringRef(Each.Key).starts_with("_ZGR");
    }
    search(*S.Context.getTranslationUnitDecl());
  }

  /// A variable, or one of the temporaries that it keeps alive.
  struct Result {
    VarDecl *Variable = nullptr;
    const Temporary *Object = nullptr;
  };

  Result find(const format::Variable &Wanted) {
    // Loading all of a precompiled header takes longer than most files do.
    if (!Found.contains(Wanted.Key) && !std::exchange(Loading, true))
      search(*S.Context.getTranslationUnitDecl());
    if (!Found.contains(Wanted.Key) && !Wanted.Recipe.empty())
      instantiate(Wanted);
    while (!Found.contains(Wanted.Key) && !Uninstantiated.empty()) {
      VarDecl *Variable = Uninstantiated.pop_back_val();
      S.InstantiateVariableDefinition(Variable->getLocation(), Variable);
      if (Variable->getAnyInitializer())
        consider(*Variable);
    }
    return Found.lookup(Wanted.Key);
  }

private:
  void search(Decl &D) {
    forEachDecl(D, Loading, [&](Decl &Each) { consider(Each); });
  }
  void consider(Decl &D);
  QualType findType(StringRef Key);
  void instantiate(const format::Variable &Wanted);

  Sema &S;
  bool Loading = false, WantsTemporaries = false;
  llvm::StringSet<> Identifiers;
  llvm::StringMap<Result> Found;
  /// The templates that have a variable with one of the identifiers.
  llvm::SetVector<TemplateDecl *> Templates;
  /// The variables whose temporaries cannot be seen yet.
  llvm::SetVector<VarDecl *> Uninstantiated;
};

} // namespace

void VariableFinder::consider(Decl &D) {
  if (auto *Variable = dyn_cast<VarDecl>(&D)) {
    if (!Variable->hasGlobalStorage() || Variable->isTemplated() ||
        Variable->isInvalidDecl() || !Identifiers.contains(Variable->getName()))
      return;
    Found.try_emplace(keyOf(*Variable), Result{Variable});
    if (!WantsTemporaries)
      return;
    // A specialization has no initializer until it is instantiated.
    if (isTemplateInstantiation(Variable->getTemplateSpecializationKind()) &&
        !Variable->getAnyInitializer())
      Uninstantiated.insert(Variable);
    for (const Temporary *Object : temporariesOf(*Variable))
      Found.try_emplace(keyOf(*Object), Result{Variable, Object});
  } else if (auto *Template = dyn_cast<VarTemplateDecl>(&D)) {
    if (Identifiers.contains(Template->getName()) &&
        !Template->getDeclContext()->isDependentContext())
      Templates.insert(Template);
  } else if (auto *Template = dyn_cast<ClassTemplateDecl>(&D)) {
    for (Decl *Member : Template->getTemplatedDecl()->decls())
      if (isa<VarDecl>(Member) &&
          Identifiers.contains(cast<VarDecl>(Member)->getName()) &&
          !Template->getDeclContext()->isDependentContext())
        Templates.insert(Template);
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

SmallVector<VarDecl *>
ferry::findVariables(Sema &S, ArrayRef<format::Variable> Wanted,
                     llvm::SetVector<const Temporary *> &Temporaries) {
  if (Wanted.empty())
    return {};
  VariableFinder Finder(S, Wanted);
  llvm::SetVector<VarDecl *> Variables;
  for (const format::Variable &Each : Wanted) {
    auto [Variable, Object] = Finder.find(Each);
    if (!Variable)
      continue;
    if (Object)
      Temporaries.insert(Object);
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
