//===- ObjectLayout.cpp - Read host objects by their types ----------------===//

#include "runtime/capture/ObjectLayout.h"

#include "runtime/memory/AddressKinds.h"

using namespace ferry;
using namespace ferry::rt;
using format::ContainerLayout;
using format::None;
using format::TypeKind;

static uint64_t elementSize(const format::Type *Types, uint32_t Container) {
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
                          HostRange Objects, RangeSet &Marked) {
  if (Type == None || !Types[Type].HasMarks || !Types[Type].Size)
    return;
  const format::Type &T = Types[Type];
  if (T.Kind == TypeKind::Array)
    return addMarkedMembers(Types, T.Element, Objects, Marked);
  for (const char *At = Objects.Begin; At + T.Size <= Objects.End; At += T.Size)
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
        addMarkedMembers(Types, F.Type, Bytes, Marked);
    }
}

void rt::addMarkedContents(const format::Type *Types,
                           const format::ImageRecord &Image, uint32_t Type,
                           HostRange Objects, bool IsMarked, RangeSet &Marked) {
  struct Work {
    uint32_t Type;
    HostRange Objects;
    bool IsMarked;
  };
  std::vector<Work> Pending;
  auto Push = [&](Work Next) {
    if (Next.Type != None && Types[Next.Type].HasPointers &&
        Types[Next.Type].Size && !Types[Next.Type].Union &&
        (Next.IsMarked || Types[Next.Type].HasMarks))
      Pending.push_back(Next);
  };
  Push({Type, Objects, IsMarked});
  while (!Pending.empty()) {
    Work Next = Pending.back();
    Pending.pop_back();
    const format::Type &T = Types[Next.Type];
    if (T.Kind == TypeKind::Array) {
      Push({T.Element, Next.Objects, Next.IsMarked});
      continue;
    }
    // The variable may not have been constructed yet, or have been destroyed.
    bool MayOwn =
        T.Kind == TypeKind::Container && T.Contents.Owns && Next.IsMarked &&
        (T.Contents.How != ContainerLayout::Custom || Image.Types[Next.Type]);
    for (const char *At = Next.Objects.Begin; At + T.Size <= Next.Objects.End;
         At += T.Size) {
      if (MayOwn && isPlausibleContainer(Types, Image, Next.Type, At)) {
        const char *First = nullptr;
        size_t Count = countElements(Types, Image, Next.Type, At, First);
        HostRange Elements = {First,
                              First + Count * elementSize(Types, Next.Type)};
        Marked.add(Elements);
        Push({T.Element, Elements, true});
      }
      for (const format::Field &F : T.Fields)
        if (const char *Begin = At + F.BitOffset / 8;
            T.Kind != TypeKind::Choice || F.Tag == readSelector(At, T.Selector))
          Push({F.Type,
                {Begin, Begin + Types[F.Type].Size},
                Next.IsMarked || F.WriteBack});
    }
  }
}
