//===- ReturnedPointers.cpp - Pointers that a kernel wrote ----------------===//
//
// A kernel can store a pointer where the launch has relocated none, as in an
// empty optional. So the pointers are found by the types of the objects that
// have changed, and by the selectors as the kernel has left them.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/ReturnedPointers.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/ObjectLayout.h"
#include "runtime/memory/AddressKinds.h"
#include "runtime/registry/HostCode.h"

#include <tuple>

using namespace ferry;
using namespace ferry::rt;
using format::ContainerLayout;
using format::None;
using format::TypeKind;

namespace {

constexpr size_t PointerSize = sizeof(void *);

HostRange pointerAt(const char *Field) { return {Field, Field + PointerSize}; }

/// Whether \p T is a container that cannot be pointed at other elements.
bool isOwner(const format::Type &T) {
  return T.Kind == TypeKind::Container &&
         (T.Contents.Owns || T.Contents.How == ContainerLayout::Custom);
}

bool holdsOwner(const format::Type *Types, uint32_t Type) {
  const format::Type &T = Types[Type];
  if (!T.HasPointers || T.Union || isOwner(T))
    return isOwner(T);
  if (T.Kind == TypeKind::Array)
    return holdsOwner(Types, T.Element);
  return std::any_of(
      T.Fields.begin(), T.Fields.end(),
      [&](const format::Field &F) { return holdsOwner(Types, F.Type); });
}

bool isLikelyAddress(const char *Pointer) {
  const auto Bits = reinterpret_cast<uintptr_t>(Pointer);
  return Bits >> 32 && !(Bits >> 48);
}

bool isHostMemory(const char *Pointer) {
  format::HostExtent Found;
  if (!ferry_heap_find_block || ferry_heap_find_block(Pointer, &Found))
    return Found.isLive();
  // The simulator maps the stacks of its threads.
  ferry_heap_find_other(Pointer, __builtin_frame_address(0), &Found);
  return Found.Kind > format::HostExtent::Mapping;
}

/// CUDA says nothing of the device's heap and stacks, though it has reserved
/// their addresses.
bool isDevicePrivate(const Cuda &Api, const char *Pointer) {
  return isLikelyAddress(Pointer) && !isHostMemory(Pointer) &&
         !isOnDevice(Api, Pointer) && !isOnDevice(Api, Pointer - 1) &&
         hostMappingOf(Pointer) == HostMapping::Reserved;
}

class PointerRestorer {
public:
  PointerRestorer(const BufferPacker &Packer, KernelChanges &Changes)
      : Packer(Packer), Graph(Packer.placement().graph()), Changes(Changes) {}
  cudaError_t run();

private:
  /// How an object is reached.
  struct Way {
    bool InUnion = false;
    /// It is in an alternative that the kernel has made live.
    bool IsNew = false;
    /// The union also has a member of one or two bytes.
    bool BesideNarrow = false;
  };
  struct Found {
    const char *Field;
    bool InUnion, BesideNarrow;
  };

  cudaError_t visit(uint32_t Type, HostRange Objects, Way By);
  cudaError_t visitObject(uint32_t Type, const char *Object, Way By);
  cudaError_t visitChoice(const format::Type &T, const char *Object, Way By);
  bool isResized(uint32_t Type, const char *Container) const;
  bool isMadeInUnion(const format::Type &T, const char *Container) const;
  cudaError_t visitRelocated(const PointerSite &Site, bool MayBeDead);
  cudaError_t visitAllocation(RegionId Id);
  cudaError_t visitStored(const PointerSite &Site);
  bool isDeviceCode(const char *Pointer) const;
  bool translateCode(const char *Field);
  cudaError_t checkIntegers();
  cudaError_t translate(Found Pointer);
  cudaError_t translateInUnion(Found Pointer);

  const char *after(const char *Field) const;
  const Mapping *findCopy(const char *Pointer);
  bool isInBuffer(const char *Pointer) const;
  cudaError_t refuseResize(const char *Container) const;
  cudaError_t refuseAddress(const char *Field, const char *What) const;

  const BufferPacker &Packer;
  const CaptureGraph &Graph;
  KernelChanges &Changes;
  std::vector<Found> Pointers;
  /// Where the kernel may have stored a code address, and has stored the
  /// address of a copy.
  std::vector<const char *> CodePointers, Copies;
  /// These go to the host whole. The copy was sent with a relocated pointer in
  /// them, so a byte that has not changed may still differ from the host's.
  std::vector<HostRange> Whole;
  /// The bytes of alternatives that are not live after the kernel.
  std::vector<HostRange> Dead;
  /// Words that may look like addresses, since a number has replaced only a
  /// part of a relocated pointer.
  RangeSet Accounted;
  std::vector<Mapping> ByDeviceAddress;
};

} // namespace

cudaError_t PointerRestorer::refuseResize(const char *Container) const {
  return refuse(*Graph.ThePlan,
                "it resized or replaced the container '" +
                    pathToByte(Graph, Container) +
                    "', so nothing was written back",
                "give it its size on the host, and write only its elements");
}

cudaError_t PointerRestorer::refuseAddress(const char *Field,
                                           const char *What) const {
  return refuse(*Graph.ThePlan,
                "it left " + std::string(What) + " in '" +
                    pathToByte(Graph, Field) +
                    "', which means nothing to the host, so nothing was "
                    "written back",
                "store an index, or a pointer into the captured data");
}

const char *PointerRestorer::after(const char *Field) const {
  char Bytes[PointerSize];
  Changes.readAfter(pointerAt(Field), Bytes);
  return readAs<const char *>(Bytes);
}

bool PointerRestorer::isInBuffer(const char *Pointer) const {
  return reinterpret_cast<uintptr_t>(Pointer) + HeapAlignment -
             reinterpret_cast<uintptr_t>(Packer.start()) <
         Packer.placement().allocationSize();
}

/// The copy that \p Pointer points into, or to the end of.
const Mapping *PointerRestorer::findCopy(const char *Pointer) {
  if (ByDeviceAddress.empty()) {
    ByDeviceAddress = Packer.mappings();
    ByDeviceAddress.insert(ByDeviceAddress.end(), Graph.Mirrored.begin(),
                           Graph.Mirrored.end());
    for (const ResidentData *Resident : Graph.Residents)
      ByDeviceAddress.insert(ByDeviceAddress.end(), Resident->Mappings.begin(),
                             Resident->Mappings.end());
    std::sort(
        ByDeviceAddress.begin(), ByDeviceAddress.end(),
        [](const Mapping &A, const Mapping &B) { return A.Copy < B.Copy; });
  }
  auto After =
      std::partition_point(ByDeviceAddress.begin(), ByDeviceAddress.end(),
                           [&](const Mapping &M) { return M.Copy <= Pointer; });
  return After != ByDeviceAddress.begin() &&
                 Pointer <= After[-1].copyOf(After[-1].End)
             ? &After[-1]
             : nullptr;
}

bool PointerRestorer::isResized(uint32_t Type, const char *Container) const {
  const format::Type &T = Graph.Types[Type];
  const ContainerLayout &Rule = T.Contents;
  for (uint64_t Offset : Rule.Pointers)
    if (Changes.hasChanged(pointerAt(Container + Offset)))
      return true;
  const format::ImageRecord &Image = Graph.ThePlan->Image;
  if (Rule.How == ContainerLayout::Custom && !Image.Types[Type])
    return false;
  // The container as the host would have it.
  std::vector<std::max_align_t> Memory(T.Size / sizeof(std::max_align_t) + 1);
  std::vector<char> Before(T.Size);
  auto *After = reinterpret_cast<char *>(Memory.data());
  Changes.readBefore({Container, Container + T.Size}, Before.data());
  Changes.readAfter({Container, Container + T.Size}, After);
  for (size_t I = 0; I < T.Size; ++I)
    After[I] = After[I] == Before[I] ? Container[I] : After[I];
  const char *First = nullptr;
  return countElements(Graph.Types, Image, Type, After, First) !=
         countElements(Graph.Types, Image, Type, Container, First);
}

/// Nothing says which member of a union the kernel has written. It is taken to
/// be the container if the first pointer has become what no likely number is:
/// an aligned address in the upper part of the address space, where CUDA
/// allocates.
bool PointerRestorer::isMadeInUnion(const format::Type &T,
                                    const char *Container) const {
  const char *Field = Container + T.Contents.Pointers.front();
  auto Bits = reinterpret_cast<uintptr_t>(after(Field));
  return Changes.hasChanged(pointerAt(Field)) && Bits % HeapAlignment == 0 &&
         Bits >> 46 == 1;
}

cudaError_t PointerRestorer::visitChoice(const format::Type &T,
                                         const char *Object, Way By) {
  HostRange Selector = {Object + T.Selector.Begin, Object + T.Selector.End};
  uint64_t Old = 0, New = 0;
  Changes.readBefore(Selector, reinterpret_cast<char *>(&Old));
  Changes.readAfter(Selector, reinterpret_cast<char *>(&New));
  By.IsNew |= Old != New && !By.InUnion;
  HostRange Live = {Object, Object}, Payload = {Object + T.Size, Object};
  for (const format::Field &F : T.Fields) {
    const char *Begin = Object + F.BitOffset / 8;
    HostRange Bytes = {Begin, Begin + Graph.Types[F.Type].Size};
    Payload = {std::min(Payload.Begin, Begin),
               std::max(Payload.End, Bytes.End)};
    if (By.IsNew && F.Tag == Old && Old != New &&
        holdsOwner(Graph.Types, F.Type))
      return refuseResize(Object);
    if (F.Tag != New)
      continue;
    if (By.IsNew)
      Whole.push_back(Bytes);
    FERRY_TRY(visit(F.Type, Live = Bytes, By));
  }
  if (HostRange Rest = Payload.intersect({Live.End, Payload.End});
      !By.InUnion && !Rest.overlaps(Selector))
    Dead.push_back(Rest);
  return cudaSuccess;
}

cudaError_t PointerRestorer::visitObject(uint32_t Type, const char *Object,
                                         Way By) {
  const format::Type &T = Graph.Types[Type];
  auto AddPointer = [&](const char *Field) {
    if (By.IsNew ? Changes.findSpan(pointerAt(Field)) != nullptr
                 : Changes.hasChanged(pointerAt(Field)))
      Pointers.push_back({Field, By.InUnion, By.BesideNarrow});
  };
  if (T.Kind == TypeKind::Choice)
    return visitChoice(T, Object, By);
  if (isOwner(T) && (By.InUnion ? isMadeInUnion(T, Object)
                                : By.IsNew || isResized(Type, Object)))
    return refuseResize(Object);
  for (uint64_t Offset : T.Contents.Pointers)
    AddPointer(Object + Offset);
  if (T.Kind != TypeKind::Record && T.Kind != TypeKind::Container)
    AddPointer(Object);

  By.InUnion |= T.Union;
  By.BesideNarrow |=
      T.Union && std::any_of(T.Fields.begin(), T.Fields.end(),
                             [&](const format::Field &F) {
                               return Graph.Types[F.Type].Align <= 2;
                             });
  for (const format::Field &F : T.Fields)
    if (const char *Begin = Object + F.BitOffset / 8; !F.BitWidth)
      FERRY_TRY(visit(F.Type, {Begin, Begin + Graph.Types[F.Type].Size}, By));
  return cudaSuccess;
}

/// Finds the pointers that have changed in \p Objects, which are of \p Type.
cudaError_t PointerRestorer::visit(uint32_t Type, HostRange Objects, Way By) {
  if (Type == None || !Graph.Types[Type].HasPointers || !Graph.Types[Type].Size)
    return cudaSuccess;
  const format::Type &T = Graph.Types[Type];
  if (T.Kind == TypeKind::Array)
    return visit(T.Element, Objects, By);
  for (const char *At = Objects.Begin; At + T.Size <= Objects.End; At += T.Size)
    if (By.IsNew || Changes.hasChanged({At, At + T.Size}))
      FERRY_TRY(visitObject(Type, At, By));
  return cudaSuccess;
}

/// The launch has relocated the pointer at \p Site, though perhaps no type says
/// that it is one.
cudaError_t PointerRestorer::visitRelocated(const PointerSite &Site,
                                            bool MayBeDead) {
  // visitChoice() knows whether it is still there.
  if (!Site.Link->Conditions.empty() && !MayBeDead)
    return cudaSuccess;
  bool Changed = false;
  Graph.forEachPointer(Site, [&](const char *Field) {
    if (!Changes.hasChanged(pointerAt(Field)))
      return;
    Whole.push_back(pointerAt(Field));
    Pointers.push_back({Field, MayBeDead || Site.Is != Certainty::Certain,
                        /*BesideNarrow=*/false});
    Changed = true;
  });
  return Changed && isOwner(Graph.typeOf(*Site.Link))
             ? refuseResize(Site.Address)
             : cudaSuccess;
}

/// Visits what a raw pointer leads to, as far as its type is known to hold.
cudaError_t PointerRestorer::visitAllocation(RegionId Id) {
  const HostRegion &R = Graph.Regions[Id];
  if (!R.Node->InBlock || R.isView() || !R.mayBeWritten() ||
      R.From.Is == Certainty::Stray)
    return cudaSuccess;
  const std::vector<format::Link> &Links = R.Node->Links;
  bool IsArray = R.Origin == format::HostExtent::Block &&
                 std::any_of(Links.begin(), Links.end(),
                             std::mem_fn(&format::Link::Stride));
  HostRange Objects =
      IsArray ? Graph.elementsOf(R) : HostRange{R.Base, R.Base + R.Node->Size};
  return R.Origin == format::HostExtent::Unknown || !R.overlaps(Objects)
             ? cudaSuccess
             : visit(Graph.typeOf(Id), Objects, {R.MayBeDead});
}

bool PointerRestorer::isDeviceCode(const char *Pointer) const {
  return Pointer && Graph.DeviceCode &&
         std::count(Graph.DeviceCode->begin(), Graph.DeviceCode->end(),
                    Pointer);
}

/// Gives the pointer at \p Field the host's address, if it leads to code that
/// has one.
bool PointerRestorer::translateCode(const char *Field) {
  if (!Graph.DeviceCode)
    return false;
  const std::vector<const char *> &Code = *Graph.DeviceCode;
  auto Found = std::find(Code.begin(), Code.end(), after(Field));
  const char *OnHost =
      Found == Code.end()
          ? nullptr
          : Graph.ThePlan->Code->hostAddress(Found - Code.begin());
  if (OnHost)
    Changes.replacePointer(Field, OnHost);
  return OnHost;
}

cudaError_t PointerRestorer::visitStored(const PointerSite &Site) {
  const TypeKind Kind = Graph.typeOf(*Site.Link).Kind;
  const Cuda &Api = Graph.ThePlan->Api;
  const char *LeftOnDevice = nullptr;
  Graph.forEachPointer(Site, [&](const char *Field) {
    if (!Changes.hasChanged(pointerAt(Field)))
      return;
    if (Kind == TypeKind::Code || Graph.targetOf(*Site.Link).MayBeCode) {
      CodePointers.push_back(Field);
      if (Kind == TypeKind::Code || isDeviceCode(after(Field)))
        return;
    }
    const char *Value = after(Field);
    // Another alternative or member may have taken its place.
    if (Site.Link->InUnion || !Site.Link->Conditions.empty()) {
      if (findCopy(Value))
        Pointers.push_back({Field, /*InUnion=*/true, /*BesideNarrow=*/false});
      return;
    }
    if (findCopy(Value))
      return Copies.push_back(Field);
    // An `int` may have been stored over the low half of a stale pointer.
    if (Site.Link->Doubtful &&
        !Changes.hasChanged({Field + sizeof(int), Field + PointerSize}))
      return;
    if (isDevicePrivate(Api, Value) ||
        (Changes.findSpan(pointerAt(Field))->HoldsDeviceAddresses &&
         isLikelyAddress(Value) && !isHostMemory(Value)))
      LeftOnDevice = Field;
  });
  if (LeftOnDevice)
    return refuseAddress(LeftOnDevice, "the address of a kernel's own memory");
  return cudaSuccess;
}

/// A number that is stored over part of a relocated pointer leaves the rest of
/// that, and the two together can look like an address.
cudaError_t PointerRestorer::translateInUnion(Found Pointer) {
  const HostRange Bytes = pointerAt(Pointer.Field);
  Accounted.add(Bytes);
  const ReturnedSpan *In = Changes.findSpan(Bytes);
  const char *Value = after(Pointer.Field);
  const Mapping *M = In->HoldsAddresses ? findCopy(Value) : nullptr;
  if (!M)
    return cudaSuccess;
  if (Pointer.BesideNarrow && In->WriteUnit <= 2 &&
      !Changes.hasChanged({Bytes.Begin + 2, Bytes.End}))
    return refuse(*Graph.ThePlan,
                  "it stores both pointers and short numbers in the union '" +
                      pathToByte(Graph, Pointer.Field) +
                      "', and nothing tells which this is, so nothing was "
                      "written back",
                  "use a std::variant, or an index instead of the pointer");
  Changes.replacePointer(Pointer.Field, M->originalOf(Value));
  return cudaSuccess;
}

cudaError_t PointerRestorer::translate(Found Pointer) {
  if (Pointer.InUnion)
    return translateInUnion(Pointer);
  if (translateCode(Pointer.Field))
    return cudaSuccess;
  const char *Value = after(Pointer.Field);
  if (const Mapping *M = Value ? findCopy(Value) : nullptr)
    Changes.replacePointer(Pointer.Field, M->originalOf(Value));
  else if (isInBuffer(Value))
    return refuseAddress(Pointer.Field, "an address outside the captured data");
  else if (Value &&
           Changes.findSpan(pointerAt(Pointer.Field))->HoldsDeviceAddresses &&
           !(Graph.ThePlan->Kernel.UsesHeap && isHostMemory(Value)))
    return refuseAddress(
        Pointer.Field, "the address of a device's constant or local variable");
  return cudaSuccess;
}

/// Integers are never translated, so none may be the address of a copy.
cudaError_t PointerRestorer::checkIntegers() {
  for (const ReturnedSpan &S : Changes.spans()) {
    if (!S.HoldsAddresses || !S.Before)
      continue;
    for (size_t At = -reinterpret_cast<uintptr_t>(S.Begin) % PointerSize;
         At + PointerSize <= S.size(); At += PointerSize) {
      const auto *Value = readAs<const char *>(S.After + At);
      if (Value != readAs<const char *>(S.Before + At) &&
          (isInBuffer(Value) || findCopy(Value)) &&
          !Accounted.overlaps(pointerAt(S.Begin + At)))
        return refuseAddress(S.Begin + At, "the address of a copy");
    }
  }
  return cudaSuccess;
}

cudaError_t PointerRestorer::run() {
  for (const KnownObject &Each : Graph.knownObjects())
    if (Changes.findSpan(Each))
      FERRY_TRY(visit(Each.Type, Each, {Graph.Regions[Each.Region].MayBeDead}));
  for (RegionId Id = Graph.Roots.size(); Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    FERRY_TRY(visitAllocation(Id));
    if (!R.isView())
      FERRY_TRY(visitRelocated(R.From, R.MayBeDead));
  }
  for (const Alias &Each : Graph.Aliases)
    FERRY_TRY(visitRelocated(Each.Site, Graph.Regions[Each.Target].MayBeDead));
  for (const PointerSite &Site : Graph.StoredSites)
    FERRY_TRY(visitStored(Site));
  for (const auto &[Site, Index] : Graph.CodeSites)
    if (Changes.hasChanged(pointerAt(Site.Address))) {
      Whole.push_back(pointerAt(Site.Address));
      CodePointers.push_back(Site.Address);
    }

  for (HostRange Each : Dead)
    Accounted.add(Each);

  std::sort(Pointers.begin(), Pointers.end(), [](Found A, Found B) {
    return std::tuple(A.Field, !A.InUnion, !A.BesideNarrow) <
           std::tuple(B.Field, !B.InUnion, !B.BesideNarrow);
  });
  for (size_t I = 0; I < Pointers.size(); ++I)
    if (!I || Pointers[I].Field != Pointers[I - 1].Field)
      FERRY_TRY(translate(Pointers[I]));
  Accounted.sort();
  // What is translated already is no address of the device's any more.
  for (const char *Field : CodePointers)
    if (!translateCode(Field) && Graph.ThePlan->Kernel.UsesHeap &&
        isDeviceCode(after(Field)))
      return refuseAddress(
          Field, "the address of a function or a class that only it uses");
  for (const char *Field : Copies)
    if (const Mapping *M = findCopy(after(Field)))
      Changes.replacePointer(Field, M->originalOf(after(Field)));
  FERRY_TRY(checkIntegers());

  for (HostRange Each : Whole)
    Changes.keepWhole(Each);
  for (HostRange Each : Dead)
    Changes.discard(Each);
  return cudaSuccess;
}

cudaError_t rt::restorePointers(const BufferPacker &Packer,
                                KernelChanges &Changes) {
  return PointerRestorer(Packer, Changes).run();
}
