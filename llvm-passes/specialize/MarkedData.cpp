//===- MarkedData.cpp - The marked bytes in a kernel's reach --------------===//
//
// The marks are in the types, and the plan says which objects of those types a
// kernel gets, and through which of its parameters. This walks both together.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/specialize/MarkedData.h"

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace ferry;
using namespace llvm;
using format::Interval;
using format::KernelAddress;
using format::None;
using format::TypeKind;

/// Each launch follows the pointers and compares the bytes.
static constexpr size_t MostLinks = 4, MostElements = 64,
                        MostBytes = 4 * format::MaxSpecializedSize;

bool MarkFinder::hasMarks(uint32_t Type) {
  if (auto Known = HasMarks.find(Type); Known != HasMarks.end())
    return Known->second;
  const format::Type &T = Types[Type];
  const bool Found = T.Kind == TypeKind::Array
                         ? T.Element != None && hasMarks(T.Element)
                         : any_of(T.Fields, [&](const format::Field &F) {
                             return F.Specialize || hasMarks(F.Type);
                           });
  return HasMarks[Type] = Found;
}

namespace ferry {

class MarkSearch {
public:
  MarkSearch(MarkFinder &Finder, const Function &Carrier,
             const format::Kernel &K, MarkFinder::Wanted Which)
      : Finder(Finder), Types(Finder.Types), Carrier(Carrier), K(K),
        WantsMarked(Which == MarkFinder::Marked),
        NextObject(Carrier.arg_size()) {}

  MarkedData run(ArrayRef<const GlobalNote *> Variables);

private:
  struct Object {
    /// The way to it, and the addresses of its first byte.
    format::KnownValue Start;
    const format::Node *Node = nullptr;
    Interval Copied;
    /// Why its values must stay live, if they must.
    const char *Obstacle = nullptr;
  };

  KernelAddress targetOf(ArrayRef<KernelAddress> Pointers, int64_t Offset);
  KernelAddress inFrame(uint32_t FrameOffset, const format::Node &Node) const;
  void visit(const Object &In, uint32_t Type, int64_t Offset,
             const std::string &Name, bool IsMarked);
  void visitField(const Object &In, const format::Type &Record,
                  const format::Field &F, int64_t Offset,
                  const std::string &Name);
  void follow(const Object &From, uint32_t Type, int64_t Offset,
              const std::string &Name, bool IsMarked);
  void add(const Object &In, int64_t Offset, const std::string &Name,
           std::vector<MarkedValue::Byte> Bytes);
  void classify(uint32_t Type, MutableArrayRef<MarkedValue::Byte> Bytes,
                int64_t Offset) const;

  MarkFinder &Finder;
  const std::vector<format::Type> &Types;
  const Function &Carrier;
  const format::Kernel &K;
  const bool WantsMarked;
  uint32_t NextObject;
  /// Where the frame's first byte is, or would be.
  KernelAddress Frame;
  size_t Total = 0;
  /// The array of structs that is being visited, in its object.
  Interval Enclosing;
  MarkedData Found;
};

} // namespace ferry

/// Numbers the object that the pointer at \p Offset from \p Pointers leads to.
KernelAddress MarkSearch::targetOf(ArrayRef<KernelAddress> Pointers,
                                   int64_t Offset) {
  for (KernelAddress At : Pointers)
    Found.Pointers.push_back({{At.Object, At.Offset + Offset}, NextObject});
  return {NextObject++, 0};
}

KernelAddress MarkSearch::inFrame(uint32_t FrameOffset,
                                  const format::Node &Node) const {
  return {Frame.Object, Frame.Offset + FrameOffset - Node.Accessed.Begin};
}

static Interval bytesOfBitField(const format::Field &F) {
  return {int64_t(F.BitOffset / 8),
          int64_t(divideCeil(F.BitOffset + F.BitWidth, 8))};
}

/// \p First is the byte that holds the field's first bit.
static void markBits(const format::Field &F, MarkedValue::Byte *First) {
  for (uint64_t Bit = F.BitOffset % 8; Bit < F.BitOffset % 8 + F.BitWidth;
       ++Bit) {
    First[Bit / 8].Marked |= 1 << Bit % 8;
    First[Bit / 8].Is = MarkedValue::Byte::BitField;
  }
}

void MarkSearch::classify(uint32_t Type,
                          MutableArrayRef<MarkedValue::Byte> Bytes,
                          int64_t Offset) const {
  const format::Type &T = Types[Type];
  if (T.Kind == TypeKind::Scalar || T.Kind == TypeKind::Code) {
    for (auto [Index, Each] : enumerate(Bytes.slice(Offset, T.Size))) {
      Each.Marked = format::AllBits;
      if (T.Kind == TypeKind::Code)
        Each.Is = Index ? MarkedValue::Byte::FunctionRest
                        : MarkedValue::Byte::Function;
    }
  } else if (T.Kind == TypeKind::Array && T.Size) {
    for (uint64_t I = 0; I < T.Count; ++I)
      classify(T.Element, Bytes, Offset + I * Types[T.Element].Size);
    for (MarkedValue::Byte &Each : Bytes.slice(Offset, T.Size))
      Each.Array = {Offset, Offset + int64_t(T.Size)};
  } else if (T.Kind == TypeKind::Record) {
    for (const format::Field &F : T.Fields) {
      // What has no name and is no base class is a bit-field for padding.
      if (F.Name.empty() && Types[F.Type].Kind == TypeKind::Scalar)
        continue;
      if (F.BitWidth)
        markBits(F, &Bytes[Offset + F.BitOffset / 8]);
      else
        classify(F.Type, Bytes, Offset + F.BitOffset / 8);
    }
  }
}

void MarkSearch::add(const Object &In, int64_t Offset, const std::string &Name,
                     std::vector<MarkedValue::Byte> Bytes) {
  const Interval Whole = {Offset, Offset + int64_t(Bytes.size())};
  if (!Whole.overlaps(In.Copied))
    return;
  const char *Obstacle = In.Obstacle;
  // The runtime reads an argument after it has relocated the pointers in it.
  if (In.Node && !In.Start.isInOwnArgument()) {
    if (In.Node->Written.overlaps(Whole) || In.Node->Escapes)
      Obstacle = "the kernel may write it";
    for (const format::Link &L : In.Node->Links)
      if (Types[L.Type].Kind != TypeKind::Code &&
          Whole.overlaps({int64_t(L.Offset), int64_t(L.Offset) + 8}))
        Obstacle = "the kernel uses it as a pointer";
  }
  if (Total + Bytes.size() > MostBytes)
    Obstacle = "the kernel has more than 16 KiB of marked data";
  if (Obstacle) {
    Found.Missed.emplace_back(Name, Obstacle);
    return;
  }

  for (auto [Index, Each] : enumerate(Bytes)) {
    const int64_t At = Offset + int64_t(Index);
    if (At < In.Copied.Begin ||
        At + (Each.Is == MarkedValue::Byte::Function ? 8 : 1) > In.Copied.End)
      Each.Marked = 0;
    if (!Enclosing.empty())
      Each.Array = {Enclosing.Begin - Offset, Enclosing.End - Offset};
  }
  Total += Bytes.size();
  MarkedValue &Added = Found.Values.emplace_back();
  Added.Whole = In.Start;
  Added.Whole.Name = Name;
  Added.Whole.Offset = Offset;
  Added.Whole.Size = Bytes.size();
  for (KernelAddress &At : Added.Whole.Addresses)
    At.Offset += Offset;
  Added.Bytes = std::move(Bytes);
}

/// Whether the kernel gets one object through \p L, and not an array or a list.
static bool leadsToOneObject(const format::Link &L, const format::Type &T,
                             const format::Node &Target) {
  if (!L.Dimensions.empty() || !L.Conditions.empty() || L.InUnion || L.Stride ||
      L.Unused || T.Element == None ||
      any_of(Target.Links,
             [&](const format::Link &Next) { return Next.Target == L.Target; }))
    return false;
  if (T.Kind == TypeKind::Container)
    return T.Contents.How == format::ContainerLayout::Fixed &&
           T.Contents.Value == 1;
  return T.Kind == TypeKind::Reference ||
         (T.Kind == TypeKind::Pointer && Target.InBlock &&
          !Target.AccessedOutOfObject);
}

void MarkSearch::follow(const Object &From, uint32_t Type, int64_t Offset,
                        const std::string &Name, bool IsMarked) {
  if (!From.Node || From.Start.Links.size() == MostLinks)
    return;
  const format::Type &T = Types[Type];
  for (auto [Index, L] : enumerate(From.Node->Links)) {
    const format::Node &Target = K.Nodes[L.Target];
    if (L.Type != Type || int64_t(L.Offset) != Offset || T.Element == None)
      continue;
    if (!leadsToOneObject(L, T, Target)) {
      if (Finder.hasMarks(T.Element))
        Found.Missed.emplace_back(
            Name, "its marked members are not those of a single host object");
      continue;
    }
    Object To = {From.Start, &Target, Target.Accessed, From.Obstacle};
    To.Start.Links.push_back(Index);
    const size_t Pointers = Found.Pointers.size(), Values = Found.Values.size();
    To.Start.Addresses = {targetOf(
        From.Start.Addresses,
        Offset + (T.Kind == TypeKind::Container ? T.Contents.Pointers[0] : 0))};
    if (L.FrameOffset != None)
      To.Start.Addresses.push_back(inFrame(L.FrameOffset, Target));
    visit(To, T.Element, 0, Name, IsMarked);
    if (Found.Values.size() == Values)
      Found.Pointers.resize(Pointers);
  }
}

void MarkSearch::visitField(const Object &In, const format::Type &Record,
                            const format::Field &F, int64_t Offset,
                            const std::string &Outer) {
  // A capture goes by the name that it has inside the lambda.
  const std::string Name = Record.Closure   ? (F.Name == "this" ? "" : F.Name)
                           : F.Name.empty() ? Outer
                           : Outer.empty()  ? F.Name
                                            : Outer + "." + F.Name;
  if (!F.BitWidth)
    return visit(In, F.Type, Offset + F.BitOffset / 8, Name, F.Specialize);
  if (F.Specialize != WantsMarked)
    return;
  const Interval Shared = bytesOfBitField(F);
  std::vector<MarkedValue::Byte> Bytes(Shared.size());
  markBits(F, Bytes.data());
  add(In, Offset + Shared.Begin, Name, std::move(Bytes));
}

void MarkSearch::visit(const Object &In, uint32_t Type, int64_t Offset,
                       const std::string &Name, bool IsMarked) {
  const format::Type &T = Types[Type];
  const Interval Bytes = {Offset, Offset + int64_t(T.Size)};
  if (!Bytes.overlaps(In.Copied) || (!WantsMarked && Total >= MostBytes))
    return;
  if (is_contained(
          {TypeKind::Reference, TypeKind::Pointer, TypeKind::Container},
          T.Kind))
    return follow(In, Type, Offset, Name, IsMarked);
  if (IsMarked || (!WantsMarked && T.Kind == TypeKind::Scalar)) {
    if (IsMarked != WantsMarked || T.Size > format::MaxSpecializedSize)
      return;
    std::vector<MarkedValue::Byte> Kinds(T.Size);
    classify(Type, Kinds, 0);
    return add(In, Offset, Name, std::move(Kinds));
  }
  const bool HasLinks =
      In.Node && any_of(In.Node->Links, [&](const format::Link &L) {
        return Bytes.overlaps({int64_t(L.Offset), int64_t(L.Offset) + 1});
      });
  if (WantsMarked && !HasLinks && !Finder.hasMarks(Type))
    return;
  if (T.Kind == TypeKind::Record && !T.Union) {
    for (const format::Field &F : T.Fields)
      visitField(In, T, F, Offset, Name);
  } else if (T.Kind == TypeKind::Array && T.Count <= MostElements &&
             Finder.hasMarks(Type)) {
    SaveAndRestore Outermost(Enclosing, Enclosing.empty() ? Bytes : Enclosing);
    for (uint64_t I = 0; I < T.Count; ++I)
      visit(In, T.Element, Offset + I * Types[T.Element].Size,
            Name + "[" + std::to_string(I) + "]", /*IsMarked=*/false);
  } else if (Finder.hasMarks(Type)) {
    Found.Missed.emplace_back(
        Name, T.Kind == TypeKind::Array
                  ? "its marked members are in more than 64 elements"
                  : "its marked members are in a union or a variant");
  }
}

MarkedData MarkSearch::run(ArrayRef<const GlobalNote *> Variables) {
  const uint32_t Last = Carrier.arg_size() - 1;
  Frame = K.Frame.Spilled ? targetOf({{Last, 0}}, 0)
                          : KernelAddress{Last, -int64_t(K.Frame.DataOffset)};
  for (auto [Index, Root] : enumerate(K.Roots)) {
    const format::Variable &Variable = Variables[Index]->Info;
    const format::Node &Node = K.Nodes[Root.Node];
    Object Start = {{},
                    &Node,
                    Node.Accessed,
                    Variable.Manual ? "it is part of [[ferry::manual]] data"
                                    : nullptr};
    Start.Start.Root = Index;
    if (Root.Kind == format::Route::Param)
      Start.Start.Addresses = {inFrame(Root.FrameOffset, Node)};
    else if (K.Frame.Spilled)
      Start.Start.Addresses = {targetOf(Frame, Root.FrameOffset)};
    else
      Start.Start.Addresses = {
          targetOf({{uint32_t(K.Arguments.size()) +
                         K.Frame.parameterAt(Root.FrameOffset),
                     0}},
                   0)};
    visit(Start, Variable.Type, 0, Variable.Name, Variable.Specialize);
  }
  for (auto [Index, A] : enumerate(K.Arguments)) {
    const Argument &Parameter = *Carrier.getArg(Index);
    llvm::Type *T = Parameter.hasByValAttr() ? Parameter.getParamByValType()
                                             : Parameter.getType();
    const int64_t Size = Carrier.getDataLayout().getTypeAllocSize(T);
    Object Start = {{}, A.Node == None ? nullptr : &K.Nodes[A.Node], {0, Size}};
    Start.Start.Argument = Index;
    Start.Start.Addresses = {{uint32_t(Index), 0}};
    if (A.Type != None)
      visit(Start, A.Type, 0, A.Name, A.Specialize);
    else if (!WantsMarked && !T->isPointerTy())
      add(Start, 0, A.Name,
          std::vector(Size, MarkedValue::Byte{format::AllBits, 0, {}, {}}));
  }
  return std::move(Found);
}

MarkedData MarkFinder::find(const Function &Carrier, const format::Kernel &Plan,
                            ArrayRef<const GlobalNote *> Variables,
                            Wanted Which) {
  return MarkSearch(*this, Carrier, Plan, Which).run(Variables);
}
