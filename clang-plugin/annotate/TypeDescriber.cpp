//===- TypeDescriber.cpp - Clang's types, as the passes see them ----------===//

#include "clang-plugin/annotate/TypeDescriber.h"

#include "clang-plugin/annotate/Keys.h"
#include "clang-plugin/annotate/LibstdcxxLayouts.h"
#include "clang-plugin/annotate/SpecializeCheck.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/Markers.h"
#include "clang/AST/CXXInheritance.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace ferry;
using format::None;
using format::TypeKind;

template <class Found>
static Found *lookUp(const DeclContext *In, ASTContext &Context,
                     StringRef Name) {
  return In ? In->lookup(&Context.Idents.get(Name)).find_first<Found>()
            : nullptr;
}

/// Whether the text of the lambda has a preprocessor condition in it.
static bool isConditional(const CXXRecordDecl &Closure) {
  const ASTContext &Context = Closure.getASTContext();
  const SourceManager &Sources = Context.getSourceManager();
  SourceRange Range(Closure.getBeginLoc(),
                    Closure.getLambdaCallOperator()->getEndLoc());
  StringRef Text = Lexer::getSourceText(Sources.getExpansionRange(Range),
                                        Sources, Context.getLangOpts());
  return Text.contains("#") && Text.contains("endif");
}

StringRef ferry::identifierOf(const RecordDecl &Record) {
  const TypedefNameDecl *Typedef = Record.getTypedefNameForAnonDecl();
  return Typedef ? Typedef->getName() : Record.getName();
}

TypeDescriber::TypeDescriber(Sema &S, bool UsesHeap)
    : S(S), Context(S.Context),
      FerryNamespace(lookUp<NamespaceDecl>(Context.getTranslationUnitDecl(),
                                           Context, "ferry")),
      UsesHeap(UsesHeap) {}

QualType TypeDescriber::customElement(QualType Class) {
  auto *Traits =
      lookUp<ClassTemplateDecl>(FerryNamespace, Context, "container_traits");
  if (!Traits)
    return {};
  SourceLocation At = Class->getAsTagDecl()->getLocation();
  TemplateArgumentListInfo Arguments;
  Arguments.addArgument(S.getTrivialTemplateArgumentLoc(Class, {}, At));
  QualType Specialized =
      S.CheckTemplateIdType(ElaboratedTypeKeyword::None, TemplateName(Traits),
                            At, Arguments, nullptr, false);
  if (Specialized.isNull() || !S.isCompleteType(At, Specialized))
    return {};
  auto *Element = lookUp<TypedefNameDecl>(Specialized->getAsCXXRecordDecl(),
                                          Context, "element_type");
  if (!Element || !S.isCompleteType(At, Element->getUnderlyingType())) {
    error(S.Diags, Specialized->getAsCXXRecordDecl()->getLocation(),
          "this container_traits needs a complete type named element_type");
    return {};
  }
  return Element->getUnderlyingType();
}

FunctionDecl *TypeDescriber::contentsFunction(QualType Class) {
  auto *Template = lookUp<FunctionTemplateDecl>(
      lookUp<NamespaceDecl>(FerryNamespace, Context, "detail"), Context,
      "contents");
  SourceLocation At = Class->getAsTagDecl()->getLocation();
  FunctionDecl *Contents = S.InstantiateFunctionDeclaration(
      Template,
      TemplateArgumentList::CreateCopy(Context, TemplateArgument(Class)), At);
  if (Contents)
    S.InstantiateFunctionDefinition(At, Contents, /*Recursive=*/true);
  return Contents;
}

uint32_t TypeDescriber::add(TypeKind Kind, const char *Name, uint32_t Element) {
  format::Type &Added = Types.emplace_back();
  Added.Kind = Kind;
  Added.Name = Name;
  Added.Size = Added.Align = 8;
  Added.Element = Element;
  return Types.size() - 1;
}

/// All classes that share this pointer with a primary base have one type for
/// it.
uint32_t TypeDescriber::describeTablePointer(const CXXRecordDecl &Owner) {
  if (const CXXRecordDecl *Primary =
          Context.getASTRecordLayout(&Owner).getPrimaryBase())
    return describeTablePointer(*Primary);
  auto [Entry, IsNew] = TablePointers.try_emplace(&Owner, Types.size());
  if (IsNew)
    add(TypeKind::VTable, "virtual table", None);
  return Entry->second;
}

/// Adds the offsets of \p Class, which lies \p At, and of its bases.
static void findBaseOffsets(const CXXRecordDecl *Class, uint64_t At,
                            std::vector<uint64_t> &Found) {
  if (!llvm::is_contained(Found, At))
    Found.push_back(At);
  if (!Class || !(Class = Class->getDefinition()) || Class->isInvalidDecl())
    return;
  const ASTRecordLayout &Layout =
      Class->getASTContext().getASTRecordLayout(Class);
  for (const CXXBaseSpecifier &Base : Class->bases())
    if (const CXXRecordDecl *Part = Base.getType()->getAsCXXRecordDecl();
        !Base.isVirtual())
      findBaseOffsets(Part, At + Layout.getBaseClassOffset(Part).getQuantity(),
                      Found);
}

void TypeDescriber::describeCaptures(const CXXRecordDecl &Closure,
                                     format::Type &Result) {
  Result.Closure = true;
  Result.Conditional = isConditional(Closure);
  for (auto [Capture, Member, Field] :
       llvm::zip(Closure.captures(), Closure.fields(), Result.Fields)) {
    if (Capture.capturesThis()) {
      Field.Name = "this";
      if (Capture.getCaptureKind() == LCK_This)
        Field.Type = describe(Context.getLValueReferenceType(
            Member->getType()->getPointeeType()));
    } else if (Capture.capturesVariable()) {
      const ValueDecl *Captured = Capture.getCapturedVar();
      Field.Name = Captured->getName();
      Field.WriteBack = isWriteBack(*Captured);
      Field.Specialize = checkSpecialized(*Captured);
      Field.Parameter = isa<ParmVarDecl>(Captured);
      Field.HostLocal = Capture.getCaptureKind() == LCK_ByRef &&
                        isa<VarDecl>(Captured) &&
                        !Captured->getType()->isReferenceType() &&
                        !Captured->getType()->isVariablyModifiedType();
    }
  }
}

void TypeDescriber::describeRecord(const RecordDecl &Record, bool AsBase,
                                   format::Type &Result) {
  Result.Kind = TypeKind::Record;
  Result.Union = Record.isUnion();
  const ASTRecordLayout &Layout = Context.getASTRecordLayout(&Record);
  auto Add = [&](StringRef Name, uint64_t BitOffset, uint32_t Type) {
    format::Field &Added = Result.Fields.emplace_back();
    Added.Name = Name;
    Added.BitOffset = BitOffset;
    Added.Type = Type;
  };

  const auto *Class = dyn_cast<CXXRecordDecl>(&Record);
  if (Class) {
    // A virtual base that is only a table pointer shares that with one of the
    // classes for which it is primary. The others still have their own.
    CXXIndirectPrimaryBaseSet Shared;
    Class->getIndirectPrimaryBases(Shared);
    if (Layout.isPrimaryBaseVirtual())
      Shared.insert(Layout.getPrimaryBase());
    if (Layout.hasOwnVFPtr() || Layout.isPrimaryBaseVirtual())
      Add("", 0, describeTablePointer(*Class));
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (!Base.isVirtual())
        Add("",
            Context.toBits(Layout.getBaseClassOffset(
                Base.getType()->getAsCXXRecordDecl())),
            describe(Base.getType(), /*AsBase=*/true));
    for (const CXXBaseSpecifier &Base : Class->vbases())
      if (!AsBase && !Shared.contains(Base.getType()->getAsCXXRecordDecl()))
        Add("",
            Context.toBits(Layout.getVBaseClassOffset(
                Base.getType()->getAsCXXRecordDecl())),
            describe(Base.getType(), /*AsBase=*/true));
  }
  for (const FieldDecl *Member : Record.fields()) {
    Add(Member->getName(), Layout.getFieldOffset(Member->getFieldIndex()),
        describeVariable(Member->getType()));
    Result.Fields.back().WriteBack = isWriteBack(*Member);
    Result.Fields.back().Specialize = checkSpecialized(*Member);
    if (Member->isBitField())
      Result.Fields.back().BitWidth = Member->getBitWidthValue();
  }
  if (Class && Class->isLambda())
    describeCaptures(*Class, Result);
}

/// Collects the offsets of the pointers to \p Element or void in \p Type. With
/// None for \p Element, it takes all pointers to data.
static void findElementPointers(const std::vector<format::Type> &Types,
                                const format::Type &Type, uint64_t Offset,
                                uint32_t Element,
                                std::vector<uint64_t> &Found) {
  if (Type.Kind == TypeKind::Pointer &&
      (Element == None || Type.Element == Element || Type.Element == None))
    Found.push_back(Offset);
  if (Type.Kind == TypeKind::Record)
    for (const format::Field &F : Type.Fields)
      findElementPointers(Types, Types[F.Type], Offset + F.BitOffset / 8,
                          Element, Found);
}

void TypeDescriber::finishContainers() {
  for (auto [Number, Class] : std::exchange(Unfinished, {})) {
    format::Type &T = Types[Number];
    bool HasTraits = T.Mismatch.empty();
    findElementPointers(Types, T, 0, HasTraits ? T.Element : None,
                        T.Contents.Pointers);
    if (T.Contents.Pointers.empty())
      continue;
    T.Kind = TypeKind::Container;
    if (HasTraits) {
      T.Contents.How = format::ContainerLayout::Custom;
      Custom[Number] = {Class, Quiet};
    }
  }
}

uint32_t TypeDescriber::describe(QualType Written, bool AsBase) {
  Qualifiers Dropped;
  QualType T =
      Context.getUnqualifiedArrayType(Written.getCanonicalType(), Dropped);
  const RecordDecl *Record = T->getAsRecordDecl();
  if (T->isIncompleteType() || T->isFunctionType() ||
      T->isVariableArrayType() || (Record && Record->isInvalidDecl()))
    return None;
  AsBase = AsBase && T->getAsCXXRecordDecl()->getNumVBases();
  auto [Entry, IsNew] =
      Numbers.try_emplace({T.getTypePtr(), AsBase}, Types.size());
  uint32_t Number = Entry->second;
  if (!IsNew)
    return Number;
  Types.emplace_back();
  ++Depth;

  format::Type Result;
  // The name of a class can be very long, and messages go by the field's.
  Result.Name = Record ? identifierOf(*Record).str()
                : T->isPointerType() || T->isReferenceType() ? "pointer"
                : T->isArrayType()                           ? "array"
                : T->isEnumeralType()
                    ? "enum"
                    : T.getAsString(Context.getPrintingPolicy());
  Result.Size =
      T->isReferenceType() ? 8 : Context.getTypeSizeInChars(T).getQuantity();
  Result.Align =
      T->isReferenceType() ? 8 : Context.getTypeAlignInChars(T).getQuantity();
  if (T->isFunctionPointerType() || T->isFunctionReferenceType() ||
      T->isMemberFunctionPointerType()) {
    Result.Kind = TypeKind::Code;
    if (const auto *Member = T->getAs<MemberPointerType>())
      findBaseOffsets(Member->getMostRecentCXXRecordDecl(), 0,
                      Result.BaseOffsets);
  } else if (T->isPointerType() || T->isReferenceType()) {
    Result.Kind = T->isPointerType() ? TypeKind::Pointer : TypeKind::Reference;
    Result.Element = describe(T->getPointeeType());
  } else if (const ConstantArrayType *Array =
                 Context.getAsConstantArrayType(T)) {
    Result.Kind = TypeKind::Array;
    Result.Count = Array->getZExtSize();
    Result.Element = describe(Array->getElementType());
  } else if (Record && !describeStandardType(*Record, *this, Result)) {
    describeRecord(*Record, AsBase, Result);
    QualType Element = customElement(T);
    // With heap.cfg, its pointers are followed like any others.
    if (Element.isNull() && !UsesHeap)
      Element = describeUnknownContainer(*Record, S.PP, Result);
    if (!Element.isNull()) {
      Result.Element = describe(Element);
      Unfinished.emplace_back(Number, T);
    }
  }
  Types[Number] = std::move(Result);
  if (!--Depth)
    finishContainers();
  return Number;
}

uint32_t TypeDescriber::describeWithKey(const RecordDecl &Class) {
  QualType T = Context.getCanonicalTagType(&Class);
  uint32_t Number = describe(T);
  if (Number != None && Types[Number].Key.empty())
    Types[Number].Key = keyOf(Context, T);
  return Number;
}

void TypeDescriber::quietly(llvm::function_ref<void()> Describe) {
  llvm::SaveAndRestore Guard(Quiet, true);
  bool WasSuppressing = S.Diags.getSuppressAllDiagnostics();
  S.Diags.setSuppressAllDiagnostics(true);
  Describe();
  S.Diags.setSuppressAllDiagnostics(WasSuppressing);
}

uint32_t TypeDescriber::describeVariable(QualType T) {
  uint32_t Number = describe(T);
  if (Number != None)
    return Number;
  Number = add(TypeKind::Scalar, "incomplete", None);
  Types[Number].Size = 0;
  return Number;
}

uint32_t TypeDescriber::describeParameter(const ParmVarDecl &Parameter) {
  format::Field Only;
  Only.Type = describe(Parameter.getType());
  Only.WriteBack = isWriteBack(Parameter);
  if (!Only.WriteBack)
    return Only.Type;
  uint32_t Number = add(TypeKind::Record, "parameter", None);
  Types[Number].Size = Types[Only.Type].Size;
  Types[Number].Fields = {Only};
  return Number;
}

bool TypeDescriber::needsDescription(QualType Written) {
  QualType T = Context.getBaseElementType(Written.getCanonicalType())
                   .getUnqualifiedType();
  if (T->isReferenceType())
    return true;
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->isInvalidDecl())
    return false;
  if (auto Known = NeedsDescription.find(T.getTypePtr());
      Known != NeedsDescription.end())
    return Known->second;

  auto Any = [&](auto Parts) {
    return llvm::any_of(Parts, [&](const auto &Part) {
      if constexpr (std::is_pointer_v<std::decay_t<decltype(Part)>>)
        return needsDescription(Part->getType());
      else
        return needsDescription(Part.getType());
    });
  };
  bool Result = isStandardContainer(*Class) || Any(Class->fields()) ||
                Any(Class->bases()) || !customElement(T).isNull();
  if (Class->isLambda())
    Result |= isConditional(*Class) ||
              llvm::any_of(Class->captures(), [](const LambdaCapture &C) {
                return C.getCaptureKind() == LCK_This;
              });
  // A variant keeps some alternatives in untyped storage.
  for (QualType Alternative : standardAlternatives(*Class))
    Result |= needsDescription(Alternative);
  return NeedsDescription[T.getTypePtr()] = Result;
}

bool TypeDescriber::holdsPointers(QualType Written) {
  const Type *T = Written.getCanonicalType()->getBaseElementTypeUnsafe();
  if (T->isPointerType() || T->isReferenceType() ||
      T->isMemberFunctionPointerType())
    return true;
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->isInvalidDecl())
    return false;
  if (auto Known = HoldsPointers.find(T); Known != HoldsPointers.end())
    return Known->second;

  bool Result = Class->isDynamicClass();
  for (const FieldDecl *Member : Class->fields())
    Result |= holdsPointers(Member->getType());
  for (const CXXBaseSpecifier &Base : Class->bases())
    Result |= holdsPointers(Base.getType());
  for (QualType Alternative : standardAlternatives(*Class))
    Result |= holdsPointers(Alternative);
  return HoldsPointers[T] = Result;
}
