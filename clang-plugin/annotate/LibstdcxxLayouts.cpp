//===- LibstdcxxLayouts.cpp - The insides of the standard containers ------===//
//
// A kernel reads a vector with the vector's own code, so its copy must have the
// very members that the library gave it, pointing to the copied elements. They
// are found by their names in libstdc++. A class that lacks them is taken for a
// plain struct, whose host pointers fail the launch.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/annotate/LibstdcxxLayouts.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/RecordLayout.h"

using namespace clang;
using namespace ferry;
using format::ContainerLayout;

namespace {

struct ContainerRow {
  llvm::StringLiteral Name;
  ContainerLayout::Rule How;
  /// Paths of members, each searched for in members and bases.
  std::array<const char *, 3> Pointers;
  const char *Value;
  /// The template argument that says where the elements of an owner live, and
  /// what it is when that is the host's heap.
  unsigned HeapArgument;
  const char *Heap;
};

// The first row whose members all exist is taken.
constexpr ContainerRow Containers[] = {
    {"vector",
     ContainerLayout::Ends,
     {"_M_start", "_M_finish", "_M_end_of_storage"},
     nullptr,
     1,
     "allocator"},
    {"vector",
     ContainerLayout::Bits,
     {"_M_start._M_p", "_M_finish._M_p", "_M_end_of_storage"},
     "_M_finish._M_offset",
     1,
     "allocator"},
    {"basic_string",
     ContainerLayout::Text,
     {"_M_p"},
     "_M_string_length",
     2,
     "allocator"},
    {"unique_ptr",
     ContainerLayout::Fixed,
     {"_M_head_impl"},
     nullptr,
     1,
     "default_delete"},
    {"basic_string_view",
     ContainerLayout::Counted,
     {"_M_str"},
     "_M_len",
     0,
     nullptr},
    {"span",
     ContainerLayout::Counted,
     {"_M_ptr"},
     "_M_extent_value",
     0,
     nullptr},
    {"span", ContainerLayout::Fixed, {"_M_ptr"}, nullptr, 0, nullptr},
};

struct Member {
  uint64_t Offset;
  QualType Type;
};

using TypeTest = llvm::function_ref<bool(QualType)>;

std::optional<Member> findMember(const RecordDecl *Record, StringRef Path,
                                 TypeTest Fits) {
  const auto *Class = dyn_cast_or_null<CXXRecordDecl>(Record);
  if (!Class || !Class->hasDefinition())
    return std::nullopt;
  const ASTRecordLayout &Layout =
      Class->getASTContext().getASTRecordLayout(Class);
  auto Inside = [&](QualType T, uint64_t Offset, StringRef Rest) {
    std::optional<Member> Found = findMember(T->getAsRecordDecl(), Rest, Fits);
    if (Found)
      Found->Offset += Offset;
    return Found;
  };

  auto [First, Rest] = Path.split('.');
  for (const FieldDecl *F : Class->fields()) {
    uint64_t Offset = Layout.getFieldOffset(F->getFieldIndex()) / 8;
    if (F->getName() == First && !Rest.empty())
      return Inside(F->getType(), Offset, Rest);
    if (F->getName() == First && Fits(F->getType()))
      return Member{Offset, F->getType()};
  }
  for (const CXXBaseSpecifier &Base : Class->bases())
    if (!Base.isVirtual())
      if (auto Found = Inside(
              Base.getType(),
              Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl())
                  .getQuantity(),
              Path))
        return Found;
  for (const FieldDecl *F : Class->fields())
    // What an optional holds is the user's, and may have members of any name.
    if (F->getName() != "_M_value" && F->getName() != "_M_u")
      if (auto Found =
              Inside(F->getType(),
                     Layout.getFieldOffset(F->getFieldIndex()) / 8, Path))
        return Found;
  return std::nullopt;
}

bool isAnything(QualType) { return true; }
bool isDataPointer(QualType T) { return T->isObjectPointerType(); }

const ClassTemplateSpecializationDecl *asStandard(const RecordDecl *Record) {
  return Record && Record->isInStdNamespace()
             ? dyn_cast<ClassTemplateSpecializationDecl>(Record)
             : nullptr;
}

bool describeContainer(const ClassTemplateSpecializationDecl &Class,
                       const ContainerRow &Row, TypeDescriber &Describer,
                       format::Type &Result) {
  const TemplateArgumentList &Arguments = Class.getTemplateArgs();
  ContainerLayout Contents;
  Contents.How = Row.How;
  QualType Element;
  for (const char *Path : Row.Pointers) {
    if (!Path)
      break;
    std::optional<Member> Pointer = findMember(&Class, Path, isDataPointer);
    if (!Pointer)
      return false;
    Contents.Pointers.push_back(Pointer->Offset);
    Element = Pointer->Type->getPointeeType();
  }
  if (Row.Value) {
    std::optional<Member> Value = findMember(&Class, Row.Value, isAnything);
    if (!Value)
      return false;
    Contents.Value = Value->Offset;
  } else if (Row.How == ContainerLayout::Fixed) {
    Contents.Value = Row.Heap ? 1 : Arguments[1].getAsIntegral().getZExtValue();
  }
  if (Row.Heap) {
    const auto *Heap =
        asStandard(Arguments[Row.HeapArgument].getAsType()->getAsRecordDecl());
    Contents.Owns = true;
    Contents.OnHost = Heap && Heap->getName() == Row.Heap;
  }
  // A unique_ptr<T[]> does not know the number of its elements.
  if ((Row.Heap && Arguments[0].getAsType()->isArrayType()) ||
      Element->isIncompleteType())
    return false;
  Result.Kind = format::TypeKind::Container;
  Result.Element = Describer.describe(Element);
  Result.Contents = std::move(Contents);
  return true;
}

bool describeChoice(const ClassTemplateSpecializationDecl &Class,
                    TypeDescriber &Describer, format::Type &Result) {
  bool Optional = Class.getName() == "optional";
  auto Storage = findMember(&Class, Optional ? "_M_value" : "_M_u", isAnything);
  auto Selector =
      findMember(&Class, Optional ? "_M_engaged" : "_M_index", isAnything);
  if (!Storage || !Selector)
    return false;
  Result.Kind = format::TypeKind::Choice;
  Result.Selector.Begin = static_cast<int64_t>(Selector->Offset);
  Result.Selector.End =
      Result.Selector.Begin +
      Class.getASTContext().getTypeSizeInChars(Selector->Type).getQuantity();
  for (auto [Index, Type] : llvm::enumerate(standardAlternatives(Class))) {
    format::Field Alternative;
    Alternative.Name =
        Optional ? "value()" : "get<" + std::to_string(Index) + ">()";
    Alternative.BitOffset = 8 * Storage->Offset;
    Alternative.Type = Describer.describeVariable(Type);
    Alternative.Tag = Optional ? 1 : Index;
    Result.Fields.push_back(std::move(Alternative));
  }
  return true;
}

} // namespace

bool ferry::isStandardContainer(const RecordDecl &Record) {
  return asStandard(&Record) && llvm::any_of(Containers, [&](auto &Row) {
           return Row.Name == Record.getName();
         });
}

SmallVector<QualType> ferry::standardAlternatives(const RecordDecl &Record) {
  SmallVector<QualType> Alternatives;
  const auto *Class = asStandard(&Record);
  if (Class && Class->getName() == "optional")
    Alternatives.push_back(Class->getTemplateArgs()[0].getAsType());
  if (Class && Class->getName() == "variant")
    for (const TemplateArgument &Each :
         Class->getTemplateArgs()[0].pack_elements())
      Alternatives.push_back(Each.getAsType());
  return Alternatives;
}

bool ferry::describeStandardType(const RecordDecl &Record,
                                 TypeDescriber &Describer,
                                 format::Type &Result) {
  const auto *Class = asStandard(&Record);
  if (!Class)
    return false;
  if (!standardAlternatives(Record).empty())
    return describeChoice(*Class, Describer, Result);
  return llvm::any_of(Containers, [&](const ContainerRow &Row) {
    return Row.Name == Class->getName() &&
           describeContainer(*Class, Row, Describer, Result);
  });
}
