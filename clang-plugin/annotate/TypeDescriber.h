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

/// The name that Clang gives the IR type of \p Record, without its scopes.
llvm::StringRef identifierOf(const clang::RecordDecl &Record);

/// Numbers types, and describes each one's layout on the side being compiled.
class TypeDescriber {
public:
  explicit TypeDescriber(clang::Sema &S, bool UsesHeap = false);

  bool usesHeap() const { return UsesHeap; }

  /// \returns format::None for a type whose size is not known.
  uint32_t describe(clang::QualType T) { return describe(T, false); }
  /// The same, but an incomplete type is described too, with a size of 0.
  uint32_t describeVariable(clang::QualType T);

  /// The same, but a [[ferry::writeback]] on \p Parameter is kept.
  uint32_t describeParameter(const clang::ParmVarDecl &Parameter);

  /// Describes \p Class, if it is complete, and sets its Type::Key.
  uint32_t describeWithKey(const clang::RecordDecl &Class);

  /// Runs \p Describe with all diagnostics off. This is for types that a kernel
  /// may well never read from the host.
  void quietly(llvm::function_ref<void()> Describe);

  /// Whether an argument of this type could lead to host data, or has a closure
  /// in it that could differ between the sides.
  bool needsDescription(clang::QualType T);
  /// Whether \p T is or holds a pointer to data, to code or to a vtable.
  bool holdsPointers(clang::QualType T);

  /// The element type, if ferry::container_traits is specialized for \p Class.
  clang::QualType customElement(clang::QualType Class);

  const std::vector<format::Type> &types() const { return Types; }

  struct CustomContainer {
    clang::QualType Class;
    bool FoundQuietly;
  };
  /// The user-defined containers, by their numbers.
  const llvm::MapVector<uint32_t, CustomContainer> &customContainers() const {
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
  void finishContainers();
  uint32_t describeTablePointer(const clang::CXXRecordDecl &Owner);

  clang::Sema &S;
  clang::ASTContext &Context;
  clang::NamespaceDecl *FerryNamespace;
  std::vector<format::Type> Types;
  llvm::DenseMap<std::pair<const clang::Type *, unsigned>, uint32_t> Numbers;
  llvm::DenseMap<const clang::Type *, bool> NeedsDescription, HoldsPointers;
  llvm::DenseMap<const clang::CXXRecordDecl *, uint32_t> TablePointers;
  llvm::MapVector<uint32_t, CustomContainer> Custom;
  /// The records that become containers if they turn out to have pointers to
  /// elements. That is known only once no description is in progress.
  llvm::SmallVector<std::pair<uint32_t, clang::QualType>> Unfinished;
  unsigned Depth = 0;
  bool Quiet = false;
  bool UsesHeap;
};

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_TYPEDESCRIBER_H
