//===- AbstractMemory.cpp - The objects that a kernel can reach -----------===//

#include "llvm-passes/analysis/AbstractMemory.h"

#include "llvm/IR/GlobalVariable.h"

using namespace ferry;
using namespace llvm;
using format::Interval;
using format::TypeKind;

namespace {
/// Past this many cells in an object, new ones are merged with the last.
constexpr unsigned CellLimit = 256;
} // namespace

AbstractMemory::AbstractMemory(TypeLayouts &Types,
                               std::set<PassedPointer> Followed, bool UsesHeap)
    : Types(Types), Followed(std::move(Followed)), UsesHeap(UsesHeap) {
  create(MemoryObject::Unknown);
}

MemoryObject *AbstractMemory::create(MemoryObject::Origin Kind,
                                     const Value *Source, uint32_t Type) {
  MemoryObject &Object = Objects.emplace_back();
  Object.Kind = Kind;
  Object.Source = Source;
  Object.Type = Type;
  Object.Use.InBlock = UsesHeap && Kind == MemoryObject::Pointee;
  Object.Use.Size = Object.isArray();
  if (Type != format::None) {
    Object.Use.Size = std::max(Object.Use.Size, Types[Type].Size);
    Object.Use.Align = Types[Type].Align;
    for (const MarkedField &Marked : Types.flatTypeOf(Type).Marked)
      Object.Use.WriteBack.push_back(Marked.At.bytes(Marked.Size));
  }
  Object.Escaped = !Object.hasOffsets();
  // A variable's initializer can give its flexible array member elements.
  Object.Complete =
      Object.Use.Size && !Types.flexibleArrayOf(Type, /*OrOfOne=*/false) &&
      (Kind == MemoryObject::Variable || Kind == MemoryObject::Argument);
  HostObjects += Object.isHostData();
  return &Object;
}

void AbstractMemory::guessArray(PointsTo &T) const {
  if (!T.At.isExact())
    return;
  int64_t At = T.At.Anchor;
  auto [Array, ElementSize] = Types.arrayAround(T.Object->Type, At);
  T.Array = {};
  if (!ElementSize)
    return;
  // It may as well be the end of the array before.
  Array.cover(Types.arrayAround(T.Object->Type, At - 1).Bytes);
  T.Array = {StridedInterval::exactly(Array.Begin), int64_t(Array.size()),
             ElementSize, At - Array.Begin, At - Array.Begin};
}

void AbstractMemory::useAs(const PointsTo &T, StringRef Name, uint64_t Size,
                           bool TakesPointer) {
  format::Node &Use = T.Object->Use;
  if (!T.Object->isHostData() || T.Is != PointsTo::Address)
    return;
  for (uint32_t Type : Types.castTargets(Name, Size)) {
    if (!is_contained(Use.Casts, Type))
      Use.Casts.push_back(Type);
    recordVariant(T, Type, /*IsCertain=*/false);
  }
  // Links are within one element, and this is larger.
  Use.HidesPointers |= TakesPointer && T.Object->isArray() && Size > Use.Size;
}

/// Code may index past the end of a row into the next one, and from `lo[3]`
/// into `hi[3]`. So an access of unknown place or length covers the outermost
/// array around it, and the members of the same type beside that.
Interval AbstractMemory::bytesAt(const PointsTo &T, int64_t Size) const {
  Interval Bytes = T.bytes(Size);
  if (T.At.isExact() && Size < StridedInterval::Unbounded)
    return Bytes;
  for (int64_t Edge : {Bytes.Begin, Bytes.End - 1})
    Bytes.cover(Types.arrayAround(T.Object->Type, Edge).Bytes);
  return Types.withLikeNeighbors(T.Object->Type, Bytes);
}

/// Records an access, and returns the bytes that it is taken to touch.
Interval AbstractMemory::recordAccess(const PointsTo &T, int64_t Size,
                                      Access By) {
  MemoryObject &Object = *T.Object;
  if (Object.Kind < MemoryObject::Argument)
    return {};
  if (Object.FirstAccess.empty())
    Object.FirstAccess = By.callChain();
  Object.Indexed |= !T.At.isExact() || Size == StridedInterval::Unbounded;

  format::Node &Use = Object.Use;
  if (Object.Kind == MemoryObject::Passed) {
    Use.Forward = true;
    return {};
  }
  const auto ObjectSize = static_cast<int64_t>(Use.Size);
  Interval Bytes = bytesAt(T, Size);
  bool Outside = Bytes.Begin < 0 || Bytes.End > ObjectSize;
  bool KeepInside = true;
  if (Object.isArray()) {
    Use.Forward |= (T.Element & ~PointsTo::Before) != 0;
    Use.Backward |= (T.Element & PointsTo::Before) != 0;
    Use.AccessedOutOfObject |= Outside || T.Element != PointsTo::Same;
    if (Outside)
      Bytes = {0, ObjectSize};
  } else if (Use.InBlock) {
    Use.Forward |= Bytes.End > 0;
    Use.Backward |= Bytes.Begin < 0;
    KeepInside = Bytes.Begin <= -StridedInterval::Unbounded / 2 ||
                 Bytes.End >= StridedInterval::Unbounded / 2;
    Use.AccessedOutOfObject |= KeepInside;
    if (KeepInside)
      Bytes = {0, std::max<int64_t>(ObjectSize, 1)};
    Use.Accessed.cover(Bytes);
    return Bytes;
  } else if (Outside && !Object.Complete) {
    // A reference to a base class can be cast to the derived one. Known
    // offsets say how much more to copy, and otherwise only the launch can.
    KeepInside = Bytes.Begin <= -StridedInterval::Unbounded ||
                 Bytes.End >= StridedInterval::Unbounded;
    bool StartsInside =
        T.At.Anchor >= 0 &&
        T.At.Anchor < Types.flexibleArrayOf(Object.Type, /*OrOfOne=*/true)
                          .value_or(ObjectSize);
    bool Leaves = !StartsInside || T.At.Stride >= ObjectSize;
    if (Object.Kind == MemoryObject::Referent)
      Use.MayOverrun |= KeepInside && !Leaves;
    Use.AccessedOutOfObject |= KeepInside && Leaves;
  }
  if (KeepInside)
    Bytes = {std::max<int64_t>(Bytes.Begin, 0),
             std::min(Bytes.End, ObjectSize)};
  // What seems to miss the object cannot be told from a mistaken offset.
  if (Bytes.empty() && Size)
    Bytes = {0, ObjectSize};
  Use.Accessed.cover(Bytes);
  return Bytes;
}

void AbstractMemory::recordRead(const PointsTo &T, int64_t Size, Access By) {
  T.Object->Read.cover(recordAccess(T, Size, By));
}

void AbstractMemory::recordWrite(const PointsTo &T, int64_t Size, Access By) {
  Interval Bytes = recordAccess(T, Size, By);
  MemoryObject &Object = *T.Object;
  if (Object.Kind < MemoryObject::Argument || By.User->isDead(*By.Instruction))
    return;
  if (!Object.isHostData()) {
    if (Object.FirstAssignment.empty())
      Object.FirstAssignment = By.callChain();
    return Object.Assigned.cover(Bytes);
  }
  uint64_t Unit = Size < StridedInterval::Unbounded
                      ? MinAlign(Size, std::min<uint64_t>(By.Alignment, 8))
                      : 1;
  if (Object.Writes.empty() || Unit < Object.Use.WriteUnit)
    Object.Use.WriteUnit = Unit;
  Object.Use.Written.cover(Bytes);
  auto [Entry, IsNew] = Object.Writes.try_emplace(By.Instruction);
  MemoryObject::Write &W = Entry->second;
  if (IsNew)
    W = {{}, Size, By.callChain(), By.User->isRunByAllThreads(*By.Instruction)};
  W.Size = std::max(W.Size, Size);
  W.At.add(T, PointsToSet::Widening::Off);
}

PointsToSet AbstractMemory::load(const PointsToSet &From, int64_t Size,
                                 LoadKind What, Access By) {
  constexpr auto Exactly = PointsToSet::Widening::Off;
  const bool IsPointer = What <= LoadKind::TablePointer;
  PointsToSet Result;
  for (const PointsTo &T : From) {
    MemoryObject &Object = *T.Object;
    if (T.Is != PointsTo::Address || StepsLeft < 0)
      continue;
    recordRead(T, Size, By);
    if (IsPointer && Object.holdsUnknownPointers())
      Result.add(PointsToSet(unknown()));
    if (!Object.hasOffsets())
      continue;

    Object.Readers.insert(By.User);
    for (const MemoryObject::Cell &C : Object.Cells)
      if (T.mayOverlap(Size, C.At, C.Size)) {
        StepsLeft -= static_cast<int64_t>(C.Pointees.size());
        Result.add(IsPointer ? C.Pointees.asAddresses() : C.Pointees, Exactly);
      }

    if (What == LoadKind::TablePointer) {
      for (MemoryObject *Table : codePointersAt(T, What, By))
        Result.add(PointsToSet(Table), Exactly);
      continue;
    }
    // Code that reads a union byte by byte does not care which member is live.
    SmallVector<MemoryObject::Cell> Declared =
        declaredPointers(T, Size,
                         IsPointer   ? PointsTo::Address
                         : Size == 1 ? PointsTo::Stray
                                     : PointsTo::Number,
                         By);
    if (!IsPointer && all_of(Declared, [](const MemoryObject::Cell &C) {
          return C.Pointees.front().Is <= PointsTo::Stray;
        }))
      recordNumber(T, Size, By);
    bool IsWhole = IsPointer || (Size >= PointerSize && T.At.isExact());
    // No loop over an array without pointers loads one.
    if (IsPointer && all_of(Declared, [](const MemoryObject::Cell &C) {
          return C.Pointees.front().Is == PointsTo::Stray;
        }))
      for (MemoryObject::Cell &C : Declared)
        C.Pointees = C.Pointees.asAddresses();
    for (const MemoryObject::Cell &C : Declared)
      Result.add(IsWhole ? C.Pointees : C.Pointees.atMost(PointsTo::Piece),
                 Exactly);
    if (Object.Kind == MemoryObject::Code) {
      Object.Use.Called = true;
      if (IsPointer)
        Result.add(PointsToSet(&Object), Exactly);
    } else if (IsPointer && Object.Kind >= MemoryObject::Argument &&
               !Object.MadeByDevice &&
               (Declared.empty() ||
                (Object.Use.InBlock && !isDescribed(T, Size)))) {
      MemoryObject::Edge *Untyped = followUntyped(T, What, By);
      Result.add(PointsToSet(Untyped ? Untyped->To : unknown()), Exactly);
    } else if (What == LoadKind::Integer) {
      for (const MemoryObject::Cell &C : undeclaredPointers(T, Size, By))
        Result.add(C.Pointees, Exactly);
    }
  }
  recordKindOfLoad(Result, What, By);
  // What is in the place of a virtual table pointer is one, or is not used.
  if (What == LoadKind::TablePointer)
    erase_if(Result, [](const PointsTo &T) {
      return T.Object->Kind >= MemoryObject::Argument &&
             T.Object->Kind != MemoryObject::Code;
    });
  if (Size < PointerSize || What == LoadKind::FloatingPoint)
    erase_if(Result, [&](const PointsTo &T) { return T.Object == unknown(); });
  return What == LoadKind::FloatingPoint ? Result.atMost(PointsTo::Number)
                                         : Result;
}

bool AbstractMemory::addCell(MemoryObject &Object,
                             const MemoryObject::Cell &Added) {
  auto *Cell = find_if(Object.Cells, [&](auto &C) { return C.At == Added.At; });
  bool Grew = false;
  if (Cell == Object.Cells.end() && Object.Cells.size() >= CellLimit) {
    Limits.Cells = true;
    Cell = &Object.Cells.back();
    Grew = !(Cell->At == StridedInterval::multiplesOf(1));
    Cell->At = StridedInterval::multiplesOf(1);
  } else if (Cell == Object.Cells.end()) {
    Cell = &Object.Cells.emplace_back(MemoryObject::Cell{Added.At, {}, 0});
  }
  Grew |= Added.Size > Cell->Size;
  Cell->Size = std::max(Cell->Size, Added.Size);
  return Cell->Pointees.add(Added.Pointees) || Grew;
}

void AbstractMemory::initialize(MemoryObject &Object, int64_t Offset,
                                const PointsToSet &Value) {
  assert(!Object.isHostData() && "host data has no value until the launch");
  if (!Value.empty())
    addCell(Object, {StridedInterval::exactly(Offset), Value});
}

/// The runtime must find each pointer that the kernel may store in host data.
/// For the data pointers in objects of known types, those types are enough.
void AbstractMemory::noteStoredPointers(const PointsTo &To,
                                        const MemoryObject::Cell &Stored,
                                        Access By) {
  PointsTo At = To + Stored.At;
  PointsToSet Shared;
  bool IsKnown = false, IsCode = false;
  for (const PointsTo &T : Stored.Pointees) {
    const MemoryObject &Target = *T.Object;
    bool MayBeCode = Target.Kind == MemoryObject::Function ||
                     Target.Kind == MemoryObject::Code;
    if (T.Is >= PointsTo::Piece && (MayBeCode || Target.Use.InBlock))
      Shared.push_back(T);
    IsCode |= MayBeCode || (Target.Kind == MemoryObject::Device &&
                            Target.Source->getName().starts_with("_ZTV"));
    // A copy from device memory may have a pointer at any offset.
    IsKnown |= T.Is >= PointsTo::Piece
                   ? &Target != unknown() || Stored.At.Stride != 1
                   : Target.Use.InBlock;
  }
  bool IsDeclared = false;
  forEachDeclared(At, Stored.Size, By, [&](MemoryObject::Edge &Edge, auto &) {
    format::Link &Link = Edge.Through.Link;
    Link.Stored |= UsesHeap || Types[Link.Type].Kind == TypeKind::Code;
    IsDeclared = true;
    StoredPointers &Same = StoredByType[Link.Type];
    if (Same.Pointees.add(Shared))
      for (Dependent *Reader : Same.Readers)
        Reader->invalidate();
  });
  if (IsKnown && (UsesHeap || IsCode) && Stored.Size == PointerSize &&
      (!IsDeclared || !isDescribed(At, PointerSize)) &&
      !Types.hasNumberAt(To.Object->Type, At.At.Anchor))
    if (MemoryObject::Edge *Untyped =
            followUntyped(At, LoadKind::Pointer, By)) {
      Untyped->Through.Link.Stored = true;
      Untyped->To->Use.MayBeCode |= IsCode;
    }
}

void AbstractMemory::storePointers(const PointsTo &To,
                                   MemoryObject::Cell Stored, Access By) {
  MemoryObject &Object = *To.Object;
  StepsLeft -= static_cast<int64_t>(Stored.Pointees.size());
  if (Stored.Pointees.empty() || StepsLeft < 0 ||
      (UsesHeap && By.User->isDead(*By.Instruction)))
    return;
  if (Object.isHostData() && Object.Kind != MemoryObject::Code)
    noteStoredPointers(To, Stored, By);
  // An array's end is no place to store to.
  Stored.At =
      (To.toObjectOf(Stored.Size) + Stored.At).toObjectOf(Stored.Size).At;
  if (Object.hasOffsets() && addCell(Object, Stored))
    for (Dependent *Reader : Object.Readers)
      Reader->invalidate();
  for (const PointsTo &T : Stored.Pointees) {
    if (T.Is < PointsTo::Piece)
      continue;
    T.Object->SharedByThreads |= isa_and_nonnull<GlobalValue>(Object.Source);
    const auto *Variable = dyn_cast_or_null<GlobalVariable>(T.Object->Source);
    // The host will have this pointer, so it must be the host's constant.
    T.Object->ComparedWithHost |= T.Object->Kind == MemoryObject::Device &&
                                  Object.isHostData() &&
                                  (Object.Complete || isOwned(Object));
    Object.Use.HoldsAddresses |= T.Object->isHostData();
    Object.Use.HoldsDeviceAddresses |=
        T.Object->Kind == MemoryObject::Local ||
        (T.Object->Kind == MemoryObject::Device && Variable &&
         Variable->isConstant());
  }
  // Another path may lead to the same host object, and knows nothing of this
  // cell.
  if (Object.isHostData() || Object.Use.IsView)
    expose(Stored.Pointees, Exposure::Stored, By);
  else if (Object.Escaped)
    escape(Stored.Pointees, By);
  else if (Object.Inspected)
    inspect(Stored.Pointees, By);
}

void AbstractMemory::store(const PointsToSet &To, int64_t Size,
                           const PointsToSet &Value, Access By) {
  for (const PointsTo &T : To) {
    if (T.Is != PointsTo::Address)
      continue;
    recordWrite(T, Size, By);
    storePointers(
        T,
        {StridedInterval::steps(PointerSize, divideCeil(Size, PointerSize)),
         Value, std::min(Size, PointerSize)},
        By);
  }
}

void AbstractMemory::copy(const PointsToSet &To, const PointsToSet &From,
                          int64_t Size, Access By) {
  // The pointers that are copied, by their offset in the copied bytes.
  SmallVector<MemoryObject::Cell> Moved;
  for (const PointsTo &T : From) {
    MemoryObject &Object = *T.Object;
    if (T.Is != PointsTo::Address || !Size || StepsLeft < 0)
      continue;
    recordRead(T, Size, By);
    if (Object.holdsUnknownPointers() && Size >= PointerSize)
      Moved.push_back({{0, 1, 0, Size - PointerSize}, PointsToSet(unknown())});
    if (!Object.hasOffsets())
      continue;

    Object.Readers.insert(By.User);
    SmallVector<MemoryObject::Cell> Found =
        declaredPointers(T, Size, /*IfOverlaid=*/PointsTo::Number, By);
    Found.append(undeclaredPointers(T, Size, By));
    for (MemoryObject::Cell &C : Found)
      if (Size < PointerSize)
        C.Pointees = C.Pointees.atMost(PointsTo::Piece);
    for (const MemoryObject::Cell &C : Object.Cells)
      if (T.mayOverlap(Size, C.At, C.Size))
        Found.push_back(C);
    for (MemoryObject::Cell &C : Found) {
      StridedInterval At = C.At + -T.At;
      if (Object.isArray() && T.bytes(Size).End > int64_t(Object.Use.Size))
        At = At + StridedInterval::multiplesOf(
                      static_cast<int64_t>(Object.Use.Size));
      // A pointer that is cut off at the start leaves its rest there.
      int64_t Last = Size < StridedInterval::Unbounded ? Size - 1 : Size;
      if (std::optional<StridedInterval> Inside = At.within(0, Last))
        Moved.push_back({*Inside, C.Pointees, std::min(C.Size, Size)});
      if (At.within(1 - C.Size, -1))
        Moved.push_back({{}, C.Pointees, std::min(C.Size, Size)});
    }
  }
  for (const PointsTo &T : To) {
    if (T.Is != PointsTo::Address)
      continue;
    recordWrite(T, Size, By);
    for (MemoryObject::Cell C : Moved) {
      if (T.Object->Escaped || T.Object->isHostData())
        C.Pointees = C.outOfSight();
      storePointers(T, std::move(C), By);
    }
  }
}
