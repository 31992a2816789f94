//===- AddressUses.cpp - What a use of an address demands -----------------===//
//
// A copy differs from its original in its address. A kernel that only loads and
// stores cannot tell, so the runtime may copy part of an object, copy it twice,
// or pass it in a parameter. These parts of AbstractMemory take that freedom
// away where the kernel does more with an address:
//
//   it compares two              each object has one whole copy
//   it computes with the bits    the copy also has the same low bits
//   it hands it to unseen code   so has all that the object leads to, and any
//                                of it may be written
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/analysis/AbstractMemory.h"

using namespace ferry;
using namespace llvm;

void AbstractMemory::escape(const PointsToSet &Pointers, Access By) {
  for (const PointsTo &T : Pointers)
    T.Object->Use.Kept |= T.Object->Use.InBlock && T.Is == PointsTo::Address;
  expose(Pointers, Exposure::Unknown, By);
}

void AbstractMemory::inspect(const PointsToSet &Pointers, Access By) {
  expose(Pointers, Exposure::Read, By);
}

void AbstractMemory::expose(const PointsToSet &Pointers, Exposure How,
                            Access By) {
  const bool MayWrite = How != Exposure::Read;
  PointsToSet Pending = Pointers;
  while (!Pending.empty()) {
    PointsTo T = Pending.pop_back_val();
    MemoryObject &Object = *T.Object;
    if (T.Is < PointsTo::Piece || Object.Escaped ||
        (Object.Inspected && !MayWrite))
      continue;
    if (T.Is == PointsTo::Piece && Object.Kind >= MemoryObject::Pointee) {
      Object.Use.AddressSignificant |= Object.Kind == MemoryObject::Pointee;
      continue;
    }
    // A pointer that is only moved about keeps the host's bits.
    if (How == Exposure::Stored && Object.Use.InBlock &&
        Object.FirstAccess.empty()) {
      if (!std::exchange(Object.StoredUnused, true))
        StoredUnused.emplace_back(&Object, By);
      continue;
    }
    (MayWrite ? Object.Escaped : Object.Inspected) = true;
    Object.SharedByThreads |= MayWrite;
    for (Dependent *Reader : Object.Readers)
      Reader->invalidate();
    for (const MemoryObject::Cell &C : Object.Cells)
      Pending.append(MayWrite ? C.outOfSight() : C.Pointees);
    if (Object.Kind < MemoryObject::Argument)
      continue;

    PointsTo Whole = {&Object, {}};
    auto Size = static_cast<int64_t>(Object.Use.Size);
    recordRead(Whole, Size, By);
    Object.NeedsGlobalMemory = Object.Indexed = Object.Use.AddressSignificant =
        true;
    if (MayWrite && Object.isHostData()) {
      Object.Use.Escapes = true;
      // With heap.cfg, the launch finds what is stored in host data.
      if (How == Exposure::Unknown || !UsesHeap)
        Object.EscapedAt = By.callChain();
    }
    // Without heap.cfg, a raw pointer nearly always points to device memory, so
    // the pointers behind it are not followed. If it does not, the launch
    // warns.
    if (Object.Use.InBlock) {
      recordRead({&Object, StridedInterval::multiplesOf(1)}, 1, By);
    } else if (Object.Kind >= MemoryObject::Pointee) {
      Object.Use.HidesPointers |=
          MayWrite && !Types.flatTypeOf(Object.Type).PointerFields.empty();
      continue;
    }
    forEachDeclared(Whole, Size, By, [&](MemoryObject::Edge &Edge, auto &C) {
      if (UsesHeap || Edge.To->Kind != MemoryObject::Code)
        Pending.append(C.Pointees);
    });
  }
}

void AbstractMemory::exposeStored() {
  // Exposing one may add others.
  for (size_t I = 0; I < StoredUnused.size(); ++I)
    if (auto [Object, By] = StoredUnused[I]; !Object->FirstAccess.empty())
      expose(PointsToSet(Object), Exposure::Stored, By);
}

void AbstractMemory::order(const PointsToSet &Left, const PointsToSet &Right) {
  auto Counts = [](const PointsTo &T) {
    return T.Is == PointsTo::Address && T.Object->isHostData();
  };
  if (UsesHeap && any_of(Left, Counts) && any_of(Right, Counts))
    for (const PointsTo &T : concat<const PointsTo>(Left, Right))
      T.Object->Use.Ordered |= Counts(T);
}

/// A copy keeps the low bits of its address, but no more than a page's worth.
void AbstractMemory::useAsIndex(const PointsToSet &Index,
                                const PointsToSet &Base) {
  for (const PointsTo &T : Index)
    T.Object->Use.Hashed |=
        UsesHeap && T.Object->AllBitsObserved &&
        any_of(Base, [&](const PointsTo &Table) {
          return Table.Object->isHostData() && Table.Object != T.Object;
        });
}

/// Whether no other container has the elements that \p Object stands for.
bool AbstractMemory::isOwned(const MemoryObject &Object) const {
  return Object.Kind == MemoryObject::Contents &&
         Types[Object.link().Type].Contents.Owns;
}

void AbstractMemory::compare(const PointsToSet &Left,
                             const PointsToSet &Right) {
  auto Counts = [&](const PointsTo &T) {
    return T.Is >= PointsTo::Piece ||
           (T.Is == PointsTo::Stray && !isOwned(*T.Object));
  };
  auto IsHostData = [](const PointsTo &T) { return T.Object->isHostData(); };
  // What it means for the host's object that it is compared with another.
  auto Note = [&](MemoryObject &Host, MemoryObject &Other,
                  const PointsToSet &Others) {
    if (!Host.isHostData())
      return;
    bool WithCode = Other.Kind == MemoryObject::Function ||
                    Other.Kind == MemoryObject::Code;
    if (Host.Kind == MemoryObject::Code ||
        (WithCode && Host.Type == format::None)) {
      Host.Use.MayBeCode = true;
      ComparesDeviceCode |= !Other.isHostData() && &Other != unknown();
      Host.Use.AddressSignificant |=
          WithCode || Other.Kind == MemoryObject::Device || Other.Use.InBlock;
    } else if (&Host == &Other) {
      Host.ComparedWithItself = true;
    } else if (Other.isHostData() || Other.Kind == MemoryObject::Passed) {
      Host.Use.AddressSignificant = true;
      Other.ComparedWithHost = true;
    } else if (Other.Kind == MemoryObject::Unknown) {
      Host.Use.AddressSignificant |= none_of(Others, IsHostData);
    }
    // Only these can point to a constant.
    if (Other.Kind == MemoryObject::Device && Host.Parent && !Host.Complete &&
        !isOwned(Host))
      Other.ComparedWithHost = true;
  };
  for (const PointsTo &L : make_filter_range(Left, Counts)) {
    for (const PointsTo &R : make_filter_range(Right, Counts)) {
      Note(*L.Object, *R.Object, Right);
      Note(*R.Object, *L.Object, Left);
    }
  }
}

void AbstractMemory::observeBits(const PointsToSet &Pointers,
                                 uint64_t Alignment) {
  for (const PointsTo &T : Pointers) {
    MemoryObject &Object = *T.Object;
    if (T.Is != PointsTo::Address || !Object.isHostData() ||
        Object.Kind == MemoryObject::Code)
      continue;
    Object.BitsObserved = Object.NeedsGlobalMemory =
        Object.Use.AddressSignificant = true;
    Object.Use.Align = std::max(Object.Use.Align, Alignment);
  }
}

/// Whether a launch copies no host object twice for \p Object, even if it does
/// not look for overlaps. That is so if there is one instance at most, or if
/// each has an owner of which that is true.
bool AbstractMemory::hasOneCopy(const MemoryObject &Object) const {
  bool MustBeSingle = false;
  for (const MemoryObject *At = &Object; At->Parent; At = At->Parent) {
    MustBeSingle |= !isOwned(*At);
    if (At->HasOtherParents ||
        (MustBeSingle &&
         (At->Parent->isArray() || !At->link().Dimensions.empty())))
      return false;
  }
  return true;
}

/// As in plain CUDA, a code address in an argument keeps its bits if the kernel
/// only passes it on. But a kernel that calls its neighbor may copy the two, as
/// with a std::function, and call this one from there.
static bool isOnlyPassedOn(const MemoryObject &Code) {
  return Code.link().ByValue && !Code.Use.MayBeCode &&
         none_of(make_second_range(Code.Parent->Edges),
                 [](const MemoryObject::Edge &E) { return E.To->Use.Called; });
}

void AbstractMemory::finish() {
  for (MemoryObject &Object : Objects)
    if (Object.Kind == MemoryObject::Code && isOnlyPassedOn(Object)) {
      Object.Escaped = Object.Use.Escapes = Object.Use.AddressSignificant =
          false;
      Object.FirstAccess.clear();
      Object.EscapedAt.clear();
    }
  // Otherwise the host's code addresses can be compared as they are, also with
  // those that the program has put in device memory.
  const bool MeetsDeviceCode =
      ComparesDeviceCode || any_of(Objects, [](const MemoryObject &Object) {
        return Object.Use.Called || !Object.Cases.empty() ||
               (Object.Kind == MemoryObject::Code && Object.Escaped) ||
               (Object.Parent && Object.link().Stored);
      });
  for (MemoryObject &Object : Objects) {
    if (Object.Kind == MemoryObject::Code && !MeetsDeviceCode)
      Object.Use.AddressSignificant = Object.Use.MayBeCode = false;
    if (Object.ComparedWithItself && !hasOneCopy(Object))
      Object.Use.AddressSignificant = true;
    if (Object.Use.Escapes)
      Object.Use.WriteUnit = 1;
    finishNumbers(Object);
    for (MemoryObject::Edge &Edge : make_second_range(Object.Edges)) {
      format::Link &Link = Edge.Through.Link;
      Link.Doubtful |= UsesHeap && !Edge.Loaded && !Link.ByValue;
      const auto At = static_cast<int64_t>(Link.Offset);
      Link.Stored |= Link.ByValue && Edge.To->Use.Freed &&
                     !Edge.To->Use.Written.empty() &&
                     Object.Assigned.overlaps({At, At + 1});
    }
  }
}
