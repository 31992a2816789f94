//===- Completion.cpp - Complete and inspect names ------------------------===//

#include "tools/session/Completion.h"

#include "tools/session/Declarations.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Lookup.h"

#include <set>

using namespace clang;

static bool isInName(char C) {
  return isAsciiIdentifierContinue(C) || !isASCII(C);
}

static StringRef takeLastName(StringRef &Text) {
  size_t Start = Text.size();
  while (Start && isInName(Text[Start - 1]))
    --Start;
  StringRef Name = Text.substr(Start);
  Text = Text.take_front(Start);
  return Name;
}

/// The scope in which the name after \p Before is looked up. Null if unknown.
static DeclContext *scopeAfter(Sema &S, StringRef Before, unsigned Depth = 0) {
  constexpr unsigned Deepest = 32;
  if (!Before.consume_back("::") && !Before.consume_back(".") &&
      !Before.consume_back("->"))
    return S.Context.getTranslationUnitDecl();
  StringRef Name = takeLastName(Before);
  DeclContext *Outer = Depth < Deepest && !Name.empty()
                           ? scopeAfter(S, Before, Depth + 1)
                           : nullptr;
  if (!Outer)
    return nullptr;
  LookupResult Found(S, &S.Context.Idents.get(Name), {},
                     Sema::LookupOrdinaryName);
  Found.suppressDiagnostics();
  if (!S.LookupQualifiedName(Found, Outer) || Found.isAmbiguous())
    return nullptr;
  NamedDecl *D = Found.getRepresentativeDecl()->getUnderlyingDecl();
  if (auto *Space = dyn_cast<NamespaceDecl>(D))
    return Space;
  QualType T = isa<ValueDecl>(D)  ? cast<ValueDecl>(D)->getType()
               : isa<TypeDecl>(D) ? S.Context.getTypeDeclType(cast<TypeDecl>(D))
                                  : QualType();
  TagDecl *Tag = T.isNull() ? nullptr
                            : T.getNonReferenceType()
                                  ->getPointeeOrArrayElementType()
                                  ->getAsTagDecl();
  return Tag ? Tag->getDefinition() : nullptr;
}

std::vector<std::string> ferry::repl::completeName(Sema &S, StringRef Before,
                                                   size_t &Length) {
  struct Matches : VisibleDeclConsumer {
    void FoundDecl(NamedDecl *D, NamedDecl *, DeclContext *, bool) override {
      StringRef Name = D->getIdentifier() ? D->getName() : "";
      if (!Name.empty() && Name.starts_with(Start) &&
          (!Start.empty() || Name[0] != '_') && D->getAccess() != AS_private &&
          D->getAccess() != AS_protected && !D->isInvalidDecl())
        Names.emplace(Name);
    }
    StringRef Start;
    std::set<std::string> Names;
  } Found;
  Found.Start = takeLastName(Before);
  Length = Found.Start.size();
  if (DeclContext *Scope = scopeAfter(S, Before))
    S.LookupVisibleDecls(Scope, Sema::LookupAnyName, Found);
  return {Found.Names.begin(), Found.Names.end()};
}

/// What the name at the end of \p Before stands for.
static std::string describeName(Sema &S, StringRef Before) {
  StringRef Name = takeLastName(Before);
  DeclContext *Scope = Name.empty() ? nullptr : scopeAfter(S, Before);
  if (!Scope)
    return "";
  IdentifierInfo *Identifier = S.PP.getIdentifierInfo(Name);
  if (const MacroInfo *Macro = S.PP.getMacroInfo(Identifier);
      Macro && !Macro->isBuiltinMacro())
    return "#define " + Lexer::getSourceText(CharSourceRange::getTokenRange(
                                                 Macro->getDefinitionLoc(),
                                                 Macro->getDefinitionEndLoc()),
                                             S.SourceMgr, S.getLangOpts())
                            .str();
  LookupResult Found(S, Identifier, {}, Sema::LookupOrdinaryName);
  Found.suppressDiagnostics();
  S.LookupQualifiedName(Found, Scope);
  return ferry::repl::spellDeclarations(llvm::to_vector_of<NamedDecl *>(Found));
}

std::string ferry::repl::inspectName(Sema &S, StringRef Text, size_t Offset) {
  size_t End = std::min(Offset, Text.size());
  while (End < Text.size() && isInName(Text[End]))
    ++End;
  std::string Found = describeName(S, Text.take_front(End));
  for (int Depth = 0; Found.empty() && End--;) {
    Depth += (Text[End] == ')') - (Text[End] == '(');
    StringRef Callee = Text.take_front(End).rtrim();
    if (Text[End] == ';')
      break;
    if (Depth < 0 || (!Depth && Text.substr(End).starts_with("<<<")))
      Found = describeName(S, Callee);
    Depth = std::max(Depth, 0);
  }
  return Found;
}
