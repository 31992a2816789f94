//===- OwnedData.cpp - Search what host objects own -----------------------===//

#include "runtime/capture/OwnedData.h"

#include "runtime/capture/ObjectLayout.h"
#include "runtime/memory/AddressKinds.h"

#include <set>

using namespace ferry;
using namespace ferry::rt;
using format::ContainerLayout;
using format::TypeKind;

namespace {

/// Objects are read in parts of about this size.
constexpr size_t SearchStep = size_t(16) << 10;

bool mayHaveContents(const TypedObjects &In) {
  if (In.Type == format::None)
    return false;
  const format::Type &T = In.Types[In.Type];
  return T.HasPointers && T.Size && !T.Union && (In.IsMarked || T.HasMarks);
}

struct ContainerSearch {
  bool visitContainer(const TypedObjects &Copy);
  bool visitCopy(const TypedObjects &Copy);
  bool visitOriginal(TypedObjects Objects);

  std::vector<TypedObjects> Pending;
  Depth How;
  const std::function<bool(const TypedObjects &)> &Visit;
  /// Bytes that are no containers can form a cycle.
  std::set<const char *> Seen = {};
};

} // namespace

bool ContainerSearch::visitContainer(const TypedObjects &Copy) {
  const format::Type &T = Copy.Types[Copy.Type];
  if (T.Contents.How == ContainerLayout::Custom &&
      !(Copy.Image->Types[Copy.Type] &&
        isPlausibleContainer(Copy.Types, *Copy.Image, Copy.Type, Copy.Begin)))
    return false;
  const char *First = nullptr;
  size_t Count =
      countElements(Copy.Types, *Copy.Image, Copy.Type, Copy.Begin, First);
  uint64_t Size = elementSize(Copy.Types, Copy.Type);
  if (!First || !Count || Count > UINT32_MAX * uint64_t(4096) / Size)
    return false;
  TypedObjects Elements = {{First, First + Count * Size},
                           Copy.Types,
                           Copy.Image,
                           T.Element,
                           Copy.IsMarked};
  if (How == Depth::Deep && mayHaveContents(Elements) &&
      Seen.insert(First).second)
    Pending.push_back(Elements);
  return Visit(Elements);
}

/// \p Copy is in the search's own memory.
bool ContainerSearch::visitCopy(const TypedObjects &Copy) {
  if (!mayHaveContents(Copy))
    return false;
  const format::Type &T = Copy.Types[Copy.Type];
  auto Part = [&](const char *Begin, uint32_t Type, uint64_t Size,
                  bool Marked) {
    return TypedObjects{{Begin, Begin + Size},
                        Copy.Types,
                        Copy.Image,
                        Type,
                        Copy.IsMarked || Marked};
  };
  if (T.Kind == TypeKind::Array)
    return visitCopy(Part(Copy.Begin, T.Element, Copy.size(), false));
  for (const char *At = Copy.Begin; At + T.Size <= Copy.End; At += T.Size) {
    if (T.Kind == TypeKind::Container &&
        visitContainer(Part(At, Copy.Type, T.Size, false)))
      return true;
    for (const format::Field &F : T.Fields)
      if ((T.Kind != TypeKind::Choice ||
           F.Tag == readSelector(At, T.Selector)) &&
          visitCopy(Part(At + F.BitOffset / 8, F.Type, Copy.Types[F.Type].Size,
                         F.WriteBack)))
        return true;
  }
  return false;
}

bool ContainerSearch::visitOriginal(TypedObjects Objects) {
  while (mayHaveContents(Objects) &&
         Objects.Types[Objects.Type].Kind == TypeKind::Array)
    Objects.Type = Objects.Types[Objects.Type].Element;
  if (!mayHaveContents(Objects))
    return false;
  const format::Type &T = Objects.Types[Objects.Type];
  // Of a large object, only the members with pointers are worth reading.
  if (T.Size > SearchStep && T.Kind == TypeKind::Record) {
    for (const char *At = Objects.Begin;
         At + T.Size <= Objects.End && isReadable({At, At + 1}); At += T.Size)
      for (const format::Field &F : T.Fields)
        if (const char *Begin = At + F.BitOffset / 8;
            visitOriginal({{Begin, Begin + Objects.Types[F.Type].Size},
                           Objects.Types,
                           Objects.Image,
                           F.Type,
                           Objects.IsMarked || F.WriteBack}))
          return true;
    return false;
  }

  const size_t Step = std::max<size_t>(SearchStep / T.Size, 1) * T.Size;
  std::vector<char> Memory(std::min(Step, Objects.size()));
  for (const char *At = Objects.Begin; At < Objects.End; At += Step) {
    HostRange Part = Objects.intersect({At, At + Step});
    if (!tryCopy(Memory.data(), Part))
      return false;
    TypedObjects Copy = Objects;
    Copy.Begin = Memory.data();
    Copy.End = Memory.data() + Part.size();
    if (visitCopy(Copy))
      return true;
  }
  return false;
}

bool rt::searchContainers(
    std::vector<TypedObjects> Roots, Depth How,
    const std::function<bool(const TypedObjects &)> &Visit) {
  ContainerSearch Search = {std::move(Roots), How, Visit};
  // The search appends to Pending.
  for (size_t Next = 0; Next < Search.Pending.size(); ++Next)
    if (Search.visitOriginal(Search.Pending[Next]))
      return true;
  return false;
}
