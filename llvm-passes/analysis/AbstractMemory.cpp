//===- AbstractMemory.cpp - The objects that a kernel can reach -----------===//

#include "llvm-passes/analysis/AbstractMemory.h"

using namespace ferry;
using namespace llvm;
using format::Interval;
using format::TypeKind;

namespace {
constexpr int64_t PointerSize = 8;
/// Past this many cells in an object, new ones are merged with the last.
constexpr unsigned CellLimit = 256;
/// Past this many host objects, all further instances of a pointer field share
/// one pointee.
constexpr unsigned HostObjectLimit = 4096;
} // namespace

AbstractMemory::AbstractMemory(TypeLayouts &Types) : Types(Types) {
  create(MemoryObject::Unknown)->Escaped = true;
}

MemoryObject *AbstractMemory::create(MemoryObject::Origin Kind,
                                     const Value *Source, uint32_t Type) {
  MemoryObject &Object = Objects.emplace_back();
  Object.Kind = Kind;
  Object.Source = Source;
  Object.Type = Type;
  Object.Use.Size = Object.isArray();
  if (Type != format::None) {
    Object.Use.Size = std::max(Object.Use.Size, Types[Type].Size);
    Object.Use.Align = Types[Type].Align;
    Object.Use.WriteBack = Types.flatTypeOf(Type).WriteBack;
  }
  Object.Complete = Object.Use.Size && (Kind == MemoryObject::Variable ||
                                        Kind == MemoryObject::Argument);
  HostObjects += Object.isHostData();
  return &Object;
}

/// Code may index past the end of a row into the next one, so an access at a
/// variable offset covers the outermost array around it.
Interval AbstractMemory::bytesAt(const PointsTo &T, int64_t Size) const {
  Interval Bytes = T.At.bytes(Size);
  if (!T.At.isExact())
    for (int64_t Edge : {Bytes.Begin, Bytes.End - 1})
      Bytes.cover(Types.arrayAround(T.Object->Type, Edge));
  return Bytes;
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
  } else if (Outside && !Object.Complete) {
    // A reference to a base class can be cast to the derived one. Known
    // offsets say how much more to copy. Unbounded ones are clipped.
    bool StartsInside = T.At.Anchor >= 0 && T.At.Anchor < ObjectSize;
    bool Bounded = T.At.isBounded() && Size < StridedInterval::Unbounded;
    KeepInside = !Bounded || (StartsInside && !T.At.isExact());
    Use.AccessedOutOfObject |=
        !Bounded && (!StartsInside || T.At.Stride >= ObjectSize);
  }
  if (KeepInside)
    Bytes = {std::max<int64_t>(Bytes.Begin, 0),
             std::min(Bytes.End, ObjectSize)};
  Use.Accessed.cover(Bytes);
  return Bytes;
}

void AbstractMemory::recordRead(const PointsTo &T, int64_t Size, Access By) {
  T.Object->Read.cover(recordAccess(T, Size, By));
}

void AbstractMemory::recordWrite(const PointsTo &T, int64_t Size, Access By) {
  Interval Bytes = recordAccess(T, Size, By);
  if (!T.Object->isHostData())
    return;
  T.Object->Use.Written.cover(Bytes);
  auto [Entry, IsNew] = T.Object->Writes.try_emplace(By.Instruction);
  MemoryObject::Write &W = Entry->second;
  if (IsNew)
    W = {T.At, Size, By.callChain()};
  W.At = W.At.join(T.At);
  // The runtime must know each pointer that the kernel may overwrite.
  if (Size >= PointerSize)
    for (MemoryObject::Cell &Overwritten : declaredPointers(T, Size))
      Overwritten.Pointees.front().Object->Use.AddressSignificant = true;
}

/// The object behind the pointer field \p Through of \p From, which is created
/// on the first load. \p Loaded are the bytes of \p From that were loaded.
MemoryObject *AbstractMemory::follow(MemoryObject &From, int64_t Key,
                                     const PointerField &Through,
                                     Interval Loaded) {
  assert(From.Kind >= MemoryObject::Argument &&
         "only the host's objects have pointer fields");
  const format::Type &Type = Types[Through.Link.Type];
  MemoryObject::Origin Kind =
      Type.Kind == TypeKind::Reference   ? MemoryObject::Referent
      : Type.Kind == TypeKind::Container ? MemoryObject::Contents
      : Type.Kind == TypeKind::Pointer   ? MemoryObject::Pointee
                                         : MemoryObject::Code;
  // A raw pointer in an argument is passed as it is, as in plain CUDA.
  if (From.Kind == MemoryObject::Argument && Kind >= MemoryObject::Pointee)
    return unknown();

  auto [Entry, IsNew] = From.Edges.try_emplace(Key);
  MemoryObject::Edge &Edge = Entry->second;
  if (IsNew) {
    Edge.Through = Through;
    // A recursive type leads back to the object made for this field before.
    for (MemoryObject *Up = &From; Up->Parent && !Edge.To; Up = Up->Parent)
      if (Up->EdgeInParent == Key && Up->Parent->Type == From.Type)
        Edge.To = Up;
    MemoryObject *&First = FirstOfField[{From.Type, Key}];
    if (!Edge.To && First && HostObjects > HostObjectLimit) {
      Edge.To = First;
      Limits.HostObjects = true;
    }
    if (!Edge.To) {
      Edge.To = First = create(Kind, nullptr, Type.Element);
      Edge.To->Parent = &From;
      Edge.To->EdgeInParent = Key;
      Edge.To->Complete = Through.Link.HostLocal;
    }
  }
  assert(Edge.To->isHostData() && Edge.To->Parent &&
         "an edge leads to host data other than a variable");
  Edge.Through.Link.Loaded.cover(Loaded);
  return Edge.To;
}

SmallVector<MemoryObject::Cell>
AbstractMemory::declaredPointers(const PointsTo &T, int64_t Size) {
  SmallVector<MemoryObject::Cell> Found;
  MemoryObject &Object = *T.Object;
  StridedInterval At = T.At;
  if (Object.isArray() && At.bytes(Size).End > int64_t(Object.Use.Size) &&
      Size > PointerSize) {
    At = {};
    Size = static_cast<int64_t>(Object.Use.Size);
  }
  for (auto [Index, S] : enumerate(Types.flatTypeOf(Object.Type).PointerFields))
    for (const StridedInterval &Pointer : S.Pointers)
      if (At.mayOverlap(Size, Pointer, PointerSize))
        Found.push_back(
            {Pointer, PointsToSet(follow(Object, static_cast<int64_t>(Index), S,
                                         bytesAt({&Object, At}, Size)))});
  return Found;
}

/// The kernel loads a pointer from where the type has none, as from the
/// storage of a type-erasing class.
MemoryObject *AbstractMemory::followUntyped(const PointsTo &T) {
  MemoryObject &Object = *T.Object;
  if (Object.Kind == MemoryObject::Code)
    return &Object;
  const auto Size = static_cast<int64_t>(Object.Use.Size);
  if (!Object.isHostData() || T.At.Anchor < 0 || T.At.Stride % PointerSize ||
      (Object.isArray() && T.At.Anchor + PointerSize > Size))
    return unknown();

  PointerField Untyped;
  Untyped.Link.Path = ".(byte " + std::to_string(T.At.Anchor) + ")";
  Untyped.Link.Type = Types.untypedPointer();
  Untyped.Link.Offset = T.At.Anchor;
  int64_t Key = -1 - T.At.Anchor;
  int64_t Last = std::min(T.At.Hi, Size - PointerSize);
  if (!T.At.isExact() && Last > T.At.Anchor) {
    Untyped.Link.Path += "[]";
    Untyped.Link.Dimensions.push_back(
        {uint64_t((Last - T.At.Anchor) / T.At.Stride + 1),
         uint64_t(T.At.Stride)});
  }
  MemoryObject *To = follow(Object, Key, Untyped, T.At.bytes(PointerSize));
  format::Link &Known = Object.Edges[Key].Through.Link;
  if (!Untyped.Link.Dimensions.empty()) {
    Known.Path = Untyped.Link.Path;
    Known.Dimensions = Untyped.Link.Dimensions;
  }
  return To;
}

PointsToSet AbstractMemory::load(const PointsToSet &From, int64_t Size,
                                 LoadKind What, Access By) {
  PointsToSet Result;
  for (const PointsTo &T : From) {
    MemoryObject &Object = *T.Object;
    recordRead(T, Size, By);
    if (What == LoadKind::Other)
      continue;
    if (What == LoadKind::Pointer && Object.Escaped && !Object.isHostData())
      Result.add(PointsToSet(unknown()));
    if (Object.Kind == MemoryObject::Unknown)
      continue;

    Object.Readers.insert(By.User);
    PointsToSet Found;
    for (const MemoryObject::Cell &C : Object.Cells) {
      bool Certain = Size == 1 || (T.At.isExact() && C.At.isExact());
      if (T.At.mayOverlap(Size, C.At, PointerSize) &&
          (Size >= PointerSize || Certain))
        Found.add(C.Pointees);
    }
    if (Size < PointerSize) {
      // Part of a pointer is loaded, and the whole could be rebuilt anywhere.
      erase_if(Found,
               [](const PointsTo &Part) { return !Part.Object->isHostData(); });
      escape(Found, /*MayBeCaptured=*/false, By);
      continue;
    }
    Result.add(Found);

    if (What == LoadKind::Integer && !T.At.isExact())
      continue;
    SmallVector<MemoryObject::Cell> Declared = declaredPointers(T, Size);
    for (const MemoryObject::Cell &C : Declared)
      Result.add(C.Pointees);
    if (What == LoadKind::Pointer && Declared.empty() &&
        Object.Kind >= MemoryObject::Argument)
      Result.add(PointsToSet(followUntyped(T)));
  }
  return Result;
}

bool AbstractMemory::addCell(MemoryObject &Object, const StridedInterval &At,
                             const PointsToSet &Value) {
  auto *Cell = find_if(Object.Cells, [&](auto &C) { return C.At == At; });
  bool Grew = false;
  if (Cell == Object.Cells.end() && Object.Cells.size() >= CellLimit) {
    Limits.Cells = true;
    Cell = &Object.Cells.back();
    Grew = !(Cell->At == StridedInterval::multiplesOf(1));
    Cell->At = StridedInterval::multiplesOf(1);
  } else if (Cell == Object.Cells.end()) {
    Cell = &Object.Cells.emplace_back();
    Cell->At = At;
  }
  return Cell->Pointees.add(Value) || Grew;
}

void AbstractMemory::initialize(MemoryObject &Object, int64_t Offset,
                                const PointsToSet &Value) {
  assert(!Object.isHostData() && "host data has no value until the launch");
  if (!Value.empty())
    addCell(Object, StridedInterval::exactly(Offset), Value);
}

void AbstractMemory::storePointers(MemoryObject &Object,
                                   const StridedInterval &At,
                                   const PointsToSet &Value, Access By) {
  if (Value.empty())
    return;
  if (Object.Kind != MemoryObject::Unknown && addCell(Object, At, Value))
    for (Dependent *Reader : Object.Readers)
      Reader->invalidate();
  if (Object.Escaped || Object.isHostData())
    escape(Value, /*MayBeCaptured=*/Object.Kind != MemoryObject::Local, By);
}

void AbstractMemory::store(const PointsToSet &To, int64_t Size,
                           const PointsToSet &Value, Access By) {
  for (const PointsTo &T : To) {
    recordWrite(T, Size, By);
    storePointers(
        *T.Object,
        T.At + StridedInterval::steps(PointerSize,
                                      Value.empty() ? 0 : Size / PointerSize),
        Value, By);
  }
}

void AbstractMemory::copy(const PointsToSet &To, const PointsToSet &From,
                          int64_t Size, Access By) {
  // The pointers that are copied, by their offset in the copied bytes.
  SmallVector<MemoryObject::Cell> Moved;
  const StridedInterval Everywhere = StridedInterval{0, 1, 0, Size - 1};
  for (const PointsTo &T : From) {
    MemoryObject &Object = *T.Object;
    recordRead(T, Size, By);
    if (Size < PointerSize)
      continue;
    if (Object.Escaped && !Object.isHostData())
      Moved.push_back({Everywhere, PointsToSet(unknown())});
    if (Object.Kind == MemoryObject::Unknown)
      continue;

    Object.Readers.insert(By.User);
    SmallVector<MemoryObject::Cell> Found = declaredPointers(T, Size);
    for (const MemoryObject::Cell &C : Object.Cells)
      if (T.At.mayOverlap(Size, C.At, PointerSize))
        Found.push_back(C);
    for (MemoryObject::Cell &C : Found) {
      StridedInterval At = C.At + -T.At;
      if (Object.isArray() && Size > int64_t(Object.Use.Size))
        At = At + StridedInterval::multiplesOf(
                      static_cast<int64_t>(Object.Use.Size));
      At.Lo = std::max<int64_t>(At.Lo, 0);
      if (Size < StridedInterval::Unbounded)
        At.Hi = std::min(At.Hi, Size - PointerSize);
      if (At.Stride > At.Hi - At.Lo && At.Stride) {
        // The stride leaves only one offset within the bounds.
        int64_t Ahead = (At.Anchor - At.Lo) % At.Stride;
        At = StridedInterval::exactly(At.Lo + (Ahead + At.Stride) % At.Stride);
      }
      Moved.push_back({At, std::move(C.Pointees)});
    }
  }
  for (const PointsTo &T : To) {
    recordWrite(T, Size, By);
    for (const MemoryObject::Cell &C : Moved)
      storePointers(*T.Object, (T + C.At).At, C.Pointees, By);
  }
}

void AbstractMemory::escape(const PointsToSet &Pointers, bool MayBeCaptured,
                            Access By) {
  PointsToSet Pending = Pointers;
  while (!Pending.empty()) {
    PointsTo T = Pending.pop_back_val();
    MemoryObject &Object = *T.Object;
    if (MayBeCaptured && Object.isHostData() && Object.CapturedAt.empty())
      Object.CapturedAt = By.callChain();
    if (std::exchange(Object.Escaped, true))
      continue;

    for (Dependent *Reader : Object.Readers)
      Reader->invalidate();
    for (const MemoryObject::Cell &C : Object.Cells)
      Pending.append(C.Pointees);
    if (Object.Kind < MemoryObject::Argument)
      continue;
    PointsTo Whole = {&Object, {}};
    auto Size = static_cast<int64_t>(Object.Use.Size);
    recordRead(Whole, Size, By);
    Object.NeedsGlobalMemory = Object.Indexed = Object.Use.AddressSignificant =
        true;
    // A raw pointer nearly always points to device memory, so the pointers
    // behind it are not followed.
    if (Object.Kind >= MemoryObject::Pointee)
      continue;
    for (const MemoryObject::Cell &C : declaredPointers(Whole, Size))
      if (C.Pointees.front().Object->Kind != MemoryObject::Code)
        Pending.append(C.Pointees);
  }
}

void AbstractMemory::compare(const PointsToSet &Left,
                             const PointsToSet &Right) {
  for (const PointsTo &L : Left)
    for (const PointsTo &R : Right)
      if (L.Object != R.Object && L.Object->isHostData() &&
          R.Object->isHostData())
        L.Object->Use.AddressSignificant = R.Object->Use.AddressSignificant =
            true;
}
