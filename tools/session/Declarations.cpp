//===- Declarations.cpp - Declarations as text ----------------------------===//

#include "tools/session/Declarations.h"

#include "tools/session/DeviceVariables.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace ferry;

template <class Attribute> static bool isWritten(const Decl &D) {
  const auto *Found = D.getAttr<Attribute>();
  return Found && !Found->isImplicit();
}

/// Clang would print these as GNU attributes, among many others.
static std::string cudaKeywords(const Decl &D) {
  if (repl::isManaged(&D))
    return "__managed__ ";
  std::string Words;
  for (auto [Word, Has] :
       {std::pair("__global__ ", isWritten<CUDAGlobalAttr>(D)),
        {"__host__ ", isWritten<CUDAHostAttr>(D)},
        {"__device__ ", isWritten<CUDADeviceAttr>(D)},
        {"__constant__ ", isWritten<CUDAConstantAttr>(D)},
        {"__shared__ ", isWritten<CUDASharedAttr>(D)}})
    if (Has)
      Words += Word;
  return Words;
}

static void spell(const NamedDecl &Given, raw_ostream &Out, bool WithMembers) {
  ASTContext &Context = Given.getASTContext();
  PrintingPolicy Policy = Context.getPrintingPolicy();
  Policy.TerseOutput = Policy.PolishForDeclaration = true;
  Policy.SuppressInitializers = !isa<FunctionDecl, FunctionTemplateDecl>(Given);
  Policy.AnonymousTagLocations = false;
  const NamedDecl *D = &Given;
  if (const auto *Template = dyn_cast<TemplateDecl>(D);
      Template && Template->getTemplatedDecl()) {
    Template->getTemplateParameters()->print(Out, Context, Policy);
    D = Template->getTemplatedDecl();
  }
  if (const auto *Enumerator = dyn_cast<EnumConstantDecl>(D)) {
    Out << Enumerator->getName() << " = " << Enumerator->getInitVal();
    return;
  }
  if (isa<NamespaceDecl>(D)) {
    Out << "namespace " << D->getName();
    return;
  }
  const auto *Tag = dyn_cast<TagDecl>(D);
  if (!Tag) {
    D->print(Out << cudaKeywords(*D), Policy);
    return;
  }
  Out << Tag->getKindName() << ' ' << Tag->getName();
  Tag = Tag->getDefinition();
  if (!Tag || !WithMembers)
    return;
  Out << " {\n";
  for (const Decl *Member : Tag->decls())
    if (const auto *Named = dyn_cast<NamedDecl>(Member);
        Named && !Named->isImplicit() && Named->getDeclName() &&
        Named->getAccess() != AS_private &&
        Named->getAccess() != AS_protected) {
      spell(*Named, Out << "  ", /*WithMembers=*/false);
      Out << (isa<EnumConstantDecl>(Named) ? ",\n" : ";\n");
    }
  Out << '}';
}

std::string repl::spellDeclarations(ArrayRef<NamedDecl *> Found) {
  constexpr size_t MostOverloads = 24;
  SmallVector<std::string> Lines;
  for (NamedDecl *D : Found) {
    std::string Line;
    llvm::raw_string_ostream Out(Line);
    spell(*D->getUnderlyingDecl(), Out, /*WithMembers=*/true);
    if (!llvm::is_contained(Lines, Line))
      Lines.push_back(std::move(Line));
  }
  if (size_t All = Lines.size(); All > MostOverloads) {
    Lines.resize(MostOverloads);
    Lines.push_back("and " + std::to_string(All - MostOverloads) + " more");
  }
  return llvm::join(Lines, "\n");
}
