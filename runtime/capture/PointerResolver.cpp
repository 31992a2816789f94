//===- PointerResolver.cpp - Host pointers of no known size ---------------===//

#include "runtime/capture/PointerResolver.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/support/Report.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;
using format::TypeKind;

void PointerResolver::index(const CaptureGraph &For) {
  Graph = &For;
  Ranges.clear();
  auto Add = [&](const HostRegion &R, uint32_t Type) {
    auto [Begin, End] = For.elementsOf(R);
    Ranges.push_back({Begin, End, Type, nullptr, nullptr});
  };
  for (RegionId Id = 0; Id < For.Regions.size(); ++Id) {
    const HostRegion &R = For.Regions[Id];
    if (R.isRoot()) {
      if (!For.Roots[Id].IsArgument)
        Add(R, For.Roots[Id].Type);
      continue;
    }
    // What was itself resolved adds no knowledge of sizes.
    const format::Type &Type = For.typeOf(*R.From.Link);
    if (Type.Kind != TypeKind::Pointer &&
        (Type.Kind != TypeKind::Reference || !R.Node->AccessedOutOfObject))
      Add(R, Type.Element);
  }
  std::sort(Ranges.begin(), Ranges.end(),
            [](const KnownRange &A, const KnownRange &B) {
              return A.Begin != B.Begin ? A.Begin < B.Begin : A.End < B.End;
            });
  for (size_t First = 0, Next = 0; First < Ranges.size(); First = Next) {
    const char *End = Ranges[First].End;
    for (; Next < Ranges.size() && Ranges[Next].Begin <= End; ++Next)
      End = std::max(End, Ranges[Next].End);
    for (size_t I = First; I < Next; ++I) {
      Ranges[I].RunBegin = Ranges[First].Begin;
      Ranges[I].RunEnd = End;
    }
  }
}

/// A range that \p Pointer is in, or failing that at the end of.
const PointerResolver::KnownRange *
PointerResolver::findRange(const char *Pointer) const {
  auto After = std::upper_bound(
      Ranges.begin(), Ranges.end(), Pointer,
      [](const char *At, const KnownRange &E) { return At < E.Begin; });
  const KnownRange *Ending = nullptr;
  while (After != Ranges.begin() && Pointer <= After[-1].RunEnd) {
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

cudaError_t PointerResolver::resolve(const PointerSite &Site,
                                     Resolution &Found) const {
  assert(Graph && "index() comes first");
  const format::Type &Type = Graph->typeOf(*Site.Link);
  const format::Node &Target = Graph->targetOf(*Site.Link);
  const auto *Pointer = readAs<const char *>(Site.Address);
  bool Forward = Target.Forward || Type.Kind != TypeKind::Pointer;
  bool HasPointers = !Target.Links.empty();
  if (char *Copy = Graph->findResidentCopy(Pointer, Pointer + Forward);
      Copy && !HasPointers) {
    Found = {Resolution::InSnapshot, Pointer, Pointer, Copy};
    return cudaSuccess;
  }
  const KnownRange *In = findRange(Pointer);
  if (!In || (Forward && Pointer == In->RunEnd)) {
    Found = {};
    return cudaSuccess;
  }

  if (!Target.AccessedOutOfObject || (!HasPointers && Target.Written.empty())) {
    Found = {Resolution::InRegion, In->RunBegin, In->RunEnd};
    Found.HoldsWholeObject = Pointer + Target.Size <= In->RunEnd;
    if (!Target.AccessedOutOfObject && !Target.AddressSignificant) {
      Found.Begin = std::min(In->RunEnd, Pointer + Target.Accessed.Begin);
      Found.End = std::min(In->RunEnd, Pointer + Target.Accessed.End);
    }
    return cudaSuccess;
  }

  // The kernel goes from element to element, to follow their pointers or to
  // write them. That takes the bounds of the array, and not just of the object
  // that holds it.
  Found = {Resolution::InArray, In->Begin, In->End};
  if (narrowToArray(Graph->Types, In->Type, Type.Element, Pointer, Found.Begin,
                    Found.End))
    return cudaSuccess;
  if (HasPointers)
    return refuse(*Graph->ThePlan,
                  "it indexes '" + pathTo(*Graph, Site) +
                      "', which points into captured data, but not to an "
                      "array of its own type",
                  "use a std::span");
  Found = {Resolution::InArray, In->Begin, In->End};
  return cudaSuccess;
}

cudaError_t
PointerResolver::checkUnresolved(const std::vector<PointerSite> &Sites) const {
  const Plan &P = *Graph->ThePlan;
  static const bool Allowed = isEnabled("FERRY_PAGEABLE");
  int Device = 0, CanRead = 0;
  if (Allowed && !P.Api.GetDevice(&Device))
    P.Api.DeviceGetAttribute(&CanRead, cudaDevAttrPageableMemoryAccess, Device);
  for (const PointerSite &Site : Sites) {
    const format::Node &Target = Graph->targetOf(*Site.Link);
    bool Accessed =
        Target.Forward || Target.Backward || Target.AccessedOutOfObject;
    if (CanRead || !Accessed)
      continue;
    if (findRange(readAs<const char *>(Site.Address)))
      return refuse(P,
                    "'" + pathTo(*Graph, Site) +
                        "' is a host pointer that is ambiguous: it is the end "
                        "of a captured object, and may be the start of another",
                    "use a std::span or an index, or device memory");
    return refuse(
        P,
        "'" + pathTo(*Graph, Site) +
            "' points to host memory, and Ferry cannot know how much" +
            (Allowed ? " (FERRY_PAGEABLE is set, but this device "
                       "cannot read host memory)"
                     : ""),
        "use a std::span or a std::vector, or device memory");
  }
  return cudaSuccess;
}
