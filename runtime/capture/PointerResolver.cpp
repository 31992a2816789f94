//===- PointerResolver.cpp - Host pointers of no known size ---------------===//

#include "runtime/capture/PointerResolver.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/PointerChecks.h"
#include "runtime/memory/AddressKinds.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;
using format::TypeKind;

void PointerResolver::index(const CaptureGraph &For) {
  Graph = &For;
  Entries.clear();
  for (const KnownObject &Each : For.knownObjects())
    Entries.push_back({Each});
  for (size_t First = 0, Next = 0; First < Entries.size(); First = Next) {
    size_t Furthest = First;
    const char *CompleteEnd = nullptr;
    for (;
         Next < Entries.size() && Entries[Next].Begin <= Entries[Furthest].End;
         ++Next) {
      Entry &E = Entries[Next];
      E.Furthest = Furthest = E.End > Entries[Furthest].End ? Next : Furthest;
      E.CompleteEnd = CompleteEnd =
          E.Complete ? std::max(CompleteEnd, E.End) : CompleteEnd;
    }
    for (size_t I = First; I < Next; ++I)
      Entries[I].Run = {Entries[First].Begin, Entries[Furthest].End};
  }
}

/// The last entry that starts at or before \p Pointer, if that is in its run or
/// at the run's end.
const PointerResolver::Entry *
PointerResolver::findLast(const char *Pointer) const {
  auto After =
      std::partition_point(Entries.begin(), Entries.end(),
                           [&](const Entry &E) { return E.Begin <= Pointer; });
  return After != Entries.begin() && Pointer <= After[-1].Run.End ? &After[-1]
                                                                  : nullptr;
}

HostRange PointerResolver::surroundings(HostRange Object,
                                        bool &Complete) const {
  const Entry *Last = findLast(Object.Begin);
  Complete = Last && Object.End <= Last->CompleteEnd;
  return Last ? Last->Run : Object;
}

/// Whether \p Type consists of \p Wanted objects alone, with no padding.
static bool isMadeOf(const format::Type *Types, uint32_t Type,
                     uint32_t Wanted) {
  if (Type == format::None || Type == Wanted)
    return Type != format::None;
  const format::Type &T = Types[Type];
  if (T.Kind == TypeKind::Array)
    return isMadeOf(Types, T.Element, Wanted);
  uint64_t Next = 0;
  for (const format::Field &F : T.Fields) {
    if (F.BitOffset != 8 * Next || !isMadeOf(Types, F.Type, Wanted))
      return false;
    Next += Types[F.Type].Size;
  }
  return T.Kind == TypeKind::Record && Next == T.Size;
}

/// Narrows \p Range, a run of objects of \p Type, to the run of \p Wanted
/// objects that \p Pointer is in, or says that there is none.
static bool narrowToArray(const format::Type *Types, uint32_t Type,
                          uint32_t Wanted, const char *Pointer,
                          HostRange &Range) {
  if (Type == format::None || !Types[Type].Size || Range.empty() ||
      !Range.contains({Pointer, Pointer}))
    return false;
  const format::Type &T = Types[Type];
  if (isMadeOf(Types, Type, Wanted))
    return (Pointer - Range.Begin) % Types[Wanted].Size == 0;
  if (T.Kind == TypeKind::Array)
    return narrowToArray(Types, T.Element, Wanted, Pointer, Range);
  const char *Object =
      Range.Begin +
      (std::min(Pointer, Range.End - 1) - Range.Begin) / T.Size * T.Size;
  auto BytesOf = [&](const format::Field &F) {
    const char *Begin = Object + F.BitOffset / 8;
    return HostRange{Begin, Begin + Types[F.Type].Size};
  };
  // Members such as `x, y, z` are often indexed as an array.
  RangeSet Members;
  for (const format::Field &F : T.Fields)
    if (isMadeOf(Types, F.Type, Wanted))
      Members.add(BytesOf(F));
  Members.sort();
  for (HostRange Each : Members.ranges())
    if (narrowToArray(Types, Wanted, Wanted, Pointer, Range = Each))
      return true;
  // At the border of two members, the later one is the pointer's.
  return std::any_of(T.Fields.rbegin(), T.Fields.rend(),
                     [&](const format::Field &F) {
                       return narrowToArray(Types, F.Type, Wanted, Pointer,
                                            Range = BytesOf(F));
                     });
}

bool PointerResolver::findArray(const Entry &Last, uint32_t Element,
                                const char *Pointer, HostRange &Array) const {
  // A view can give a type to a part of an array of bytes.
  for (const Entry *In : {&Entries[Last.Furthest], &Last})
    if (narrowToArray(Graph->Types, In->Type, Element, Pointer, Array = *In))
      return true;
  return false;
}

cudaError_t PointerResolver::resolve(const PointerSite &Site,
                                     Resolution &Found) const {
  assert(Graph && "index() comes first");
  const format::Type &Type = Graph->typeOf(*Site.Link);
  const format::Node &Target = Graph->targetOf(*Site.Link);
  const auto *Pointer = readAs<const char *>(Site.Address);
  const Entry *Last = findLast(Pointer);
  Found = {};
  if (!Last || (goesForward(*Graph, *Site.Link) && Pointer == Last->Run.End))
    return cudaSuccess;
  const HostRange Run = Last->Run;
  const bool MayGoOn = Last->CompleteEnd < Pointer;

  if (!Target.AccessedOutOfObject) {
    HostRange Bytes = {Pointer + Target.Accessed.Begin,
                       Pointer + Target.Accessed.End};
    // Past a complete object, the access is one that a test keeps from running.
    Bytes = MayGoOn ? readablePart(Bytes, Run)
                    : HostRange{std::min(Run.End, Bytes.Begin),
                                std::min(Run.End, Bytes.End)};
    if (Target.AddressSignificant)
      Bytes = {Run.Begin, std::max(Run.End, Bytes.End)};
    Found = {Bytes, true};
    return cudaSuccess;
  }

  // A reference to one element tells nothing about the array.
  if (MayGoOn && Run.size() <= Target.Size &&
      Graph->typeOf(*Graph->Regions[Last->Region].From.Link).Kind ==
          TypeKind::Reference)
    return cudaSuccess;
  Found = {Run, true, !Target.Links.empty()};
  // To follow the pointers in each element takes the bounds of the array, and
  // not just of the object that holds it.
  if (!Found.IsArray || findArray(*Last, Type.Element, Pointer, Found))
    return cudaSuccess;
  if (Site.Is != Certainty::Certain) {
    Found = {};
    return cudaSuccess;
  }
  return refuse(*Graph->ThePlan,
                "it indexes '" + pathTo(*Graph, Site) +
                    "', which points into captured data, but not to an "
                    "array of its own type",
                "use a std::span");
}

void PointerResolver::checkUnresolved(const std::vector<PointerSite> &Sites,
                                      std::vector<BadPointer> &Bad) const {
  const Plan &P = *Graph->ThePlan;
  if (Sites.empty() || (isPageableAllowed() && readsPageableMemory(P.Api)))
    return;
  for (const PointerSite &Site : Sites) {
    const auto *Pointer = readAs<const char *>(Site.Address);
    const format::Node &Target = Graph->targetOf(*Site.Link);
    if (!isDereferenced(Target) ||
        (!Bad.empty() && Bad.back().Site.Link == Site.Link))
      continue;
    if (Site.Link->ByValue) {
      checkPassedPointer(P, *Site.Link, *Graph->Roots[Site.Parent].Name,
                         Pointer);
      continue;
    }
    // The end of a block belongs to no allocation, or to the next one.
    if ((Target.Backward && isOnDevice(P.Api, Pointer - 1)) ||
        hostMappingOf(Target.Backward && !Target.Forward
                          ? Pointer - 1
                          : Pointer) == HostMapping::Reserved)
      continue;
    const Entry *Last = findLast(Pointer);
    Bad.push_back({Site, Last && Pointer == Last->Run.End
                             ? BadPointer::Ambiguous
                             : BadPointer::UnknownSize});
  }
}
