//===- DeclHistory.cpp - Take declarations back, and replace them ---------===//
//
// Nothing leaves the AST, so what was compiled against a declaration keeps it.
// It only leaves the tables in which names are looked up. A declaration that
// takes such a name gets an ABI tag with its cell's number, and so a new
// symbol.
//
// What a cell's #include brings in stays, since its guard would not let it be
// read again.
//
//===----------------------------------------------------------------------===//

#include "tools/session/DeclHistory.h"

#include "clang/AST/DeclContextInternals.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

/// Only cells are files with their contents given.
bool repl::isInCell(const SourceManager &Sources, SourceLocation Place) {
  const FileEntry *File = Sources.getFileEntryForID(
      Sources.getFileID(Sources.getExpansionLoc(Place)));
  return File && Sources.isFileOverridden(File);
}

class DeclHistory::MacroWatcher : public PPCallbacks {
public:
  explicit MacroWatcher(DeclHistory &Owner) : Owner(Owner) {}
  void MacroDefined(const Token &Name, const MacroDirective *Made) override {
    note(Name, Made);
  }
  void MacroUndefined(const Token &Name, const MacroDefinition &,
                      const MacroDirective *Made) override {
    note(Name, Made);
  }

private:
  void note(const Token &Name, const MacroDirective *Made) {
    if (Made &&
        Owner.S.SourceMgr.getFileID(Name.getLocation()) == Owner.Current.File)
      Owner.Current.Macros.emplace_back(
          Name.getIdentifierInfo(),
          Owner.S.PP.getLocalMacroDirective(Name.getIdentifierInfo()) == Made
              ? const_cast<MacroDirective *>(Made->getPrevious())
              : Owner.S.PP.getLocalMacroDirective(Name.getIdentifierInfo()));
  }
  DeclHistory &Owner;
};

DeclHistory::DeclHistory(Sema &S) : S(S) {
  S.PP.addPPCallbacks(std::make_unique<MacroWatcher>(*this));
}

void DeclHistory::begin(FileID File) {
  Current.File = File;
  TranslationUnitDecl *Unit = S.Context.getTranslationUnitDecl();
  Unit->addDecl(Marker = EmptyDecl::Create(S.Context, Unit, {}));
}

void DeclHistory::collect(Decl &D) {
  if (S.SourceMgr.getFileID(S.SourceMgr.getExpansionLoc(D.getLocation())) !=
      Current.File)
    return;
  if (auto *Named = dyn_cast<NamedDecl>(&D);
      Named && Named->getDeclName() &&
      !(D.isImplicit() && isa<FunctionDecl>(D))) {
    Current.Added.push_back(Named);
    ByPlace.try_emplace(D.getLocation(), Named);
  }
  if (isa<NamespaceDecl, LinkageSpecDecl, EnumDecl>(D))
    for (Decl *Inner : cast<DeclContext>(D).noload_decls())
      collect(*Inner);
}

void DeclHistory::end() {
  assert(Marker && "end() without begin()");
  for (Decl *D = Marker->getNextDeclInContext(); D;
       D = D->getNextDeclInContext())
    collect(*D);
}

/// Assumption: name lookup finds a declaration only through the lookup tables
/// of its contexts, the identifier resolver and the global scope, and Clang
/// does not rebuild a table from which an entry was removed.
void DeclHistory::hide(NamedDecl &D) {
  Hidden.insert(&D);
  DeclarationName Name = D.getDeclName();
  auto RemoveFrom = [&](DeclContext &Scope) {
    if (llvm::is_contained(Scope.getPrimaryContext()->lookup(Name), &D))
      (*Scope.getPrimaryContext()->getLookupPtr())[Name].remove(&D);
  };
  for (DeclContext *Scope = D.getDeclContext();; Scope = Scope->getParent()) {
    if (!isa<LinkageSpecDecl>(Scope))
      RemoveFrom(*Scope);
    if (!Scope->isTransparentContext() && !Scope->isInlineNamespace())
      break;
  }
  RemoveFrom(*S.Context.getExternCContextDecl());
  S.TUScope->RemoveDecl(&D);
  if (!isa<UsingDirectiveDecl>(D) &&
      llvm::is_contained(S.IdResolver.decls(Name), &D))
    S.IdResolver.RemoveDecl(&D);
}

void DeclHistory::show(NamedDecl &D) {
  Hidden.erase(&D);
  DeclContext *Scope = D.getDeclContext();
  Scope->makeDeclVisibleInContext(&D);
  if (Scope->getRedeclContext()->isTranslationUnit() &&
      S.IdResolver.tryAddTopLevelDecl(&D, D.getDeclName()))
    S.TUScope->AddDecl(&D);
}

void DeclHistory::removeCell(Cell &Old) {
  for (NamedDecl *D : llvm::reverse(Old.Added)) {
    auto *Before = cast_or_null<NamedDecl>(D->getPreviousDecl());
    // A namespace that was open before must be found all the same.
    if (Before && isa<NamespaceDecl>(D))
      continue;
    hide(*D);
    if (FunctionDecl *F = D->getAsFunction();
        F && Before && !isa<CXXConstructorDecl>(F)) {
      F->setBody(nullptr);
      F->setWillHaveBody(false);
    }
    if (Before && !isHidden(Before))
      show(*Before);
  }
  for (auto [Name, Before] : llvm::reverse(Old.Macros)) {
    if (MacroInfo *Meaning =
            Before && Before->isDefined() ? Before->getMacroInfo() : nullptr)
      S.PP.appendDefMacroDirective(Name, Meaning);
    else
      S.PP.appendMacroDirective(
          Name, new (S.PP.getPreprocessorAllocator()) UndefMacroDirective(
                    S.SourceMgr.getLocForEndOfFile(Old.File)));
  }
  Old.Added.clear();
  Old.Macros.clear();
}

void DeclHistory::discardCurrent() {
  for (NamedDecl *D : Current.Added)
    if (isa<VarDecl>(D) || !D->getPreviousDecl())
      D->setInvalidDecl();
  removeCell(Current);
}

bool DeclHistory::hideConflicts(ArrayRef<SourceLocation> Places) {
  SmallVector<NamedDecl *> Conflicts;
  for (SourceLocation Place : Places)
    if (NamedDecl *Old = ByPlace.lookup(Place);
        Old && Old->getDeclContext()->getRedeclContext()->isFileContext() &&
        !llvm::is_contained(Current.Added, Old) &&
        !llvm::is_contained(Current.Replaced, Old))
      Conflicts.push_back(Old);
  if (Conflicts.empty())
    return false;
  discardCurrent();
  while (!Conflicts.empty()) {
    NamedDecl *Old = Conflicts.pop_back_val();
    if (const auto *Enumeration = dyn_cast<EnumDecl>(Old);
        Enumeration && !Enumeration->isScoped())
      llvm::append_range(Conflicts, Enumeration->enumerators());
    // After `typedef struct T {} T`, the typedef would still lead to the
    // struct.
    if (isa<TagDecl>(Old))
      for (NamedDecl *Other : Old->getDeclContext()->getRedeclContext()->lookup(
               Old->getDeclName()))
        if (isa<TypedefNameDecl>(Other) &&
            ByPlace.contains(Other->getLocation()))
          Conflicts.push_back(Other);
    for (Decl *Each : Old->redecls()) {
      if (!isHidden(Each))
        Current.Replaced.push_back(cast<NamedDecl>(Each));
      hide(*cast<NamedDecl>(Each));
    }
    ReusedNames.insert(Old->getDeclName());
  }
  return true;
}

/// Gives \p Entity a symbol with \p Tag in it.
static void tag(NamedDecl &Entity, StringRef Tag) {
  ASTContext &Context = Entity.getASTContext();
  // A name with C linkage has no tags, unless it is made to be mangled.
  if (auto *F = dyn_cast<FunctionDecl>(&Entity);
      F && (F->isExternC() || F->isMain()))
    for (FunctionDecl *Each : F->redecls())
      Each->addAttr(OverloadableAttr::CreateImplicit(Context));
  if (auto *Variable = dyn_cast<VarDecl>(&Entity);
      Variable && Variable->isExternC())
    for (VarDecl *Each : Variable->redecls()) {
      Each->dropAttr<AsmLabelAttr>();
      Each->addAttr(AsmLabelAttr::CreateImplicit(
          Context, llvm::formatv("_Z{}{}B{}{}", Each->getName().size(),
                                 Each->getName(), Tag.size(), Tag)
                       .str()));
    }
  Entity.getCanonicalDecl()->dropAttr<AbiTagAttr>();
  Entity.getCanonicalDecl()->addAttr(
      AbiTagAttr::CreateImplicit(Context, &Tag, 1));
}

/// Whether two declarations of one name may have the same symbol.
static bool mayCollide(const NamedDecl &A, const NamedDecl &B) {
  const auto *F = dyn_cast<FunctionDecl>(&A), *G = dyn_cast<FunctionDecl>(&B);
  if (!F || !G)
    return true;
  if (F->isExternC() || G->isExternC())
    return F->isExternC() && G->isExternC();
  return llvm::equal(F->parameters(), G->parameters(),
                     [&](ParmVarDecl *P, ParmVarDecl *Q) {
                       return A.getASTContext().hasSameUnqualifiedType(
                           P->getType(), Q->getType());
                     });
}

void DeclHistory::tagReplacements(unsigned CellNumber) {
  for (NamedDecl *D : Current.Added) {
    NamedDecl *Entity = D;
    if (auto *Template = dyn_cast<TemplateDecl>(D))
      Entity = Template->getTemplatedDecl();
    // An unnamed type is mangled by the name of its typedef.
    else if (auto *Alias = dyn_cast<TypedefNameDecl>(D))
      Entity = Alias->getAnonDeclWithTypedefName();
    if (!isa_and_present<FunctionDecl, VarDecl, TagDecl>(Entity))
      continue;
    auto *F = dyn_cast<FunctionDecl>(Entity);
    auto *Variable = dyn_cast<VarDecl>(Entity);
    // A later declaration does not inherit this attribute.
    if (F && F->getFirstDecl()->hasAttr<OverloadableAttr>())
      F->addAttr(OverloadableAttr::CreateImplicit(S.Context));

    DeclarationName Name = D->getDeclName();
    bool Defines = F ? F->isThisDeclarationADefinition()
                     : Variable && Variable->isThisDeclarationADefinition();
    // A first declaration must not find an old definition, but may find a
    // library's.
    if (ReusedNames.contains(Name) &&
        (Defines ||
         (Entity->isCanonicalDecl() &&
          (isa<TagDecl>(Entity) ||
           llvm::any_of(Definitions[Name], [&](const NamedDecl *Old) {
             return mayCollide(*Old, *Entity);
           })))))
      tag(*Entity, "cell" + std::to_string(CellNumber));
    if (Defines)
      Definitions[Name].push_back(Entity);
  }
}

void DeclHistory::commit() { Kept.push_back(std::exchange(Current, {})); }

void DeclHistory::rollBack() {
  discardCurrent();
  for (NamedDecl *D : std::exchange(Current, {}).Replaced)
    show(*D);
}

void DeclHistory::undo() {
  assert(!Kept.empty() && "no cell was kept");
  Cell Last = std::move(Kept.back());
  Kept.pop_back();
  for (const NamedDecl *D : Last.Added)
    ReusedNames.insert(D->getDeclName());
  removeCell(Last);
  for (NamedDecl *D : Last.Replaced)
    show(*D);
}

llvm::SetVector<const IdentifierInfo *> DeclHistory::changedMacros() const {
  return {llvm::from_range, llvm::make_first_range(Current.Macros)};
}

std::vector<NamedDecl *> DeclHistory::visible() const {
  std::vector<NamedDecl *> Found;
  for (const Cell &Each : Kept)
    llvm::copy_if(Each.Added, std::back_inserter(Found),
                  [&](const NamedDecl *D) { return !isHidden(D); });
  return Found;
}
