//===- AccessPrinter.cpp - Show what the analysis concluded ---------------===//
//
// A wrong answer from the analysis shows only as a wrong value on the device,
// far from its cause. This prints the answer itself, for people and for
// FileCheck:
//
//   @rows: variable 'std::vector<int>', 24 bytes
//     read [0, 8)
//     field at 0 -> @rows[]
//   @rows[]: contents 'int', 4 bytes an element
//     read [0, 4)
//     flags: out-of-object forward backward
//   in 'sum':
//     %first -> @rows[] + 0
//     %at -> @rows[] + 0 (any element)
//
// Objects that have nothing to do with host data are left out, and so are the
// values that point only to those. docs/internals/capture.md has the notation.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/analysis/AccessPrinter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Function.h"

using namespace ferry;
using namespace llvm;

namespace {

class AccessPrinter {
public:
  AccessPrinter(raw_ostream &Out, const TypeLayouts &Types)
      : Out(Out), Types(Types) {}

  void printObject(const MemoryObject &Object);
  void printContexts(ArrayRef<ContextValues> Contexts);

private:
  std::string nameOf(const MemoryObject &Object);
  std::string pathTo(const MemoryObject &Object);
  std::string text(const PointsToSet &Set);

  raw_ostream &Out;
  const TypeLayouts &Types;
  DenseMap<const MemoryObject *, std::string> Names;
  StringMap<unsigned> NameUses;
};

using Flag = std::pair<bool, StringRef>;

} // namespace

/// Prints a line with the names of the flags that are set, if any is.
static void printFlags(raw_ostream &Out, StringRef Label,
                       ArrayRef<Flag> Flags) {
  if (none_of(Flags, [](const Flag &F) { return F.first; }))
    return;
  Out << Label;
  for (auto [IsSet, Name] : Flags)
    if (IsSet)
      Out << ' ' << Name;
  Out << '\n';
}

static std::string boundText(int64_t Bound) {
  if (std::abs(Bound) == StridedInterval::Unbounded)
    return Bound < 0 ? "-inf" : "inf";
  return itostr(Bound);
}

static std::string bytesText(format::Interval Bytes) {
  return "[" + boundText(Bytes.Begin) + ", " + boundText(Bytes.End) + ")";
}

static std::string offsetsText(const StridedInterval &At) {
  if (At.isExact())
    return boundText(At.Anchor);
  std::string Text = "[" + boundText(At.Lo) + ", " + boundText(At.Hi) +
                     "] step " + itostr(At.Stride);
  // The steps count from the lower bound, or without one from 0.
  int64_t Start = At.Lo == -StridedInterval::Unbounded ? 0 : At.Lo;
  if ((At.Anchor - Start) % At.Stride)
    Text += " through " + boundText(At.Anchor);
  return Text;
}

static StringRef elementText(uint8_t Element) {
  switch (Element) {
  case PointsTo::Same:
    return "";
  case PointsTo::Before:
    return " (an earlier element)";
  case PointsTo::Before | PointsTo::Same:
    return " (this or an earlier element)";
  case PointsTo::After:
    return " (a later element)";
  case PointsTo::After | PointsTo::Same:
    return " (this or a later element)";
  default:
    return " (any element)";
  }
}

static StringRef kindText(MemoryObject::Origin Kind) {
  switch (Kind) {
  case MemoryObject::Unknown:
    return "unknown";
  case MemoryObject::Local:
    return "local";
  case MemoryObject::Device:
    return "device variable";
  case MemoryObject::Function:
    return "function";
  case MemoryObject::Argument:
    return "argument";
  case MemoryObject::Passed:
    return "passed as it is";
  case MemoryObject::Variable:
    return "variable";
  case MemoryObject::Referent:
    return "referent";
  case MemoryObject::Contents:
    return "contents";
  case MemoryObject::Pointee:
    return "pointee";
  case MemoryObject::Code:
    return "code";
  }
  llvm_unreachable("every kind is listed");
}

static std::string valueText(const Value &V) {
  return ((isa<GlobalValue>(V) ? "@" : "%") + V.getName()).str();
}

/// Whether \p Set has host data, or an argument that leads to some.
static bool hasHostObject(const PointsToSet &Set) {
  return any_of(Set, [](const PointsTo &P) {
    return P.Object->Kind >= MemoryObject::Argument;
  });
}

/// An expression for \p Object, as C would write it.
std::string AccessPrinter::pathTo(const MemoryObject &Object) {
  if (Object.Source)
    return valueText(*Object.Source);
  if (!Object.Parent)
    return Object.Kind == MemoryObject::Unknown ? "unknown" : "constant";
  std::string Path = nameOf(*Object.Parent);
  if (Path.front() == '*')
    Path = "(" + Path + ")";
  if (Object.Use.IsView)
    return Path + " as " +
           (Object.ViewFor == format::None ? "device code"
                                           : "code " + utostr(Object.ViewFor));
  Path += Object.link().Path;
  return Object.isArray() ? Path + "[]" : "*" + Path;
}

/// Objects with one path, such as an alloca in two contexts, are numbered.
std::string AccessPrinter::nameOf(const MemoryObject &Object) {
  if (auto Known = Names.find(&Object); Known != Names.end())
    return Known->second;
  std::string Name = pathTo(Object);
  if (unsigned Uses = ++NameUses[Name]; Uses > 1)
    Name += "#" + utostr(Uses);
  return Names[&Object] = Name;
}

std::string AccessPrinter::text(const PointsToSet &Set) {
  SmallVector<std::string> Entries;
  for (const PointsTo &P : Set) {
    std::string &Entry = Entries.emplace_back(nameOf(*P.Object));
    if (P.Object->hasOffsets())
      Entry += (" + " + offsetsText(P.At) + elementText(P.Element)).str();
    constexpr const char *Likelihoods[] = {" (number)", " (stray)", " (piece)",
                                           ""};
    Entry += Likelihoods[P.Is];
  }
  // The order in the set is that of the solver's work, which means nothing.
  sort(Entries);
  return join(Entries, " | ");
}

void AccessPrinter::printObject(const MemoryObject &Object) {
  bool FromHost = Object.Kind >= MemoryObject::Argument;
  if (!FromHost && none_of(Object.Cells, [](const MemoryObject::Cell &C) {
        return hasHostObject(C.Pointees);
      }))
    return;

  const format::Node &Use = Object.Use;
  Out << "  " << nameOf(Object) << ": " << kindText(Object.Kind);
  if (Object.Type != format::None && !Types[Object.Type].Name.empty())
    Out << " '" << Types[Object.Type].Name << "'";
  if (FromHost)
    Out << ", " << Use.Size << " bytes"
        << (Object.isArray() ? " an element" : "");
  Out << '\n';

  if (!Object.Read.empty())
    Out << "    read " << bytesText(Object.Read) << '\n';
  if (!Use.Written.empty())
    Out << "    written " << bytesText(Use.Written) << '\n';
  if (Object.Type != format::None && Use.Align > Types[Object.Type].Align)
    Out << "    address kept modulo " << Use.Align << '\n';
  printFlags(Out, "    flags:",
             {{Object.Indexed, "indexed"},
              {Object.Widened, "widened"},
              {Object.Escaped, "escaped"},
              {Object.Inspected, "inspected"},
              {Use.AddressSignificant, "address-significant"},
              {Object.NeedsGlobalMemory, "needs-global-memory"},
              {Use.AccessedOutOfObject, "out-of-object"},
              {Use.MayOverrun, "may-overrun"},
              {Use.HidesPointers, "hides-pointers"},
              {Use.Forward, "forward"},
              {Use.Backward, "backward"},
              {Use.InBlock, "in-block"},
              {Use.Freed, "freed"}});
  for (const MemoryObject::Edge &Edge : make_second_range(Object.Edges)) {
    const format::Link &Link = Edge.Through.Link;
    Out << "    field " << Link.Path << (Link.Path.empty() ? "" : " ") << "at "
        << Link.Offset << " -> " << nameOf(*Edge.To) << '\n';
  }
  for (const MemoryObject::Cell &Cell : Object.Cells)
    Out << "    cell at " << offsetsText(Cell.At) << " -> "
        << text(Cell.Pointees) << '\n';
}

/// Contexts that would look the same are printed once, with their number.
void AccessPrinter::printContexts(ArrayRef<ContextValues> Contexts) {
  using HeadingAndLines = std::pair<std::string, std::string>;
  MapVector<HeadingAndLines, unsigned, std::map<HeadingAndLines, unsigned>>
      Counts;
  for (const ContextValues &Context : Contexts) {
    std::string Lines;
    for (const auto &[V, Set] : Context.Values)
      if (hasHostObject(Set))
        Lines += "    " + valueText(*V) + " -> " + text(Set) + "\n";
    if (Lines.empty())
      continue;
    std::string Heading =
        "in '" + sourceName(Context.Function->getName()) + "'";
    if (Context.Caller)
      Heading +=
          ", called from '" + sourceName(Context.Caller->getName()) + "'";
    ++Counts[{Heading, Lines}];
  }
  for (const auto &[Text, Count] : Counts) {
    Out << "  " << Text.first;
    if (Count > 1)
      Out << " (" << Count << " contexts)";
    Out << ":\n" << Text.second;
  }
}

void ferry::printAccesses(raw_ostream &Out, const KernelAccessInfo &Accesses,
                          const TypeLayouts &Types) {
  AccessPrinter Printer(Out, Types);
  for (const MemoryObject &Object : Accesses.Memory.objects())
    Printer.printObject(Object);
  Printer.printContexts(Accesses.Contexts);
  for (const ClosureNote *Closure :
       make_first_range(Accesses.ClosuresInDeviceMemory))
    Out << "  closure in device memory: '"
        << sourceName(Closure->Body->getName()) << "'\n";
  const LimitsHit &Limits = Accesses.Memory.Limits;
  printFlags(Out, "  limits hit:",
             {{Limits.Cells, "cells"},
              {Limits.HostObjects, "host-objects"},
              {Limits.Contexts, "contexts"},
              {Limits.Nesting, "nesting"},
              {Limits.Coarse, "steps"}});
}
