//===- ManifestPrinter.cpp - A manifest as text ---------------------------===//
//
// The manifest is all that the runtime knows of a kernel, and it is stored as
// LEB128 without names. This prints each entry on a line, with the index by
// which others refer to it, and leaves out members that have their default:
//
//   kernel 'apply': symbol _Z5applyPf, carrier _ZZ5applyPfE5ferry
//     frame: 16 bytes, 0 pointers, data at 0
//     root 'gain': variable 0, node 0, route param, frame offset 0
//     node 0: size 4, align 4, accessed [0, 4)
//
// The program ferry-manifest compiles this file too, so it uses no IR.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/ManifestPrinter.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace ferry;
using namespace llvm;
using format::None;

namespace {

/// One line: a heading, and after a colon the properties that apply.
class Line {
public:
  Line(raw_ostream &Out, unsigned Depth, const Twine &Heading) : Out(Out) {
    Out.indent(2U * Depth) << Heading;
  }
  Line(const Line &) = delete;
  Line &operator=(const Line &) = delete;
  ~Line() { Out << '\n'; }

  Line &add(const Twine &Property) {
    Out << std::exchange(Separator, ", ") << Property;
    return *this;
  }
  Line &addIf(bool Applies, const Twine &Property) {
    return Applies ? add(Property) : *this;
  }
  Line &addIndex(StringRef Label, uint32_t Index) {
    return addIf(Index != None, Label + " " + Twine(Index));
  }
  Line &addBytes(const Twine &Label, format::Interval Bytes) {
    return addIf(!Bytes.empty(), Label + " [" + Twine(Bytes.Begin) + ", " +
                                     Twine(Bytes.End) + ")");
  }
  Line &addPlace(const format::FileLocation &Place) {
    return addIf(!Place.File.empty(),
                 "at " + Place.File + ":" + Twine(Place.Line));
  }

private:
  raw_ostream &Out;
  const char *Separator = ": ";
};

} // namespace

/// The word for \p Value, of one for each enumerator.
template <class Enum, size_t Count>
static StringRef wordFor(Enum Value, const char *const (&Words)[Count]) {
  static_assert(Count == static_cast<size_t>(Enum::Last) + 1);
  return Words[static_cast<size_t>(Value)];
}

static std::string quotedIfAny(const std::string &Name) {
  return Name.empty() ? "" : " '" + Name + "'";
}

static void printLink(raw_ostream &Out, const format::Link &Link) {
  Line L(Out, 2, "link" + quotedIfAny(Link.Path));
  L.addIndex("to node", Link.Target)
      .addIndex("type", Link.Type)
      .add("offset " + Twine(Link.Offset));
  for (const format::Dimension &D : Link.Dimensions)
    L.add(Twine(D.Count) + " times with stride " + Twine(D.Stride));
  for (const format::VariantCondition &C : Link.Conditions)
    L.addBytes("if tag " + Twine(C.Tag) + " at depth " + Twine(C.Depth) +
                   " is in",
               C.Selector);
  L.addBytes("loaded", Link.Loaded)
      .addIndex("frame offset", Link.FrameOffset)
      .addIf(Link.WriteBack, "writeback")
      .addIf(Link.HostLocal, "host-local")
      .addIf(Link.InUnion, "in-union")
      .addIf(Link.ByValue, "by-value")
      .addIf(Link.Stride != 0, "repeated with stride " + Twine(Link.Stride))
      .addIf(Link.Doubtful, "doubtful")
      .addIf(Link.Stored, "stored")
      .addIf(Link.Unused, "unused")
      .addIf(Link.MayBeNumber, "may-be-number")
      .addIf(!Link.Parameter.empty(), "parameter '" + Link.Parameter + "'");
}

static void printNode(raw_ostream &Out, size_t Index,
                      const format::Node &Node) {
  Line L(Out, 1, "node " + Twine(Index));
  L.add("size " + Twine(Node.Size))
      .add("align " + Twine(Node.Align))
      .addBytes("accessed", Node.Accessed)
      .addBytes("written", Node.Written);
  for (format::Interval Member : Node.WriteBack)
    L.addBytes("writeback", Member);
  L.addIf(Node.AddressSignificant, "address-significant")
      .addIf(Node.AccessedOutOfObject, "out-of-object")
      .addIf(Node.Forward, "forward")
      .addIf(Node.Backward, "backward")
      .addIf(Node.MayOverrun, "may-overrun")
      .addIf(Node.Escapes, "escapes")
      .addIf(Node.HoldsAddresses, "holds-addresses")
      .addIf(Node.HoldsDeviceAddresses, "holds-device-addresses")
      .addIf(Node.HidesPointers, "hides-pointers")
      .addIf(Node.InBlock, "in-block")
      .addIf(Node.Freed, "freed")
      .addIf(Node.Kept, "kept")
      .addIf(Node.Ordered, "ordered")
      .addIf(Node.Hashed, "hashed")
      .addIf(Node.MayBeCode, "code")
      .addIf(Node.MayBeCode && Node.Called, "called")
      .addIf(Node.IsView, "view")
      .addIndex("of type", Node.Type)
      .addIf(Node.WriteUnit > 1,
             "write unit " + Twine(unsigned(Node.WriteUnit)));
  for (uint32_t Type : Node.Casts)
    L.addIndex("cast to type", Type);
  for (const format::Part &Variant : Node.Variants)
    L.addIndex("at " + std::to_string(Variant.Offset) + " a variant in type",
               Variant.Type);
  L.addIf(!Node.Numbers.empty(), "numbers");
}

static void printPlan(raw_ostream &Out, StringRef Kind, const format::Kernel &K,
                      const format::Manifest &Manifest) {
  Line(Out, 0, Kind + quotedIfAny(K.Name))
      .add("symbol " + StringRef(K.Symbol).rtrim())
      .addIf(!K.Carrier.empty(), "carrier " + K.Carrier)
      .addIf(K.Key != 0, "key 0x" + utohexstr(K.Key, /*LowerCase=*/true))
      .addIf(K.Recurses, "recurses")
      .addIf(K.WriteBack, "writeback")
      .addIf(K.WritesLog, "writes-log")
      .addIf(K.UsesHeap, "heap")
      .addIf(K.Offloaded, "offloaded")
      .addIf(!K.OnHost.empty(), "on the host, because " + K.OnHost)
      .addIf(K.AddsSharedMemory, "adds-shared-memory")
      .addPlace(K.Place);
  if (const format::FrameLayout &Frame = K.Frame; !Frame.empty())
    Line(Out, 1, "frame")
        .add(Twine(Frame.Size) + " bytes")
        .add(Twine(Frame.PointerCount) +
             (Frame.PointerCount == 1 ? " pointer" : " pointers"))
        .addIf(Frame.dataSize() != 0, "data at " + Twine(Frame.DataOffset))
        .addIf(Frame.Spilled, "spilled");
  for (auto [Index, A] : enumerate(K.Arguments))
    if (A.Type != None || A.Node != None)
      Line(Out, 1, "argument " + Twine(Index) + quotedIfAny(A.Name))
          .addIndex("type", A.Type)
          .addIndex("node", A.Node);
  for (const format::Root &R : K.Roots)
    Line(Out, 1, "root" + quotedIfAny(Manifest.Variables[R.Variable].Name))
        .addIndex("variable", R.Variable)
        .addIndex("node", R.Node)
        .add("route " + wordFor(R.Kind, {"param", "buffer", "cached"}))
        .addIndex("frame offset", R.FrameOffset)
        .addIf(!R.ReadBy.empty(), "only for some code");
  for (auto [Index, Node] : enumerate(K.Nodes)) {
    printNode(Out, Index, Node);
    for (const format::Link &Link : Node.Links)
      printLink(Out, Link);
    for (const format::Case &Case : Node.Cases)
      Line(Out, 2, "case")
          .add(Case.Code == None ? "any device address"
                                 : "code " + Twine(Case.Code))
          .addIndex("view node", Case.View)
          .addIf(Case.Offset != 0, "from offset " + Twine(-Case.Offset))
          .addIf(!Case.Problem.empty(), Case.Problem);
  }
  for (StringRef Callee : K.Calls)
    Line(Out, 1, "calls " + Callee.rtrim());
  for (uint32_t Frame : K.Frames)
    Line(Out, 1, "reaches stack frame " + Twine(Frame));
}

static void printType(raw_ostream &Out, size_t Index, const format::Type &T) {
  Line(Out, 0, "type " + Twine(Index) + quotedIfAny(T.Name))
      .add(wordFor(T.Kind, {"scalar", "pointer", "reference", "code", "vtable",
                            "array", "record", "choice", "container"}))
      .add("size " + Twine(T.Size))
      .add("align " + Twine(T.Align))
      .addIndex("element type", T.Element)
      .addIf(T.Count != 0, "count " + Twine(T.Count))
      .addBytes("selector", T.Selector)
      .addIf(T.Closure, "closure")
      .addIf(T.Conditional, "conditional")
      .addIf(T.Union, "union")
      .addIf(!T.Key.empty(), "key " + T.Key);
  if (T.Kind == format::TypeKind::Container) {
    const format::ContainerLayout &Contents = T.Contents;
    Line L(Out, 1, "contents");
    L.add(wordFor(Contents.How,
                  {"ends", "bits", "counted", "text", "fixed", "custom"}))
        .addIf(Contents.Value != 0, "value " + Twine(Contents.Value));
    for (uint64_t Offset : Contents.Pointers)
      L.add("pointer at " + Twine(Offset));
    L.addIf(Contents.Owns, "owns").addIf(Contents.OnHost, "on-host");
  }
  for (const format::Field &F : T.Fields)
    Line(Out, 1, "field" + quotedIfAny(F.Name))
        .addIndex("type", F.Type)
        .add("offset " + Twine(F.BitOffset / 8))
        .addIf(F.BitWidth != 0,
               Twine(F.BitWidth) + " bits from bit " + Twine(F.BitOffset % 8))
        .addIf(T.Kind == format::TypeKind::Choice, "tag " + Twine(F.Tag))
        .addIf(F.WriteBack, "writeback")
        .addIf(F.HostLocal, "host-local")
        .addIf(F.Parameter, "parameter");
}

void ferry::printManifest(raw_ostream &Out, const format::Manifest &Manifest) {
  for (const format::Kernel &Kernel : Manifest.Kernels)
    printPlan(Out, "kernel", Kernel, Manifest);
  for (const format::Kernel &Export : Manifest.Exports)
    printPlan(Out, "export", Export, Manifest);
  for (const format::Specialization &Each : Manifest.Specializations) {
    Line(Out, 0,
         "variants of" + quotedIfAny(Manifest.Kernels[Each.Kernel].Name))
        .add(Twine(Each.BitcodeSize) + " bytes of IR")
        .addIf(Each.Options.UsesLibNVVM, "for libNVVM");
    for (const format::KnownValue &Value : Each.Values)
      Line(Out, 1, "value" + quotedIfAny(Value.Name))
          .addIndex("root", Value.Root)
          .addIndex("argument", Value.Argument)
          .addIf(!Value.Links.empty(), Twine(Value.Links.size()) + " links")
          .addBytes("bytes", {Value.Offset, Value.Offset + Value.Size})
          .addIf(Value.IsFunction, "function");
  }
  for (auto [Index, Frame] : enumerate(Manifest.Frames)) {
    Line L(Out, 0, "stack frame " + Twine(Index) + quotedIfAny(Frame.Symbol));
    L.add("size " + Twine(Frame.Size))
        .addIf(Frame.Guarded, "guarded")
        .addIf(Frame.CallsGuarded, "calls-guarded");
    for (uint32_t Callee : Frame.Callees)
      L.addIndex("calls frame", Callee);
  }
  for (auto [Index, V] : enumerate(Manifest.Variables))
    Line(Out, 0, "variable " + Twine(Index) + quotedIfAny(V.Name))
        .add("key " + V.Key)
        .addIndex("type", V.Type)
        .addIf(!V.Recipe.empty(), "recipe " + V.Recipe)
        .addIf(V.Constant, "constant")
        .addIf(V.Manual, "manual")
        .addIf(V.WriteBack, "writeback")
        .addIf(!V.Mismatch.empty(), "mismatch '" + V.Mismatch + "'")
        .addPlace(V.Place);
  for (auto [Index, Code] : enumerate(Manifest.Code))
    Line(Out, 0, "code " + Twine(Index) + quotedIfAny(Code.Name))
        .add("key " + Code.Key)
        .addIndex("virtual table of type", Code.Class)
        .addIf(Code.Class != None, "address point " + Twine(Code.AddressPoint))
        .addIf(Code.Offset != 0, "for offset " + Twine(Code.Offset));
  for (auto [Index, Type] : enumerate(Manifest.Types))
    printType(Out, Index, Type);
}
