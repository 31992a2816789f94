//===- ObjectLayout.cpp - Read host objects by their types ----------------===//

#include "runtime/capture/ObjectLayout.h"

#include "runtime/memory/AddressKinds.h"

using namespace ferry;
using namespace ferry::rt;
using format::ContainerLayout;
using format::None;
using format::TypeKind;

uint64_t rt::elementSize(const format::Type *Types, uint32_t Container) {
  uint32_t Element = Types[Container].Element;
  return Element == None ? 1 : std::max<uint64_t>(Types[Element].Size, 1);
}

size_t rt::countElements(const format::Type *Types,
                         const format::ImageRecord &Image, uint32_t Type,
                         const char *Container, const char *&First) {
  assert(Types[Type].Kind == TypeKind::Container && "not a container");
  const ContainerLayout &Rule = Types[Type].Contents;
  First = readAs<const char *>(Container + Rule.Pointers[0]);
  size_t Count = Rule.Value;
  switch (Rule.How) {
  case ContainerLayout::Ends:
  case ContainerLayout::Bits:
    Count = readAs<const char *>(Container + Rule.Pointers[1]) - First;
    return Count / elementSize(Types, Type) +
           (Rule.How == ContainerLayout::Bits &&
            readAs<unsigned>(Container + Rule.Value));
  case ContainerLayout::Counted:
  case ContainerLayout::Text:
    return readAs<size_t>(Container + Rule.Value) +
           (Rule.How == ContainerLayout::Text);
  case ContainerLayout::Custom:
    First = static_cast<const char *>(Image.Types[Type](Container, &Count));
    return Count;
  case ContainerLayout::Fixed:
    return Count;
  }
  return 0;
}

bool rt::isPlausibleContainer(const format::Type *Types,
                              const format::ImageRecord &Image, uint32_t Type,
                              const char *Container) {
  const ContainerLayout &Rule = Types[Type].Contents;
  const auto *First = readAs<const char *>(Container + Rule.Pointers[0]);
  // A user's traits may follow the pointer.
  if (!First || !isReadable({First, First + 1}))
    return false;
  uint64_t Size = elementSize(Types, Type);
  if (Rule.How == ContainerLayout::Ends) {
    const char *Last = First;
    for (uint64_t Offset : Rule.Pointers) {
      const auto *Next = readAs<const char *>(Container + Offset);
      if (Next < Last || (Next - First) % Size)
        return false;
      Last = Next;
    }
  }
  size_t Count = countElements(Types, Image, Type, Container, First);
  return Count <= PTRDIFF_MAX / 2 / Size &&
         isReadable({First, First + Count * Size});
}

void rt::addMarkedMembers(const format::Type *Types, uint32_t Type,
                          HostRange Objects, HostRange Wanted,
                          RangeSet &Marked) {
  if (Type == None || !Types[Type].HasMarks || !Types[Type].Size)
    return;
  const format::Type &T = Types[Type];
  if (T.Kind == TypeKind::Array)
    return addMarkedMembers(Types, T.Element, Objects, Wanted, Marked);
  size_t Skipped = HostRange{Objects.Begin, Wanted.Begin}.size() / T.Size;
  for (const char *At = Objects.Begin + Skipped * T.Size;
       At < Wanted.End && At + T.Size <= Objects.End; At += T.Size)
    for (const format::Field &F : T.Fields) {
      // The kernel may make another alternative of a Choice live.
      const char *Begin = At + F.BitOffset / 8;
      HostRange Bytes = {Begin, F.BitWidth
                                    ? At + (F.BitOffset + F.BitWidth + 7) / 8
                                    : Begin + Types[F.Type].Size};
      // On a reference, the mark is for what it refers to.
      if (F.WriteBack && Types[F.Type].Kind != TypeKind::Reference)
        Marked.add(Bytes);
      else
        addMarkedMembers(Types, F.Type, Bytes, Wanted, Marked);
    }
}
