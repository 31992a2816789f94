//===- PointerResolver.cpp - Host pointers of no known size ---------------===//
//
// Such a pointer can be carried only if it points into something that the
// launch captures anyway. It then follows that object's copy.
//
// A pointer just past one object may as well be the start of the next. If both
// are captured they stay side by side, and either reading holds. If the next
// one is not, the pointer must not be read forward.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/CaptureGraph.h"

#include "runtime/capture/LaunchReport.h"
#include "runtime/support/Report.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;
using format::TypeKind;

char *Cargo::residentCopyOf(const char *Begin, const char *End) const {
  for (const std::vector<Mapping> *Mappings : Residents) {
    auto After = std::upper_bound(
        Mappings->begin(), Mappings->end(), Begin,
        [](const char *At, const Mapping &M) { return At < M.Begin; });
    if (After != Mappings->begin() && End <= After[-1].End)
      return After[-1].Copy + (Begin - After[-1].Begin);
  }
  return nullptr;
}

void Cargo::indexExtents() {
  Extents.clear();
  for (const HostRegion &P : Regions) {
    const RootInfo *Root = P.Via ? nullptr : &Roots[P.Parent];
    TypeKind Kind = Root ? TypeKind::Record : Types[P.Via->Type].Kind;
    bool IsArgument = Root && Root->Identity != P.Base;
    if (IsArgument || Kind == TypeKind::Pointer ||
        (Kind == TypeKind::Reference && P.Node->AccessedOutOfObject))
      continue;
    auto [Begin, End] = elementsOf(P);
    Extents.push_back({Begin, End,
                       Root ? Root->Type : Types[P.Via->Type].Element, nullptr,
                       nullptr});
  }
  std::sort(Extents.begin(), Extents.end(),
            [](const KnownRange &A, const KnownRange &B) {
              return A.Begin != B.Begin ? A.Begin < B.Begin : A.End < B.End;
            });
  for (size_t First = 0, Next = 0; First < Extents.size(); First = Next) {
    const char *End = Extents[First].End;
    for (; Next < Extents.size() && Extents[Next].Begin <= End; ++Next)
      End = std::max(End, Extents[Next].End);
    for (size_t I = First; I < Next; ++I) {
      Extents[I].RunBegin = Extents[First].Begin;
      Extents[I].RunEnd = End;
    }
  }
}

/// An extent that \p Pointer is in, or failing that at the end of.
const Cargo::KnownRange *Cargo::extentAround(const char *Pointer) const {
  auto After = std::upper_bound(
      Extents.begin(), Extents.end(), Pointer,
      [](const char *At, const KnownRange &E) { return At < E.Begin; });
  const KnownRange *Ending = nullptr;
  while (After != Extents.begin() && Pointer <= After[-1].RunEnd) {
    --After;
    if (Pointer < After->End)
      return &*After;
    if (Pointer == After->End)
      Ending = &*After;
    if (Ending && Pointer == After->RunEnd)
      break;
  }
  return Ending;
}

/// Narrows [Begin, End), a run of objects of \p Type, to the array of \p Wanted
/// objects that \p Pointer is in, or says that there is none.
static bool narrowToArray(const format::Type *Types, uint32_t Type,
                          uint32_t Wanted, const char *Pointer,
                          const char *&Begin, const char *&End) {
  if (Type == format::None || !Types[Type].Size)
    return false;
  const format::Type &T = Types[Type];
  if (Type == Wanted)
    return (Pointer - Begin) % T.Size == 0;
  if (T.Kind == TypeKind::Array)
    return narrowToArray(Types, T.Element, Wanted, Pointer, Begin, End);
  const char *Object =
      Begin + (std::min(Pointer, End - 1) - Begin) / T.Size * T.Size;
  for (const format::Field &F : T.Fields) {
    Begin = Object + F.BitOffset / 8;
    End = Begin + Types[F.Type].Size;
    if (Begin <= Pointer && Pointer <= End && Begin < End &&
        narrowToArray(Types, F.Type, Wanted, Pointer, Begin, End))
      return true;
  }
  return false;
}

cudaError_t Cargo::resolve(const PointerSite &From, bool &Resolved) {
  const format::Node &Target = Kernel->Nodes[From.Via->Target];
  const auto *Pointer = readAs<const char *>(From.Holder);
  bool Forward =
      Target.Forward || Types[From.Via->Type].Kind != TypeKind::Pointer;
  if (char *Copy = residentCopyOf(Pointer, Pointer + Forward);
      Copy && Target.Links.empty()) {
    HostRegion &Added = add(Pointer, Target, From);
    Added.Begin = Added.End = Pointer;
    Added.Where = Place::Resident;
    Added.Offset = reinterpret_cast<uintptr_t>(Copy);
    Resolved = true;
    return cudaSuccess;
  }
  const KnownRange *In = extentAround(Pointer);
  Resolved = In && !(Forward && Pointer == In->RunEnd);
  if (!Resolved)
    return cudaSuccess;

  const char *Begin = In->RunBegin, *End = In->RunEnd;
  if (!Target.AccessedOutOfObject && !Target.AddressSignificant) {
    Begin = Pointer + Target.Accessed.Begin;
    End = std::min(End, Pointer + Target.Accessed.End);
  }
  HostRegion &Added = add(Pointer, Target, From);
  Added.Begin = Begin;
  Added.End = End;
  MustMerge = true;
  if (!Target.AccessedOutOfObject || (Added.Leaf && Target.Written.empty())) {
    Added.Leaf |= Pointer + Target.Size > In->RunEnd;
    addShared(Added);
    return cudaSuccess;
  }

  // The kernel goes from element to element, to follow their pointers or to
  // write them. So it takes knowing where the array is, and not just the
  // object.
  Begin = In->Begin;
  End = In->End;
  if (!narrowToArray(Types, In->Type, Types[From.Via->Type].Element, Pointer,
                     Begin, End)) {
    if (!Added.Leaf)
      return refuse(*ThePlan,
                    "it indexes '" + nameOf(From) +
                        "', which points into captured data, but not to an "
                        "array of its own type",
                    "use a std::span");
    Begin = In->Begin;
    End = In->End;
  }
  Added.Begin = Begin;
  Added.End = End;
  if (!Added.Leaf)
    Added.Leaf = !Seen.insert({Begin, End, Added.Node}).second;
  return cudaSuccess;
}

cudaError_t Cargo::refuseUnresolved() {
  static const bool Allowed = isEnabled("FERRY_PAGEABLE");
  int Device = 0, CanRead = 0;
  if (Allowed && !ThePlan->Api.GetDevice(&Device))
    ThePlan->Api.DeviceGetAttribute(&CanRead, cudaDevAttrPageableMemoryAccess,
                                    Device);
  for (const PointerSite &From : Unresolved) {
    const format::Node &Target = Kernel->Nodes[From.Via->Target];
    bool Accessed =
        Target.Forward || Target.Backward || Target.AccessedOutOfObject;
    if (CanRead || !Accessed) {
      Passed.push_back(From);
      continue;
    }
    if (extentAround(readAs<const char *>(From.Holder)))
      return refuse(*ThePlan,
                    "'" + nameOf(From) +
                        "' is a host pointer that is ambiguous: it is the end "
                        "of a captured object, and may be the start of another",
                    "use a std::span or an index, or device memory");
    return refuse(
        *ThePlan,
        "'" + nameOf(From) +
            "' points to host memory, and Ferry cannot know how much" +
            (Allowed ? " (FERRY_PAGEABLE is set, but this device "
                       "cannot read host memory)"
                     : ""),
        "use a std::span or a std::vector, or device memory");
  }
  return cudaSuccess;
}

cudaError_t Cargo::resolvePointers() {
  // What one pointer leads to can hold the container that another points into.
  for (bool Progress = true; Progress && !Unresolved.empty();) {
    Progress = false;
    indexExtents();
    size_t Kept = 0;
    for (size_t I = 0; I < Unresolved.size(); ++I) {
      PointerSite Pointer = Unresolved[I];
      bool Resolved = false;
      FERRY_TRY(resolve(Pointer, Resolved));
      if (!Resolved)
        Unresolved[Kept++] = Pointer;
      Progress |= Resolved;
      FERRY_TRY(followNewPieces());
    }
    Unresolved.resize(Kept);
  }
  return refuseUnresolved();
}
