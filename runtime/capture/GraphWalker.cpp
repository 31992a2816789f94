//===- GraphWalker.cpp - Find the objects that a launch needs -------------===//
//
// Two copies of one object do no harm unless the kernel can tell them apart, by
// writing one or by comparing addresses. So in the common case, a tree of
// containers that is only read, nothing is sorted or looked up.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/CaptureGraph.h"

#include "runtime/capture/LaunchReport.h"

#include <algorithm>
#include <atomic>
#include <dlfcn.h>

using namespace ferry;
using namespace ferry::rt;
using format::None;
using format::TypeKind;

/// The most dimensions of the arrays around one pointer.
static constexpr size_t DeepestArray = 32;

void Cargo::reset(const Plan &For) {
  ThePlan = &For;
  Kernel = &For.Kernel;
  Types = For.Manifest.Types.data();
  Regions.clear();
  Roots.clear();
  Blocks.clear();
  Batches.clear();
  Unresolved.clear();
  Passed.clear();
  Residents.clear();
  Seen.clear();
  Followed = 0;
  WritesBack = false;
  // Several functions may want one variable.
  MustMerge = !For.Directory.empty();
}

Cargo::HostRegion &Cargo::add(const char *Base, const format::Node &Node,
                              const PointerSite &From) {
  bool WriteBack =
      From.Via && (From.Via->WriteBack ||
                   (Regions[From.Parent].WriteBack && !From.Via->HostLocal &&
                    Types[From.Via->Type].Kind != TypeKind::Pointer));
  MustMerge |= Node.AddressSignificant || !Node.Written.empty();
  Regions.push_back({Base, Base + Node.Accessed.Begin, Base + Node.Accessed.End,
                     &Node, From.Via, From.Holder, 0, From.Parent,
                     Place::Packed, WriteBack, Node.Links.empty(), false});
  return Regions.back();
}

uint32_t Cargo::addVariable(const format::Root &Root, char *InFrame) {
  const format::Variable &Variable = ThePlan->Manifest.Variables[Root.Variable];
  const char *Address = ThePlan->Image.Variables[Root.Variable].Address;
  HostRegion &Added =
      add(Address, Kernel->Nodes[Root.Node],
          {nullptr, nullptr, static_cast<uint32_t>(Roots.size())});
  Added.WriteBack = Variable.WriteBack;
  if (InFrame) {
    Added.Where = Place::InParam;
    Added.Offset = reinterpret_cast<uintptr_t>(InFrame);
  }
  Roots.push_back({&Variable.Name, Address, Variable.Type});
  return Regions.size() - 1;
}

void Cargo::addArgument(const format::Argument &Argument, const char *Original,
                        char *Copy, char *Frame) {
  HostRegion &Added =
      add(Original, Kernel->Nodes[Argument.Node],
          {nullptr, nullptr, static_cast<uint32_t>(Roots.size())});
  Added.Begin = Original;
  Added.End = Original + Types[Argument.Type].Size;
  Added.Where = Place::InParam;
  Added.Offset = reinterpret_cast<uintptr_t>(Copy);
  Roots.push_back({&Argument.Name, &Argument, Argument.Type});
  TheFrame = Frame;
}

size_t Cargo::countElements(uint32_t Type, const char *Container,
                            const char *&First) const {
  const format::ContainerLayout &Rule = Types[Type].Contents;
  First = readAs<const char *>(Container + Rule.Pointers[0]);
  size_t Count = Rule.Value;
  switch (Rule.How) {
  case format::ContainerLayout::Ends:
  case format::ContainerLayout::Bits:
    Count = readAs<const char *>(Container + Rule.Pointers[1]) - First;
    Count /= std::max<uint64_t>(Types[Types[Type].Element].Size, 1);
    return Count + (Rule.How == format::ContainerLayout::Bits &&
                    readAs<unsigned>(Container + Rule.Value));
  case format::ContainerLayout::Counted:
  case format::ContainerLayout::Text:
    return readAs<size_t>(Container + Rule.Value) +
           (Rule.How == format::ContainerLayout::Text);
  case format::ContainerLayout::Custom:
    First = static_cast<const char *>(
        ThePlan->Image.Types[Type](Container, &Count));
    return Count;
  case format::ContainerLayout::Fixed:
    return Count;
  }
  return 0;
}

/// For a piece that other pointers may lead to as well, perhaps in a cycle.
void Cargo::addShared(HostRegion &Added) {
  if (!Added.Leaf) {
    Added.Leaf = !Seen.insert({Added.Base, Added.End, Added.Node}).second;
    MustMerge |= Added.Leaf;
  } else if (char *Copy = residentCopyOf(Added.Begin, Added.End)) {
    Added.Where = Place::Resident;
    Added.Offset = reinterpret_cast<uintptr_t>(Copy);
  }
}

cudaError_t Cargo::followContainer(const PointerSite &From,
                                   const format::Type &Type) {
  const format::Node &Target = Kernel->Nodes[From.Via->Target];
  const format::ContainerLayout &Rule = Type.Contents;
  const char *First = nullptr;
  size_t Count = countElements(From.Via->Type, From.Holder, First);
  bool MayBeOnDevice = !Rule.OnHost || !Target.Written.empty();
  if (!First || (!Count && !Target.AddressSignificant) ||
      (MayBeOnDevice && isOnDevice(ThePlan->Api, First))) {
    if (!Regions[From.Parent].Node->Written.empty())
      Passed.push_back(From);
    return cudaSuccess;
  }

  const char *End = First + Count * Target.Size;
  if (Rule.How == format::ContainerLayout::Fixed && Rule.Owns &&
      Target.AccessedOutOfObject)
    return refuse(*ThePlan,
                  "it reads past the one object that '" + nameOf(From) +
                      "' is known to own",
                  "use a std::vector, or a pointer to the object's own type");
  if (Rule.How == format::ContainerLayout::Custom)
    for (uint64_t Offset : Rule.Pointers)
      if (const auto *Pointer = readAs<const char *>(From.Holder + Offset);
          Pointer && (Pointer < First || Pointer > End))
        return refuse(*ThePlan,
                      "'" + nameOf(From) + "' has a pointer at byte " +
                          std::to_string(Offset) +
                          " that is outside its elements",
                      "make its ferry::container_traits cover all of them");

  HostRegion &Added = add(First, Target, From);
  Added.Begin = First;
  Added.End = End;
  if (!Rule.Owns) {
    // Many views of one text should not each bring a copy of it.
    MustMerge = true;
    addShared(Added);
  }
  return cudaSuccess;
}

cudaError_t Cargo::follow(const PointerSite &From) {
  const format::Link &Via = *From.Via;
  const format::Type &Type = Types[Via.Type];
  if (Type.Kind == TypeKind::Container)
    return followContainer(From, Type);

  const format::Node &Target = Kernel->Nodes[Via.Target];
  const auto *Pointer = readAs<const char *>(From.Holder);
  if (Type.Kind == TypeKind::Code || Type.Kind == TypeKind::VTable) {
    Dl_info Where;
    if (!Pointer || !dladdr(Pointer, &Where))
      return cudaSuccess;
    return Type.Kind == TypeKind::Code
               ? refuse(*ThePlan,
                        "'" + nameOf(From) + "' is the address of host code",
                        "call the function by name, or choose it in the kernel")
               : refuse(*ThePlan,
                        "it makes a virtual call on the host object '" +
                            nameOf(From) + "', or uses a virtual base",
                        "call the function on the object's own type, declare "
                        "it final, or construct the object in device code");
  }

  if (!Pointer || (!Via.HostLocal && isOnDevice(ThePlan->Api, Pointer))) {
    if (!Regions[From.Parent].Node->Written.empty())
      Passed.push_back(From);
  } else if (Type.Kind == TypeKind::Pointer || Target.AccessedOutOfObject) {
    Unresolved.push_back(From);
  } else if (Via.FrameOffset != None) {
    HostRegion &Added = add(Pointer, Target, From);
    Added.Where = Place::InParam;
    Added.Offset = reinterpret_cast<uintptr_t>(TheFrame + Via.FrameOffset);
  } else {
    addShared(add(Pointer, Target, From));
  }
  return cudaSuccess;
}

/// Goes through the arrays around a link. Shifts[D] is how far the first D
/// indices lead from the first instance.
cudaError_t Cargo::followInstances(PointerSite From, const char *Object,
                                   size_t Depth, uint64_t *Shifts) {
  const format::Link &Via = *From.Via;
  for (const format::VariantCondition &Guard : Via.Conditions) {
    uint64_t Selector = 0;
    if (Guard.Depth != Depth)
      continue;
    std::memcpy(&Selector, Object + Shifts[Depth] + Guard.Selector.Begin,
                Guard.Selector.size());
    if (Selector != Guard.Tag)
      return cudaSuccess;
  }
  if (Depth < Via.Dimensions.size()) {
    for (uint64_t I = 0; I < Via.Dimensions[Depth].Count; ++I) {
      Shifts[Depth + 1] = Shifts[Depth] + I * Via.Dimensions[Depth].Stride;
      FERRY_TRY(followInstances(From, Object, Depth + 1, Shifts));
    }
    return cudaSuccess;
  }
  auto Offset = static_cast<int64_t>(Via.Offset + Shifts[Depth]);
  if (Depth &&
      !Via.Loaded.overlaps(
          {Offset, Offset + static_cast<int64_t>(Types[Via.Type].Size)}))
    return cudaSuccess;
  From.Holder = Object + Offset;
  return follow(From);
}

std::pair<const char *, const char *>
Cargo::elementsOf(const HostRegion &P) const {
  TypeKind Kind = P.Via ? Types[P.Via->Type].Kind : TypeKind::Reference;
  if (Kind == TypeKind::Container)
    return {P.Begin, P.End};
  if (!P.Node->AccessedOutOfObject)
    return {P.Base, P.Base + std::max<size_t>(P.Node->Size, 1)};
  size_t Stride = std::max<size_t>(P.Node->Size, 1);
  return {P.Base - (P.Base - P.Begin) / Stride * Stride,
          P.Base + (P.End - P.Base) / Stride * Stride};
}

cudaError_t Cargo::followLinks(uint32_t Number) {
  const HostRegion P = Regions[Number];
  auto [First, End] = elementsOf(P);
  size_t Stride = std::max<size_t>(P.Node->Size, 1);
  uint64_t Shifts[DeepestArray + 1];
  Shifts[0] = 0;
  for (const format::Link &Via : P.Node->Links) {
    if (Batching && canBatch(P, Via)) {
      FERRY_TRY(addBatch(Number, Via));
      continue;
    }
    for (const char *Object = First; Object < End; Object += Stride) {
      if (Via.Dimensions.empty() && Via.Conditions.empty())
        FERRY_TRY(follow({&Via, Object + Via.Offset, Number}));
      else if (Via.Dimensions.size() <= DeepestArray)
        FERRY_TRY(followInstances({&Via, nullptr, Number}, Object, 0, Shifts));
      else
        return refuse(*ThePlan,
                      "'" + nameOf(Number) + Via.Path +
                          "' is inside more than " +
                          std::to_string(DeepestArray) + " arrays",
                      "use fewer dimensions");
    }
  }
  return cudaSuccess;
}

cudaError_t Cargo::followNewPieces() {
  for (; Followed < Regions.size(); ++Followed)
    if (!Regions[Followed].Leaf)
      FERRY_TRY(followLinks(Followed));
  return cudaSuccess;
}

cudaError_t Cargo::collect(bool ForMappings) {
  Batching = !ForMappings;
  FERRY_TRY(followNewPieces());
  if (MustMerge || !Unresolved.empty())
    FERRY_TRY(dissolveBatches());
  if (!Unresolved.empty())
    FERRY_TRY(resolvePointers());
  return MustMerge ? checkWrites() : cudaSuccess;
}
