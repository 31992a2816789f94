//===- Keys.cpp - Names that both compilations agree on -------------------===//
//
// A key is a mangled name, but that is not always enough:
//
//   void run() { { static int n; } { static int n; } }
//
// No other file can name these two, so Clang numbers them in the order in which
// it happens to mangle them, and that differs between the compilations. The
// same goes for local and unnamed classes. Each key is therefore made by a
// fresh mangler, and ends with the source position of each such declaration
// that is a part of the name, as in `_ZZ3runvE1n@1.0` and `_ZZ3runvE1n@1.1`.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/annotate/Keys.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/Mangle.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

static unsigned lineOf(const Decl &D) {
  return D.getASTContext().getSourceManager().getPresumedLineNumber(
      D.getLocation());
}

/// The static locals or the classes that have the name and the function of
/// \p D, in their order. It is empty if \p D is not in a function.
static SmallVector<const Decl *> namesakesOf(const NamedDecl &D) {
  SmallVector<const Decl *> Found;
  if (D.getDeclContext()->isFunctionOrMethod())
    for (const Decl *Other : D.getDeclContext()->decls())
      if (Other->getKind() == D.getKind() &&
          cast<NamedDecl>(Other)->getDeclName() == D.getDeclName() &&
          (!isa<VarDecl>(Other) || cast<VarDecl>(Other)->isStaticLocal()))
        Found.push_back(Other);
  return Found;
}

/// This must not depend on linkage, since an ordinary function is inline only
/// in the device compilation.
static bool needsPosition(const NamedDecl &D, bool OfClosures) {
  if (const auto *Variable = dyn_cast<VarDecl>(&D))
    return Variable->isStaticLocal();
  if (const auto *Class = dyn_cast<CXXRecordDecl>(&D);
      Class && Class->isLambda())
    return OfClosures;
  const auto *Tag = dyn_cast<TagDecl>(&D);
  return Tag && (D.getDeclContext()->isFunctionOrMethod() ||
                 !Tag->hasNameForLinkage());
}

namespace {

class PositionWriter : public DynamicRecursiveASTVisitor {
public:
  /// CUDA numbers the closures of a function, but a test of __CUDA_ARCH__ can
  /// give one closure the number that another has in the other compilation.
  PositionWriter(raw_ostream &Out, bool OfClosures)
      : Out(Out), OfClosures(OfClosures) {}

  /// Goes through \p Innermost, its scopes and their template arguments.
  void write(const Decl &Innermost) {
    for (const Decl *D = &Innermost;
         !isa<TranslationUnitDecl>(D) && Seen.insert(D).second;
         D = Decl::castFromDeclContext(D->getDeclContext())) {
      if (const auto *Named = dyn_cast<NamedDecl>(D);
          Named && needsPosition(*Named, OfClosures))
        writePosition(*Named);
      if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(D))
        TraverseTemplateArguments(Class->getTemplateArgs().asArray());
      else if (const auto *Value = dyn_cast<VarTemplateSpecializationDecl>(D))
        TraverseTemplateArguments(Value->getTemplateArgs().asArray());
      else if (const auto *F = dyn_cast<FunctionDecl>(D);
               F && F->getTemplateSpecializationArgs())
        TraverseTemplateArguments(
            F->getTemplateSpecializationArgs()->asArray());
    }
  }

  bool VisitTagType(TagType *T) override {
    write(*T->getDecl()->getCanonicalDecl());
    return true;
  }

private:
  /// Columns are left out, since a macro may be longer in one compilation.
  void writePosition(const NamedDecl &D) {
    unsigned Line = lineOf(D), Earlier = 0;
    for (const Decl *Other : namesakesOf(D)) {
      if (Other == &D)
        break;
      Earlier += lineOf(*Other) == Line;
    }
    Out << '@' << Line << '.' << Earlier;
  }

  raw_ostream &Out;
  bool OfClosures;
  llvm::SmallPtrSet<const Decl *, 8> Seen;
};

} // namespace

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

std::string ferry::keyOf(const VarDecl &Variable) {
  ASTContext &Context = Variable.getASTContext();
  std::string Key = mangle(Context, [&](auto &Mangler, auto &Out) {
    if (Mangler.shouldMangleCXXName(&Variable))
      return Mangler.mangleCXXName(&Variable, Out);
    Out << Variable.getName();
    // A session tags each redefinition, also one with C linkage.
    if (const auto *Tag = Variable.getCanonicalDecl()->getAttr<AbiTagAttr>();
        Tag && Tag->isImplicit())
      Out << '.' << *Tag->tags_begin();
  });
  // The position replaces the discriminator, which only an inline function has.
  if (unsigned Number = Context.getManglingNumber(&Variable);
      Variable.isStaticLocal() && Number > 1) {
    std::string Digits = std::to_string(Number - 2);
    StringRef Rest = Key;
    Rest.consume_back(Digits.size() == 1 ? "_" + Digits : "__" + Digits + "_");
    Key.resize(Rest.size());
  }
  llvm::raw_string_ostream Out(Key);
  PositionWriter(Out, /*OfClosures=*/false).write(*Variable.getCanonicalDecl());
  return Key;
}

std::string ferry::keyOf(const FunctionDecl &F) {
  return mangle(F.getASTContext(), [&](auto &Mangler, auto &Out) {
    if (Mangler.shouldMangleCXXName(&F))
      Mangler.mangleCXXName(&F, Out);
    else
      Out << F.getName();
    PositionWriter(Out, /*OfClosures=*/true).write(*F.getCanonicalDecl());
  });
}

std::string ferry::keyOf(ASTContext &Context, QualType T) {
  return mangle(Context, [&](auto &Mangler, auto &Out) {
    Mangler.mangleCanonicalTypeName(T, Out);
    PositionWriter(Out, /*OfClosures=*/true).TraverseType(T.getCanonicalType());
  });
}

std::string ferry::keyOf(const MaterializeTemporaryExpr &Temporary) {
  const auto *Variable = cast<VarDecl>(Temporary.getExtendingDecl());
  return mangle(Variable->getASTContext(), [&](auto &Mangler, auto &Out) {
    Mangler.mangleReferenceTemporary(Variable, Temporary.getManglingNumber(),
                                     Out);
  });
}

bool ferry::hasUniqueKey(const MaterializeTemporaryExpr &Temporary) {
  return namesakesOf(*Temporary.getExtendingDecl()).size() <= 1;
}
