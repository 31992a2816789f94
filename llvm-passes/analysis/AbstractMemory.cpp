//===- AbstractMemory.cpp - The objects that a kernel can reach -----------===//

#include "llvm-passes/analysis/AbstractMemory.h"

using namespace ferry;
using namespace llvm;
using format::Interval;
using format::TypeKind;

namespace {
constexpr int64_t PointerSize = 8;
/// A bound that has moved this often is given up.
constexpr unsigned GrowthLimit = 3;
/// Past this many cells in an object, new ones are merged with the last.
constexpr unsigned CellLimit = 256;
/// Past this many host objects, a slot of a type gets one target in all.
constexpr unsigned HostObjectLimit = 4096;
} // namespace

/// The elements that are reached from \p From by going \p Elements further.
static uint8_t advance(uint8_t From, int64_t Elements) {
  if (!Elements)
    return From;
  uint8_t Ahead = Elements > 0 ? Target::After : Target::Before;
  return From & ~(Ahead | Target::Same) ? uint8_t(Target::Anywhere) : Ahead;
}

Target Target::operator+(const Offsets &Step) const {
  Target Sum = {Object, At, Element};
  if (Object->Kind == MemoryObject::Unknown)
    return Sum;
  if (!Object->isArray()) {
    Sum.At = At + Step;
    return Sum;
  }

  auto Size = static_cast<int64_t>(Object->Use.Size);
  if (!Step.isExact() && Step.Stride % Size == 0) {
    Sum.At = At + Offsets::exactly(Step.Anchor);
    Sum.Element = Anywhere;
  } else {
    Sum.At = At + Step;
  }
  int64_t Elements = divideFloorSigned(Sum.At.Anchor, Size);
  Sum.At = Sum.At + Offsets::exactly(-Elements * Size);
  Sum.Element = advance(Sum.Element, Elements);
  if (Sum.At.Lo < 0 || Sum.At.Hi >= Size) {
    Sum.At = {Sum.At.Anchor, std::gcd(Sum.At.Stride, Size), 0, Size - 1};
    Sum.Element = Anywhere;
  }
  return Sum;
}

bool TargetSet::add(const Target &T) {
  auto *Known = find_if(*this, [&](auto &K) { return K.Object == T.Object; });
  if (Known == end()) {
    push_back({T.Object, T.At, T.Element});
    return true;
  }
  Offsets Joined = Known->At.join(T.At);
  if (Joined == Known->At && !(T.Element & ~Known->Element))
    return false;
  if (!T.Object->isArray() && ++Known->TimesGrown > GrowthLimit) {
    if (Joined.Lo < Known->At.Lo)
      Joined.Lo = -Offsets::Far;
    if (Joined.Hi > Known->At.Hi)
      Joined.Hi = Offsets::Far;
  }
  Known->At = Joined;
  Known->Element |= T.Element;
  return true;
}

bool TargetSet::add(const TargetSet &Others) {
  bool Grew = false;
  for (const Target &T : Others)
    Grew |= add(T);
  return Grew;
}

TargetSet TargetSet::operator+(const Offsets &Step) const {
  TargetSet Sum;
  for (const Target &T : *this)
    Sum.push_back(T + Step);
  return Sum;
}

AbstractMemory::AbstractMemory(TypeSlots &Types) : Types(Types) {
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
    Object.Use.WriteBack = Types.shapeOf(Type).WriteBack;
  }
  Object.Complete = Object.Use.Size && (Kind == MemoryObject::Variable ||
                                        Kind == MemoryObject::Argument);
  HostObjects += Object.isHostData();
  return &Object;
}

/// An index may run over the end of a row, so it counts for the whole array.
Interval AbstractMemory::bytesAt(const Target &T, int64_t Size) const {
  Interval Bytes = T.At.bytes(Size);
  if (!T.At.isExact())
    for (int64_t Edge : {Bytes.Begin, Bytes.End - 1})
      Bytes.cover(Types.arrayAround(T.Object->Type, Edge));
  return Bytes;
}

/// Records an access, and returns the bytes that it is taken to touch.
Interval AbstractMemory::touch(const Target &T, int64_t Size, Access By) {
  MemoryObject &Object = *T.Object;
  if (Object.Kind < MemoryObject::Argument)
    return {};
  if (Object.FirstAccess.empty())
    Object.FirstAccess = By.trail();
  Object.Indexed |= !T.At.isExact() || Size == Offsets::Far;

  format::Node &Use = Object.Use;
  const auto ObjectSize = static_cast<int64_t>(Use.Size);
  Interval Bytes = bytesAt(T, Size);
  bool Outside = Bytes.Begin < 0 || Bytes.End > ObjectSize;
  bool KeepInside = true;
  if (Object.isArray()) {
    Use.Forward |= (T.Element & ~Target::Before) != 0;
    Use.Backward |= (T.Element & Target::Before) != 0;
    Use.AccessedOutOfObject |= Outside || T.Element != Target::Same;
    if (Outside)
      Bytes = {0, ObjectSize};
  } else if (Outside && !Object.Complete) {
    // A reference to a base class can be cast to the derived one. Known
    // offsets say how much more to copy; after unknown ones nobody can tell.
    bool StartsInside = T.At.Anchor >= 0 && T.At.Anchor < ObjectSize;
    bool Bounded = T.At.isBounded() && Size < Offsets::Far;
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

void AbstractMemory::noteWrite(const Target &T, int64_t Size, Access By) {
  Interval Bytes = touch(T, Size, By);
  if (!T.Object->isHostData())
    return;
  T.Object->Use.Written.cover(Bytes);
  auto [Entry, IsNew] = T.Object->Writes.try_emplace(By.Instruction);
  MemoryObject::Write &W = Entry->second;
  if (IsNew)
    W = {T.At, Size, By.trail()};
  W.At = W.At.join(T.At);
  // The runtime must know each pointer that the kernel may overwrite.
  if (Size >= PointerSize)
    for (MemoryObject::Cell &Overwritten : declaredPointers(T, Size))
      Overwritten.Holds.front().Object->Use.AddressSignificant = true;
}

MemoryObject *AbstractMemory::follow(MemoryObject &From, int64_t Key,
                                     const Slot &Through, Interval Loaded) {
  const format::Type &Type = Types[Through.Link.Type];
  MemoryObject::Origin Kind =
      Type.Kind == TypeKind::Reference   ? MemoryObject::Referent
      : Type.Kind == TypeKind::Container ? MemoryObject::Contents
      : Type.Kind == TypeKind::Pointer   ? MemoryObject::Pointee
                                         : MemoryObject::Code;
  if (From.Kind == MemoryObject::Argument && Kind >= MemoryObject::Pointee)
    return unknown();

  auto [Entry, IsNew] = From.Edges.try_emplace(Key);
  MemoryObject::Edge &Edge = Entry->second;
  if (IsNew) {
    Edge.Through = Through;
    // A recursive type leads back to the object made for this slot before.
    for (MemoryObject *Up = &From; Up->Parent && !Edge.To; Up = Up->Parent)
      if (Up->SlotInParent == Key && Up->Parent->Type == From.Type)
        Edge.To = Up;
    MemoryObject *&First = FirstOfSlot[{From.Type, Key}];
    if (!Edge.To && HostObjects > HostObjectLimit)
      Edge.To = First;
    if (!Edge.To) {
      Edge.To = First = create(Kind, nullptr, Type.Element);
      Edge.To->Parent = &From;
      Edge.To->SlotInParent = Key;
      Edge.To->Complete = Through.Link.HostLocal;
    }
  }
  Edge.Through.Link.Loaded.cover(Loaded);
  return Edge.To;
}

SmallVector<MemoryObject::Cell>
AbstractMemory::declaredPointers(const Target &T, int64_t Size) {
  SmallVector<MemoryObject::Cell> Found;
  MemoryObject &Object = *T.Object;
  Offsets At = T.At;
  if (Object.isArray() && At.bytes(Size).End > int64_t(Object.Use.Size) &&
      Size > PointerSize) {
    At = {};
    Size = static_cast<int64_t>(Object.Use.Size);
  }
  for (auto [Index, S] : enumerate(Types.shapeOf(Object.Type).Slots))
    for (const Offsets &Pointer : S.Pointers)
      if (At.mayOverlap(Size, Pointer, PointerSize))
        Found.push_back(
            {Pointer, TargetSet(follow(Object, static_cast<int64_t>(Index), S,
                                       bytesAt({&Object, At}, Size)))});
  return Found;
}

/// The kernel loads a pointer from where the type has none, as from the
/// storage of a type-erasing class.
MemoryObject *AbstractMemory::followUntyped(const Target &T) {
  MemoryObject &Object = *T.Object;
  if (Object.Kind == MemoryObject::Code)
    return &Object;
  const auto Size = static_cast<int64_t>(Object.Use.Size);
  if (!Object.isHostData() || T.At.Anchor < 0 || T.At.Stride % PointerSize ||
      (Object.isArray() && T.At.Anchor + PointerSize > Size))
    return unknown();

  Slot Untyped;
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

TargetSet AbstractMemory::load(const TargetSet &From, int64_t Size,
                               Loading What, Access By) {
  TargetSet Result;
  for (const Target &T : From) {
    MemoryObject &Object = *T.Object;
    touch(T, Size, By);
    if (What == Loading::Other)
      continue;
    if (What == Loading::Pointer && Object.Escaped && !Object.isHostData())
      Result.add(TargetSet(unknown()));
    if (Object.Kind == MemoryObject::Unknown)
      continue;

    Object.Readers.insert(By.User);
    TargetSet Found;
    for (const MemoryObject::Cell &C : Object.Cells) {
      bool Certain = Size == 1 || (T.At.isExact() && C.At.isExact());
      if (T.At.mayOverlap(Size, C.At, PointerSize) &&
          (Size >= PointerSize || Certain))
        Found.add(C.Holds);
    }
    if (Size < PointerSize) {
      // A pointer is taken apart, and may be put together anywhere.
      erase_if(Found,
               [](const Target &Part) { return !Part.Object->isHostData(); });
      escape(Found, /*Lost=*/false, By);
      continue;
    }
    Result.add(Found);

    if (What == Loading::Integer && !T.At.isExact())
      continue;
    SmallVector<MemoryObject::Cell> Declared = declaredPointers(T, Size);
    for (const MemoryObject::Cell &C : Declared)
      Result.add(C.Holds);
    if (What == Loading::Pointer && Declared.empty() &&
        Object.Kind >= MemoryObject::Argument)
      Result.add(TargetSet(followUntyped(T)));
  }
  return Result;
}

bool AbstractMemory::addCell(MemoryObject &Object, const Offsets &At,
                             const TargetSet &Value) {
  auto *Cell = find_if(Object.Cells, [&](auto &C) { return C.At == At; });
  bool Grew = false;
  if (Cell == Object.Cells.end() && Object.Cells.size() >= CellLimit) {
    Cell = &Object.Cells.back();
    Grew = !(Cell->At == Offsets::multiplesOf(1));
    Cell->At = Offsets::multiplesOf(1);
  } else if (Cell == Object.Cells.end()) {
    Cell = &Object.Cells.emplace_back();
    Cell->At = At;
  }
  return Cell->Holds.add(Value) || Grew;
}

void AbstractMemory::seed(MemoryObject &Object, int64_t Offset,
                          const TargetSet &Value) {
  if (!Value.empty())
    addCell(Object, Offsets::exactly(Offset), Value);
}

void AbstractMemory::put(MemoryObject &Object, const Offsets &At,
                         const TargetSet &Value, Access By) {
  if (Value.empty())
    return;
  if (Object.Kind != MemoryObject::Unknown && addCell(Object, At, Value))
    for (MemoryUser *Reader : Object.Readers)
      Reader->invalidate();
  if (Object.Escaped || Object.isHostData())
    escape(Value, /*Lost=*/Object.Kind != MemoryObject::Local, By);
}

void AbstractMemory::store(const TargetSet &To, int64_t Size,
                           const TargetSet &Value, Access By) {
  for (const Target &T : To) {
    noteWrite(T, Size, By);
    put(*T.Object,
        T.At +
            Offsets::steps(PointerSize, Value.empty() ? 0 : Size / PointerSize),
        Value, By);
  }
}

void AbstractMemory::copy(const TargetSet &To, const TargetSet &From,
                          int64_t Size, Access By) {
  // The pointers that are copied, by their offset in the copied bytes.
  SmallVector<MemoryObject::Cell> Moved;
  const Offsets Everywhere = Offsets{0, 1, 0, Size - 1};
  for (const Target &T : From) {
    MemoryObject &Object = *T.Object;
    touch(T, Size, By);
    if (Size < PointerSize)
      continue;
    if (Object.Escaped && !Object.isHostData())
      Moved.push_back({Everywhere, TargetSet(unknown())});
    if (Object.Kind == MemoryObject::Unknown)
      continue;

    Object.Readers.insert(By.User);
    SmallVector<MemoryObject::Cell> Found = declaredPointers(T, Size);
    for (const MemoryObject::Cell &C : Object.Cells)
      if (T.At.mayOverlap(Size, C.At, PointerSize))
        Found.push_back(C);
    for (MemoryObject::Cell &C : Found) {
      Offsets At = C.At + -T.At;
      if (Object.isArray() && Size > int64_t(Object.Use.Size))
        At = At + Offsets::multiplesOf(static_cast<int64_t>(Object.Use.Size));
      At.Lo = std::max<int64_t>(At.Lo, 0);
      if (Size < Offsets::Far)
        At.Hi = std::min(At.Hi, Size - PointerSize);
      if (At.Stride > At.Hi - At.Lo && At.Stride) {
        // Only one offset of the many is left.
        int64_t Ahead = (At.Anchor - At.Lo) % At.Stride;
        At = Offsets::exactly(At.Lo + (Ahead + At.Stride) % At.Stride);
      }
      Moved.push_back({At, std::move(C.Holds)});
    }
  }
  for (const Target &T : To) {
    noteWrite(T, Size, By);
    for (const MemoryObject::Cell &C : Moved)
      put(*T.Object, (T + C.At).At, C.Holds, By);
  }
}

void AbstractMemory::escape(const TargetSet &Pointers, bool Lost, Access By) {
  TargetSet Pending = Pointers;
  while (!Pending.empty()) {
    Target T = Pending.pop_back_val();
    MemoryObject &Object = *T.Object;
    if (Lost && Object.isHostData() && Object.LostAt.empty())
      Object.LostAt = By.trail();
    if (std::exchange(Object.Escaped, true))
      continue;

    for (MemoryUser *Reader : Object.Readers)
      Reader->invalidate();
    for (const MemoryObject::Cell &C : Object.Cells)
      Pending.append(C.Holds);
    if (Object.Kind < MemoryObject::Argument)
      continue;
    Target Whole = {&Object, {}};
    auto Size = static_cast<int64_t>(Object.Use.Size);
    touch(Whole, Size, By);
    Object.NeedsGlobal = Object.Indexed = Object.Use.AddressSignificant = true;
    // What a raw pointer leads to is nearly always the device's own business.
    if (Object.Kind >= MemoryObject::Pointee)
      continue;
    for (const MemoryObject::Cell &C : declaredPointers(Whole, Size))
      if (C.Holds.front().Object->Kind != MemoryObject::Code)
        Pending.append(C.Holds);
  }
}

void AbstractMemory::compare(const TargetSet &Left, const TargetSet &Right) {
  for (const Target &L : Left)
    for (const Target &R : Right)
      if (L.Object != R.Object && L.Object->isHostData() &&
          R.Object->isHostData())
        L.Object->Use.AddressSignificant = R.Object->Use.AddressSignificant =
            true;
}
