//===- AbstractMemory.h - The objects that a kernel can reach ---*- C++ -*-===//
//
// The memory model of the access analysis. Device code may keep the address of
// host data in a local struct and load it later, so each object has cells for
// the pointers that are stored in it. They are kept by offset, and are flow-
// insensitive: a store adds to a cell and never replaces what is there.
//
// The host's own pointers are not visible in the IR. They come from the types
// in the annotations: loading a pointer field of a host object creates the
// object behind it, on demand. So the graph holds only what the kernel uses.
//
// Every fact only grows, and the number of objects and cells is bounded, so the
// analysis reaches a fixed point.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H
#define FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H

#include "llvm-passes/analysis/MemoryObject.h"

#include "llvm/IR/DerivedTypes.h"

#include <deque>
#include <set>

namespace ferry {

constexpr int64_t PointerSize = 8;

/// The limits on the analysis' size that a kernel has run into.
struct LimitsHit {
  bool Cells = false;
  bool HostObjects = false;
  bool Contexts = false;
  bool Nesting = false;
  /// The analysis has run out of steps once, and then tells less apart.
  bool Coarse = false;
};

class AbstractMemory {
public:
  /// A raw pointer in an argument, as the argument and the key of its edge.
  using PassedPointer = std::pair<const llvm::Value *, int64_t>;
  /// The pointers \p Followed are treated as those in a host variable are.
  /// With \p UsesHeap, all are.
  AbstractMemory(TypeLayouts &Types, std::set<PassedPointer> Followed,
                 bool UsesHeap);

  MemoryObject *unknown() { return &Objects.front(); }
  MemoryObject *create(MemoryObject::Origin Kind,
                       const llvm::Value *Source = nullptr,
                       uint32_t Type = format::None);
  const std::deque<MemoryObject> &objects() const { return Objects; }
  bool usesHeap() const { return UsesHeap; }

  enum class LoadKind { Pointer, TablePointer, Integer, FloatingPoint };
  /// Records the read, and returns what the loaded value may point to.
  PointsToSet load(const PointsToSet &From, int64_t Size, LoadKind What,
                   Access By);
  void store(const PointsToSet &To, int64_t Size, const PointsToSet &Value,
             Access By);
  /// A memcpy. \p Size is StridedInterval::Unbounded if it is not a constant.
  void copy(const PointsToSet &To, const PointsToSet &From, int64_t Size,
            Access By);
  /// Gives a device variable its initial value.
  void initialize(MemoryObject &Object, int64_t Offset,
                  const PointsToSet &Value);

  /// A constant points to \p T. Notes the declared array that is there, if any.
  void guessArray(PointsTo &T) const;
  /// The kernel takes a member of the IR type \p Name, of \p Size bytes, at \p
  /// T.
  void useAs(const PointsTo &T, llvm::StringRef Name, uint64_t Size,
             bool TakesPointer);

  /// The kernel may take \p T for a \p Type, which counts if it has a variant.
  void recordVariant(const PointsTo &T, uint32_t Type, bool IsCertain);

  // These are in HostPointers.cpp.

  /// The objects for the host's pointers to code at \p T. \p What is Pointer or
  /// TablePointer.
  llvm::SmallVector<MemoryObject *> codePointersAt(const PointsTo &T,
                                                   LoadKind What, Access By);
  /// Whether \p T is the head of a list or a tree, which has the links of a \p
  /// Node but is none. Code that casts it to one does not run for it.
  bool isSentinel(const PointsTo &T, const llvm::StructType &Node) const;
  /// The view, of type \p Type, of the object that has the pointer to \p Code
  /// at \p Offset, for when that is the target numbered \p Index.
  MemoryObject *viewOf(MemoryObject &Holder, MemoryObject &Code, uint32_t Index,
                       int64_t Offset, uint32_t Type);

  // These are in AddressUses.cpp.

  /// Code that the analysis does not follow may read, write, compare and keep
  /// all that \p Pointers lead to.
  void escape(const PointsToSet &Pointers, Access By);
  /// Such code may read and compare it all, as printf does, but no more.
  void inspect(const PointsToSet &Pointers, Access By);
  /// The kernel compares or subtracts these addresses. Two different host
  /// objects may be one at run time, so their copies must keep their identity.
  void compare(const PointsToSet &Left, const PointsToSet &Right);
  /// The kernel computes with the bits of these addresses, and the result
  /// depends on their remainders modulo \p Alignment.
  void observeBits(const PointsToSet &Pointers, uint64_t Alignment);
  /// The kernel tests whether one of these addresses is less than another.
  void order(const PointsToSet &Left, const PointsToSet &Right);
  /// The kernel adds \p Index to \p Base.
  void useAsIndex(const PointsToSet &Index, const PointsToSet &Base);
  /// Lets the objects escape that were StoredUnused, and are accessed by now.
  void exposeStored();
  /// The alignment for a computation that does not tell which bits it needs.
  static constexpr uint64_t PageAlignment = 4096;
  /// Draws the conclusions that need the whole graph.
  void finish();

  LimitsHit Limits;
  /// What is left of the steps that loads may take. Once it is negative, they
  /// find nothing, so that the analysis ends, with a result that is of no use.
  int64_t StepsLeft = INT64_MAX;

private:
  format::Interval bytesAt(const PointsTo &T, int64_t Size) const;
  format::Interval recordAccess(const PointsTo &T, int64_t Size, Access By);
  void recordRead(const PointsTo &T, int64_t Size, Access By);
  void recordWrite(const PointsTo &T, int64_t Size, Access By);
  /// Stored.At counts from \p To.
  void storePointers(const PointsTo &To, MemoryObject::Cell Stored, Access By);
  /// Stored stands for a store in host data, from which another path may load.
  enum class Exposure { Read, Stored, Unknown };
  void expose(const PointsToSet &Pointers, Exposure How, Access By);
  bool isOwned(const MemoryObject &Object) const;
  bool hasOneCopy(const MemoryObject &Object) const;
  bool addCell(MemoryObject &Object, const MemoryObject::Cell &Added);
  /// What the kernel may have stored, by any path, in the host's pointer fields
  /// of one type.
  struct StoredPointers {
    PointsToSet Pointees;
    llvm::SmallSetVector<Dependent *, 2> Readers;
  };
  void noteStoredPointers(const PointsTo &To, const MemoryObject::Cell &Stored,
                          Access By);

  // These are in NumberReads.cpp.

  void recordNumber(const PointsTo &T, int64_t Size, Access By);
  void recordKindOfLoad(const PointsToSet &Loaded, LoadKind What, Access By);
  void finishNumbers(MemoryObject &Object);

  // These are in HostPointers.cpp.

  using FieldVisitor = llvm::function_ref<void(MemoryObject::Edge &,
                                               const MemoryObject::Cell &)>;
  /// Visits the edge of each pointer that the type of T's object has in these
  /// bytes, with its place and its target.
  void forEachDeclared(const PointsTo &T, int64_t Size, Access By,
                       FieldVisitor Visit);
  /// What those pointers lead to. One that may be another member of a union is
  /// \p IfOverlaid.
  llvm::SmallVector<MemoryObject::Cell>
  declaredPointers(const PointsTo &T, int64_t Size,
                   PointsTo::Likelihood IfOverlaid, Access By);
  /// With heap.cfg: the other words in these bytes that no type says are
  /// numbers. Each is a Number, until the kernel makes a pointer of it.
  llvm::SmallVector<MemoryObject::Cell>
  undeclaredPointers(const PointsTo &T, int64_t Size, Access By);
  /// Whether the type of T's object says what all these bytes are.
  bool isDescribed(const PointsTo &T, int64_t Size) const;
  /// Null if the pointer's place cannot be described.
  MemoryObject::Edge *followUntyped(const PointsTo &T, LoadKind What,
                                    Access By);
  MemoryObject::Edge &follow(MemoryObject &From, int64_t Key,
                             const PointerField &Through,
                             MemoryObject::Origin Kind, Access By);
  MemoryObject *findRecurrence(MemoryObject &From, int64_t Key,
                               MemoryObject::Origin Kind, const void *LoadedBy);

  TypeLayouts &Types;
  std::set<PassedPointer> Followed;
  std::deque<MemoryObject> Objects;
  /// An object for each pointer field of each type, to reuse past the limit.
  std::map<std::pair<uint32_t, int64_t>, MemoryObject *> FirstOfField;
  unsigned HostObjects = 0;
  bool UsesHeap;
  std::map<uint32_t, StoredPointers> StoredByType;
  /// The objects behind the pointers without a type that link nodes of one
  /// kind, by the first such node and the key of the edge.
  std::map<std::pair<const MemoryObject *, int64_t>, MemoryObject *> Siblings;
  /// The same for views, and the views of objects without a type, by the index
  /// of their code address and an offset. The index before None is for a
  /// virtual table of the device's.
  std::map<std::pair<uint32_t, int64_t>, MemoryObject *> ChildrenOfViews,
      SharedViews;
  unsigned UntypedObjects = 0;
  /// A code address of the host's is compared with one of the device's.
  bool ComparesDeviceCode = false;
  std::vector<std::pair<MemoryObject *, Access>> StoredUnused;
  MemoryObject *AnyUntyped = nullptr;
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H
