//===- TypeDescriber.h - Clang's types, as the passes see them --*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_TYPEDESCRIBER_H
#define FERRY_PLUGIN_ANNOTATE_TYPEDESCRIBER_H

#include "runtime/format/Manifest.h"
#include "clang/AST/DeclCXX.h"
#include "llvm/ADT/MapVector.h"

namespace clang {
class Sema;
} // namespace clang

namespace ferry {

/// Numbers types, and describes each one's layout on the side being compiled.
class TypeDescriber {
public:
  explicit TypeDescriber(clang::Sema &S);

  /// \returns format::None for a type whose size is not known.
  uint32_t describe(clang::QualType T) { return describe(T, false); }
  /// The same, but an incomplete type is described too, with a size of 0.
  uint32_t describeVariable(clang::QualType T);

  /// The same, but a [[ferry::writeback]] on \p Parameter is kept.
  uint32_t describeParameter(const clang::ParmVarDecl &Parameter);

  /// Whether an argument of this type could lead to host data, or has a closure
  /// in it that could differ between the sides.
  bool needsDescription(clang::QualType T);

  const std::vector<format::Type> &types() const { return Types; }
  /// For each user-defined container, its number and its class.
  const llvm::MapVector<uint32_t, clang::QualType> &customContainers() const {
    return Custom;
  }
  /// Instantiates the format::ContentsFunction for such a class.
  clang::FunctionDecl *contentsFunction(clang::QualType Class);

private:
  uint32_t describe(clang::QualType T, bool AsBase);
  uint32_t add(format::TypeKind Kind, const char *Name, uint32_t Element);
  void describeRecord(const clang::RecordDecl &Record, bool AsBase,
                      format::Type &Result);
  void describeCaptures(const clang::CXXRecordDecl &Closure,
                        format::Type &Result);
  /// The element type, if ferry::container_traits is specialized for \p Class.
  clang::QualType customElement(clang::QualType Class);

  clang::Sema &S;
  clang::ASTContext &Context;
  clang::NamespaceDecl *FerryNamespace;
  std::vector<format::Type> Types;
  llvm::DenseMap<std::pair<const clang::Type *, unsigned>, uint32_t> Numbers;
  llvm::DenseMap<const clang::Type *, bool> NeedsDescription;
  llvm::MapVector<uint32_t, clang::QualType> Custom;
};

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_TYPEDESCRIBER_H
