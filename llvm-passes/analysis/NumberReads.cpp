//===- NumberReads.cpp - Words that may be numbers ------------------------===//
//
// A launch must not relocate an integer, even one that equals an address. Where
// no declared type says what a word is, the kernel's loads are the evidence.
// This part of AbstractMemory collects them for
// runtime/capture/KnownNumbers.cpp:
//
//   loaded as a number alone     Node::Numbers, which overrule another path's
//                                guess that the word is a pointer
//   as a number and a pointer    Link::MayBeNumber, which the selector of one
//   of
//                                Node::Variants may settle
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/analysis/AbstractMemory.h"

#include "llvm/IR/Instructions.h"

using namespace ferry;
using namespace llvm;

/// Past this many places in an object, new ones are joined with the last.
static constexpr size_t NumberLimit = 128;

/// Clang uses integers for the atomic operations on pointers.
static bool mayCarryPointer(const Instruction &I) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  return Load ? Load->isAtomic() && Load->getType()->isIntegerTy(64)
              : !isa<ExtractValueInst>(I);
}

void AbstractMemory::recordNumber(const PointsTo &T, int64_t Size, Access By) {
  auto &Numbers = T.Object->Numbers;
  // No double but a denormal one has the bits of an address.
  if (T.Object->Kind < MemoryObject::Argument ||
      By.Instruction->getType()->isDoubleTy() ||
      (mayCarryPointer(*By.Instruction) && Size == PointerSize) ||
      is_contained(Numbers, std::pair(T.At, Size)))
    return;
  if (Numbers.size() < NumberLimit)
    Numbers.emplace_back(T.At, Size);
  else
    Numbers.back() = {Numbers.back().first.join(T.At),
                      std::max(Numbers.back().second, Size)};
}

/// This also sees the loads from a local copy of the host's object.
void AbstractMemory::recordKindOfLoad(const PointsToSet &Loaded, LoadKind What,
                                      Access By) {
  for (const PointsTo &T : Loaded) {
    T.Object->LoadedAsPointer |= What <= LoadKind::TablePointer;
    T.Object->LoadedAsInteger |= What == LoadKind::Integer &&
                                 T.Is == PointsTo::Number && T.At.isExact() &&
                                 !mayCarryPointer(*By.Instruction);
  }
}

void AbstractMemory::recordVariant(const PointsTo &T, uint32_t Type,
                                   bool IsCertain) {
  MemoryObject &Object = *T.Object;
  if (!Object.Use.InBlock || !T.At.isExact() ||
      (Object.HasCertainVariants && !IsCertain) ||
      all_of(Types.flatTypeOf(Type).PointerFields,
             [](const PointerField &S) { return S.Link.Conditions.empty(); }))
    return;
  std::vector<format::Part> &Known = Object.Use.Variants;
  if (IsCertain && !std::exchange(Object.HasCertainVariants, true))
    Known.clear();
  if (none_of(Known, [&](const format::Part &Each) {
        return Each.Type == Type && Each.Offset == T.At.Anchor;
      }))
    Known.push_back({Type, T.At.Anchor});
}

void AbstractMemory::finishNumbers(MemoryObject &Object) {
  auto Links = make_filter_range(
      make_second_range(Object.Edges), [](const MemoryObject::Edge &Edge) {
        return !Edge.To->FirstAccess.empty() || Edge.To->Use.MayBeCode ||
               Edge.To->Use.AddressSignificant;
      });
  auto Overlaps = [](const MemoryObject::Edge &Edge, auto Number) {
    const format::Link &Link = Edge.Through.Link;
    return Number.first.mayOverlap(
        Number.second,
        instancesOf(Link, 0) + StridedInterval::multiplesOf(Link.Stride),
        PointerSize);
  };
  for (MemoryObject::Edge &Edge : Links) {
    format::Link &Link = Edge.Through.Link;
    // A loop over all of an object's bytes does not care what they are.
    auto IsRead = [&](auto Number) {
      const StridedInterval &At = Number.first;
      return (At.Stride != 1 || At.Hi - At.Lo < 2 * PointerSize) &&
             Overlaps(Edge, Number);
    };
    Link.MayBeNumber =
        (Link.InUnion || Link.Type == Types.untypedPointer()) &&
        Edge.To->LoadedAsPointer &&
        (Edge.To->LoadedAsInteger || any_of(Object.Numbers, IsRead));
  }
  for (auto Number : Object.Numbers)
    if (auto [At, Size] = Number;
        Object.Use.InBlock && none_of(Links, [&](const auto &Edge) {
          return Overlaps(Edge, Number);
        }))
      Object.Use.Numbers.push_back(
          {At.Anchor, uint64_t(At.Stride), uint64_t(Size), At.bytes(Size)});
}
