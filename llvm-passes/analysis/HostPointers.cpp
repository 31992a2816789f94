//===- HostPointers.cpp - The pointers that the host has stored -----------===//
//
// The part of AbstractMemory that makes an edge when the kernel loads a pointer
// from host data, and decides which object that edge leads to.
//
// A declared type says where most pointers are. But code that works on any node
// of a std::map has only a pointer to the nodes' base class, and a callback has
// a `void *`. So with heap.cfg, a word that the kernel uses as a pointer is
// one, whatever the type says, and no container needs to be known.
//
// A recursive structure would make an endless chain of objects. So an edge
// leads back to an earlier object of the same type, or, without a type, to one
// that was loaded through the same member of the same struct.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/analysis/AbstractMemory.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace ferry;
using namespace llvm;
using format::Interval;
using format::None;
using format::TypeKind;

namespace {
constexpr int64_t Unbounded = StridedInterval::Unbounded;
/// Past this many host objects, all further instances of a pointer field share
/// one pointee.
constexpr unsigned HostObjectLimit = 4096;
/// Past this many, all further pointers without a type share one pointee.
constexpr unsigned UntypedLimit = 256, CoarseUntypedLimit = 4;
/// A longer copy has one edge for all its undeclared pointers.
constexpr int64_t LongCopy = 512;
} // namespace

/// The value of MemoryObject::LoadedBy for a pointer that \p I loads.
static const void *loaderOf(const Instruction &I) {
  // Most integers are no pointers, so they must not share the target of one.
  if (isa<LoadInst>(I) && I.getType()->isIntegerTy())
    return I.getType();
  if (const Value *Address = getLoadStorePointerOperand(&I))
    if (const auto *Member = dyn_cast<GEPOperator>(Address);
        Member && Member->getSourceElementType()->isStructTy())
      return Member->getSourceElementType();
  return I.getFunction();
}

static bool isInView(const MemoryObject *Object) {
  while (Object && !Object->Use.IsView)
    Object = Object->Parent;
  return Object;
}

/// The earlier object that the new edge \p Key of \p From leads back to.
MemoryObject *AbstractMemory::findRecurrence(MemoryObject &From, int64_t Key,
                                             MemoryObject::Origin Kind,
                                             const void *LoadedBy) {
  const format::Link &Link = From.Edges.at(Key).Through.Link;
  const uint32_t Element = Types[Link.Type].Element;
  const bool ByLoader = UsesHeap && Key < 0;
  // A list may lead from host data into device memory, which is written with no
  // attribute. Without heap.cfg, that needs an object for each field.
  bool ByType =
      Element != None && Types[Element].Kind == TypeKind::Record &&
      !Link.HostLocal &&
      (isInView(&From) || (UsesHeap && Kind == MemoryObject::Pointee));
  for (MemoryObject *Up = &From; Up->Parent; Up = Up->Parent) {
    if (Up->Use.IsView)
      continue;
    if (ByLoader ? Up->LoadedBy == LoadedBy && Up->Kind == Kind &&
                       Up->EdgeInParent < 0 && Up->link().Offset == Link.Offset
                 : Up->EdgeInParent == Key && Up->Parent->Type == From.Type)
      return Up;
    if (ByType && Up->Kind == Kind && Up->Type == Element && !Up->Complete &&
        (Kind != MemoryObject::Contents || Up->link().Type == Link.Type))
      return Up;
    // The nodes of two maps have one base class, but hold different things.
    ByType &= Up->EdgeInParent >= 0;
  }
  return nullptr;
}

/// The edge for the pointer field \p Through of \p From. It is made on the
/// first load, with the object behind it.
MemoryObject::Edge &AbstractMemory::follow(MemoryObject &From, int64_t Key,
                                           const PointerField &Through,
                                           MemoryObject::Origin Kind,
                                           Access By) {
  assert(From.Kind >= MemoryObject::Argument &&
         "only the host's objects have pointer fields");
  auto [Entry, IsNew] = From.Edges.try_emplace(Key);
  MemoryObject::Edge &Edge = Entry->second;
  if (!IsNew)
    return Edge;

  // A raw pointer in an argument is passed as it is, as in plain CUDA.
  bool ByValue = From.Kind == MemoryObject::Argument && !From.Use.IsView &&
                 Kind >= MemoryObject::Pointee;
  if (ByValue && Kind == MemoryObject::Pointee && !UsesHeap &&
      !Followed.count({From.Source, Key}))
    Kind = MemoryObject::Passed;
  Edge.Through = Through;
  Edge.Through.Link.ByValue = ByValue;

  const void *LoadedBy = loaderOf(*By.Instruction);
  Edge.To = findRecurrence(From, Key, Kind, LoadedBy);
  // The children of a node without a type need not be told apart.
  MemoryObject **Sibling = nullptr;
  if (UsesHeap && Key < 0 && From.LoadedBy == LoadedBy) {
    const MemoryObject *First = &From;
    while (First->Parent->LoadedBy == LoadedBy)
      First = First->Parent;
    Sibling = &Siblings[{First, Key}];
    Edge.To = Edge.To ? Edge.To : *Sibling;
  }
  // Nor need those of the objects that have one callback.
  if (UsesHeap && Key < 0 && From.ViewFor != None) {
    Sibling = &ChildrenOfViews[{From.ViewFor, Key}];
    Edge.To = Edge.To ? Edge.To : *Sibling;
  }
  if (UsesHeap && Key < 0 && !Edge.To &&
      ++UntypedObjects > (Limits.Coarse ? CoarseUntypedLimit : UntypedLimit) &&
      Kind == MemoryObject::Pointee) {
    Sibling = &AnyUntyped;
    Edge.To = AnyUntyped;
    Limits.HostObjects = true;
  }
  MemoryObject *&First = FirstOfField[{From.Type, Key}];
  if (!Edge.To && First && !ByValue && HostObjects > HostObjectLimit) {
    Edge.To = First;
    Limits.HostObjects = true;
  }
  if (Edge.To) {
    Edge.To->HasOtherParents = true;
    return Edge;
  }
  Edge.To = create(
      Kind, nullptr,
      Kind == MemoryObject::Passed ? None : Types[Through.Link.Type].Element);
  Edge.To->Parent = &From;
  Edge.To->EdgeInParent = Key;
  Edge.To->LoadedBy = LoadedBy;
  Edge.To->Complete = Through.Link.HostLocal;
  First = ByValue ? First : Edge.To;
  if (Sibling)
    *Sibling = Edge.To;
  return Edge;
}

/// Whether an access through a raw pointer treats its target as an array of the
/// declared type. An exact offset past the first element does not, since it may
/// as well be in a derived class.
static bool spansElements(const PointsTo &T, int64_t Size) {
  const auto Element = static_cast<int64_t>(T.Object->Use.Size);
  const int64_t Stride = T.Array.Proven ? T.Array.Start.Stride : T.At.Stride;
  Interval Bytes = T.bytes(Size);
  return T.Object->Use.InBlock && Element && Stride % Element == 0 &&
         (Bytes.Begin < 0 || Bytes.End > Element) &&
         (Stride || Size == Unbounded);
}

bool AbstractMemory::isDescribed(const PointsTo &T, int64_t Size) const {
  Interval Bytes = T.bytes(Size);
  return T.Object->isArray() || spansElements(T, Size) ||
         (Bytes.Begin >= 0 && Bytes.End <= int64_t(T.Object->Use.Size));
}

void AbstractMemory::forEachDeclared(const PointsTo &T, int64_t Size, Access By,
                                     FieldVisitor Visit) {
  MemoryObject &Object = *T.Object;
  const auto ObjectSize = static_cast<int64_t>(Object.Use.Size);
  if (Object.MadeByDevice && !T.At.isExact())
    return;
  PointsTo At = T;
  if (Object.isArray() && At.bytes(Size).End > ObjectSize &&
      Size > PointerSize) {
    At = {&Object, {}};
    Size = ObjectSize;
  }
  const int64_t Stride = spansElements(T, Size) ? ObjectSize : 0;
  for (auto [Index, S] : enumerate(Types.flatTypeOf(Object.Type).PointerFields))
    for (StridedInterval Pointer : S.Pointers) {
      Pointer = Pointer + StridedInterval::multiplesOf(Stride);
      if (!At.mayOverlap(Size, Pointer, PointerSize))
        continue;
      TypeKind Kind = Types[S.Link.Type].Kind;
      MemoryObject::Edge &Edge =
          follow(Object, static_cast<int64_t>(Index), S,
                 Kind == TypeKind::Reference   ? MemoryObject::Referent
                 : Kind == TypeKind::Container ? MemoryObject::Contents
                 : Kind == TypeKind::Pointer   ? MemoryObject::Pointee
                                               : MemoryObject::Code,
                 By);
      format::Link &Link = Edge.Through.Link;
      Link.Loaded.cover(Stride ? Interval{0, ObjectSize} : bytesAt(At, Size));
      Link.Stride = std::max<uint64_t>(Link.Stride, Stride);
      PointsToSet Target(Edge.To);
      Visit(Edge, {Pointer, At.straysTo(Size, Pointer, PointerSize)
                                ? Target.atMost(PointsTo::Stray)
                                : Target});
    }
}

SmallVector<MemoryObject::Cell>
AbstractMemory::declaredPointers(const PointsTo &T, int64_t Size,
                                 PointsTo::Likelihood IfOverlaid, Access By) {
  SmallVector<MemoryObject::Cell> Found;
  forEachDeclared(T, Size, By, [&](MemoryObject::Edge &Edge, auto Pointer) {
    Edge.Loaded = true;
    if (T.Object->isHostData()) {
      StoredPointers &Same = StoredByType[Edge.Through.Link.Type];
      Same.Readers.insert(By.User);
      Pointer.Pointees.add(Same.Pointees.atMost(Pointer.Pointees.front().Is),
                           PointsToSet::Widening::Off);
    }
    if (Edge.Through.Overlaid)
      Pointer.Pointees = Pointer.Pointees.atMost(IfOverlaid);
    Found.push_back(std::move(Pointer));
  });
  return Found;
}

SmallVector<MemoryObject::Cell>
AbstractMemory::undeclaredPointers(const PointsTo &T, int64_t Size, Access By) {
  SmallVector<MemoryObject::Cell> Found;
  MemoryObject &Object = *T.Object;
  const auto ObjectSize = static_cast<int64_t>(Object.Use.Size);
  if (!UsesHeap || Object.Kind < MemoryObject::Argument || Object.isArray() ||
      Object.Kind == MemoryObject::Code || Object.MadeByDevice ||
      (Object.Type != None && Types[Object.Type].Kind == TypeKind::Scalar &&
       ObjectSize > 1))
    return Found;
  auto Add = [&](PointsTo Word) {
    if (isDescribed(Word, PointerSize)) {
      bool IsDeclared = false;
      forEachDeclared(Word, PointerSize, By,
                      [&](auto &, auto &) { IsDeclared = true; });
      if (IsDeclared ||
          Types.hasNumberAt(Object.Type, mod(Word.At.Anchor, ObjectSize)))
        return;
    }
    if (MemoryObject::Edge *Edge = followUntyped(Word, LoadKind::Integer, By))
      Found.push_back(
          {Word.At, PointsToSet(Edge->To).atMost(PointsTo::Number)});
  };
  if (T.At.Anchor % PointerSize || T.At.Stride % PointerSize)
    return Found;
  if (Size > LongCopy)
    Add(T + StridedInterval::steps(PointerSize, Size / PointerSize));
  else
    for (int64_t At = 0; At + PointerSize <= Size; At += PointerSize)
      Add(T + StridedInterval::exactly(At));
  return Found;
}

/// The name of the pointer at \p Offset, if one class that \p Object is cast to
/// has it.
static std::string nameOfUntyped(const MemoryObject &Object, int64_t Offset,
                                 TypeLayouts &Types) {
  std::set<std::string> Names;
  for (uint32_t Cast : Object.Use.Casts)
    for (const PointerField &S : Types.flatTypeOf(Cast).PointerFields)
      if (int64_t(S.Link.Offset) == Offset && S.Link.Dimensions.empty())
        Names.insert(S.Link.Path);
  return Names.size() == 1 && Object.Use.InBlock
             ? *Names.begin()
             : ".(byte " + std::to_string(Offset) + ")";
}

/// The kernel loads a pointer from where the type has none, as from the storage
/// of a type-erasing class, or from a member of a derived class.
MemoryObject::Edge *AbstractMemory::followUntyped(const PointsTo &T,
                                                  LoadKind What, Access By) {
  MemoryObject &Object = *T.Object;
  PointerField Untyped;
  Untyped.Link.Type = Types.untypedPointer();
  Untyped.Link.Doubtful = UsesHeap;
  const bool IsTable = What == LoadKind::TablePointer;
  auto Follow = [&](int64_t Offset, int64_t Key) -> MemoryObject::Edge & {
    Untyped.Link.Offset = Offset;
    Untyped.Link.Path = IsTable ? "" : nameOfUntyped(Object, Offset, Types);
    MemoryObject::Edge &Edge =
        follow(Object, Key - (IsTable ? 3 * Unbounded : 0), Untyped,
               IsTable ? MemoryObject::Code : MemoryObject::Pointee, By);
    Edge.Loaded = true;
    return Edge;
  };

  if (constexpr int64_t LongestStride = 1 << 24;
      Object.Use.InBlock &&
      (T.At.Hi - T.At.Lo >= LongestStride || T.At.Stride % PointerSize)) {
    bool IsAligned = T.At.Stride >= PointerSize &&
                     T.At.Stride < LongestStride &&
                     T.At.Hi - T.At.Lo >= LongestStride;
    int64_t Stride = IsAligned ? T.At.Stride : PointerSize;
    int64_t Offset = IsAligned ? mod(T.At.Anchor, Stride) : 0;
    Untyped.Link.Stride = Stride;
    return &Follow(Offset, Stride * LongestStride + Offset - 4 * Unbounded);
  }

  Interval Bytes = T.bytes(PointerSize);
  if (Object.isArray() || Object.Complete || !T.At.isBounded())
    Bytes = {std::max<int64_t>(Bytes.Begin, 0),
             std::min<int64_t>(Bytes.End, int64_t(Object.Use.Size))};
  // A virtual table pointer is aligned, whatever has moved `this`.
  std::optional<StridedInterval> At =
      (IsTable && T.At.Stride % PointerSize
           ? StridedInterval::multiplesOf(PointerSize)
           : T.At)
          .within(Bytes.Begin, Bytes.End - PointerSize);
  if (!At || At->Stride % PointerSize) {
    // With heap.cfg, a load outside a whole object is one for a larger object.
    Object.Use.HidesPointers |=
        What != LoadKind::Integer && !(UsesHeap && Object.Complete && !At);
    return nullptr;
  }
  MemoryObject::Edge &Edge = Follow(At->Lo, At->Lo - 2 * Unbounded);
  format::Link &Known = Edge.Through.Link;
  Known.Loaded.cover(At->bytes(PointerSize));
  if (At->isExact())
    return &Edge;
  for (const format::Dimension &D : Known.Dimensions)
    At = At->join(StridedInterval::exactly(At->Lo) +
                  StridedInterval::steps(int64_t(D.Stride), D.Count));
  Known.Path = Untyped.Link.Path + "[]";
  Known.Dimensions = {
      {uint64_t((At->Hi - At->Lo) / At->Stride + 1), uint64_t(At->Stride)}};
  return &Edge;
}

SmallVector<MemoryObject *>
AbstractMemory::codePointersAt(const PointsTo &T, LoadKind What, Access By) {
  SmallVector<MemoryObject *> Found;
  const MemoryObject &Object = *T.Object;
  if (Object.Kind < MemoryObject::Argument || !Object.hasOffsets() ||
      Object.Kind == MemoryObject::Code || Object.MadeByDevice)
    return Found;
  bool IsDeclared = false;
  forEachDeclared(T, PointerSize, By, [&](MemoryObject::Edge &Edge, auto &) {
    IsDeclared = Edge.Loaded = true;
    if (What == LoadKind::Pointer
            ? Edge.To->Kind >= MemoryObject::Pointee
            : Types[Edge.Through.Link.Type].Kind == TypeKind::VTable)
      Found.push_back(Edge.To);
  });
  // A call through a pointer to a member loads one from any object.
  if (isDescribed(T, PointerSize) &&
      (IsDeclared || (What == LoadKind::TablePointer &&
                      Types.hasNumberAt(Object.Type, T.At.Anchor))))
    return Found;
  if (MemoryObject::Edge *Untyped = followUntyped(T, What, By);
      Untyped && Untyped->To->hasOffsets())
    Found.push_back(Untyped->To);
  return Found;
}

/// The name of an IR struct, without its scopes and Clang's suffixes.
static StringRef identifierOf(const StructType &Struct) {
  StringRef Name = Struct.hasName() ? Struct.getName() : "";
  Name = Name.split('.').second.split('.').first;
  return Name.substr(Name.rfind(':') + 1);
}

bool AbstractMemory::isSentinel(const PointsTo &T,
                                const StructType &Node) const {
  if (!UsesHeap || T.Object->Kind < MemoryObject::Argument || !T.At.isExact())
    return false;
  SmallVector<StringRef> Names;
  for (const auto *Part = &Node; Part;
       Part = Part->getNumElements()
                  ? dyn_cast<StructType>(Part->getElementType(0))
                  : nullptr)
    Names.push_back(identifierOf(*Part));
  return Names.size() > 1 && Types.hasOnlyBaseAt(T.Object->Type, T.At.Anchor,
                                                 Names, T.Object->Complete);
}

MemoryObject *AbstractMemory::viewOf(MemoryObject &Holder, MemoryObject &Code,
                                     uint32_t Index, int64_t Offset,
                                     uint32_t Type) {
  const bool MadeByDevice = Index == None && Code.Kind == MemoryObject::Code &&
                            Types[Code.link().Type].Kind != TypeKind::Code;
  MemoryObject *&View = Code.Cases[{Index, Offset}].View;
  // A view has no address of its own, so it needs all of a parameter as it is.
  Holder.NeedsGlobalMemory = Holder.Indexed = true;
  if (View)
    return View;
  // Of a holder without a type, nothing but the code address tells.
  MemoryObject *Unshared = nullptr;
  MemoryObject *&Shared = Holder.Use.InBlock && Holder.Type == None
                              ? SharedViews[{Index - MadeByDevice, Offset}]
                              : Unshared;
  if (Shared) {
    Shared->HasOtherParents = true;
    return View = Shared;
  }
  View = Shared =
      create(Holder.Kind == MemoryObject::Argument ? MemoryObject::Argument
             : UsesHeap                            ? MemoryObject::Pointee
                                                   : MemoryObject::Referent,
             nullptr, Type);
  View->Use.IsView = true;
  View->Use.Type = Type;
  View->Complete = false;
  View->ViewFor = Index;
  View->MadeByDevice = MadeByDevice;
  View->Parent = Code.Parent;
  View->EdgeInParent = Code.EdgeInParent;
  return View;
}
