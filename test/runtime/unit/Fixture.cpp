#include "Fixture.h"

#include "runtime/support/Report.h"

#include <cstdio>
#include <map>

using format::TypeKind;

/// What the runtime has printed during the current test.
static std::string Messages;

void rt::say(const std::string &Message) { Messages += Message; }
bool rt::isTracing() { return false; }
bool rt::isEnabled(const char *) { return false; }

static std::map<std::string, void (*)()> &allTests() {
  static std::map<std::string, void (*)()> Tests;
  return Tests;
}

bool addTest(const char *Name, void (*Run)()) {
  return allTests().emplace(Name, Run).second;
}

void fail(const char *File, int Line, const char *Condition) {
  std::fprintf(stderr, "%s:%d: expected %s\nThe runtime said: %s\n", File, Line,
               Condition, Messages.c_str());
  std::exit(1);
}

int main() {
  for (const auto &[Name, Run] : allTests()) {
    std::fprintf(stderr, "%s\n", Name.c_str());
    Run();
  }
  std::printf("%zu tests passed\n", allTests().size());
}

/// A CUDA runtime whose copies happen at once, between host addresses.
static Cuda makeFakeCuda() {
  auto Succeed = [](auto...) { return cudaSuccess; };
  Cuda Api = {sizeof(Cuda)};
  Api.ContextId = Succeed;
  Api.GetDevice = Succeed;
  Api.StreamSynchronize = Succeed;
  Api.EventCreateWithFlags = Succeed;
  Api.EventQuery = Api.EventSynchronize = Succeed;
  Api.EventRecord = Succeed;
  Api.HostAlloc = [](void **Memory, size_t Size, unsigned) {
    *Memory = std::malloc(Size);
    return cudaSuccess;
  };
  Api.MemcpyAsync = [](void *To, const void *From, size_t Size, auto...) {
    std::memcpy(To, From, Size);
    return cudaSuccess;
  };
  Api.PointerGetAttributes = [](cudaPointerAttributes *Found, const void *At) {
    bool OnDevice =
        At >= Fixture::DeviceArray && At < std::end(Fixture::DeviceArray);
    Found->type = OnDevice ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
    return cudaSuccess;
  };
  return Api;
}

static const Cuda FakeCuda = makeFakeCuda();

Fixture::Fixture() { Messages.clear(); }

uint32_t Fixture::addType(TypeKind Kind, uint64_t Size, uint32_t Element) {
  format::Type &Type = Manifest.Types.emplace_back();
  Type.Kind = Kind;
  Type.Size = Size;
  Type.Align = alignof(void *);
  Type.Element = Element;
  return Manifest.Types.size() - 1;
}

uint32_t Fixture::plain(uint64_t Size, uint64_t Align) {
  uint32_t Type = addType(TypeKind::Scalar, Size, format::None);
  Manifest.Types[Type].Align = Align;
  return Type;
}

uint32_t Fixture::record(std::vector<format::Field> Fields) {
  uint64_t Size = 0;
  for (format::Field &Each : Fields) {
    Each.BitOffset = 8 * Size;
    Size += Manifest.Types[Each.Type].Size;
  }
  uint32_t Type = plain(Size);
  Manifest.Types[Type].Kind = TypeKind::Record;
  Manifest.Types[Type].Fields = std::move(Fields);
  return Type;
}

uint32_t Fixture::pointerTo(uint32_t Element) {
  return addType(TypeKind::Pointer, 8, Element);
}

uint32_t Fixture::referenceTo(uint32_t Element) {
  return addType(TypeKind::Reference, 8, Element);
}

uint32_t Fixture::vectorOf(uint32_t Element) {
  uint32_t Type = addType(TypeKind::Container, 24, Element);
  Manifest.Types[Type].Contents = {format::ContainerLayout::Ends,
                                   0,
                                   {0, 8, 16},
                                   /*Owns=*/true,
                                   /*OnHost=*/true};
  return Type;
}

uint32_t Fixture::spanOf(uint32_t Element) {
  uint32_t Type = addType(TypeKind::Container, 16, Element);
  Manifest.Types[Type].Contents = {format::ContainerLayout::Counted, 8, {0}};
  return Type;
}

uint32_t Fixture::reads(uint32_t Type, std::optional<Interval> Bytes) {
  format::Node &Node = Kernel.Nodes.emplace_back();
  Node.Size = Manifest.Types[Type].Size;
  Node.Align = Manifest.Types[Type].Align;
  Node.Accessed = Bytes.value_or(Interval{0, int64_t(Node.Size)});
  Node.Forward = true;
  TypeOfNode.push_back(Type);
  return Kernel.Nodes.size() - 1;
}

uint32_t Fixture::indexes(uint32_t Type) {
  uint32_t Node = reads(Type);
  Kernel.Nodes[Node].AccessedOutOfObject = true;
  return Node;
}

uint32_t Fixture::writes(uint32_t Node, std::optional<Interval> Bytes) {
  Kernel.Nodes[Node].Written = Bytes.value_or(Kernel.Nodes[Node].Accessed);
  return Node;
}

format::Link &Fixture::link(uint32_t From, uint32_t Type, uint64_t Offset,
                            uint32_t To, const char *Path) {
  format::Link &Link = Kernel.Nodes[From].Links.emplace_back();
  Link.Path = Path;
  Link.Type = Type;
  Link.Offset = Offset;
  Link.Loaded = Kernel.Nodes[From].Accessed;
  Link.Target = To;
  return Link;
}

format::Variable &Fixture::variable(const char *Name, const void *Address,
                                    uint32_t Node, Route Kind,
                                    uint32_t FrameOffset) {
  Kernel.Roots.push_back({uint32_t(Records.size()), Node, Kind, FrameOffset});
  Records.push_back({static_cast<char *>(const_cast<void *>(Address))});
  format::Variable &Variable = Manifest.Variables.emplace_back();
  Variable.Name = Name;
  Variable.Type = TypeOfNode[Node];
  return Variable;
}

format::Variable &Fixture::vectorVariable(const char *Name, const void *Vector,
                                          uint32_t Elements) {
  uint32_t Type = vectorOf(TypeOfNode[Elements]), Node = reads(Type);
  link(Node, Type, 0, Elements);
  return variable(Name, Vector, Node);
}

format::Variable &Fixture::pointerVariable(const char *Name,
                                           const void *Pointer,
                                           uint32_t Pointee) {
  uint32_t Type = pointerTo(TypeOfNode[Pointee]), Node = reads(Type);
  link(Node, Type, 0, Pointee);
  return variable(Name, Pointer, Node);
}

void Fixture::addRoots() {
  EXPECT(format::summarize(Manifest.Types));
  Image.Variables = Records.data();
  ThePlan.emplace(Plan{FakeCuda, Image, Manifest, Kernel, nullptr});
  Walker.reset(*ThePlan, Frame);
  for (const format::Root &Root : Kernel.Roots)
    Walker.addVariable(Root);
}

cudaError_t Fixture::walk(GraphWalker::Purpose For) {
  addRoots();
  return Walker.walk(For);
}

void Fixture::place(size_t Prefix) {
  EXPECT(walk() == cudaSuccess);
  Layout.place(graph(), Prefix);
}

void Fixture::upload(const std::string &Prefix) {
  place(Prefix.size());
  // As cudaMalloc aligns it.
  static constexpr std::align_val_t Alignment{256};
  Allocation = {
      static_cast<char *>(operator new(Layout.allocationSize(), Alignment)),
      [](char *Memory) { operator delete(Memory, Alignment); }};
  Packer.pack(Layout, Allocation.get());
  EXPECT(DeviceContext::current(FakeCuda, Context) == cudaSuccess);
  EXPECT(Packer.upload(*Context, Prefix.data(), nullptr) == cudaSuccess);
}

cudaError_t Fixture::finish() {
  KernelChanges Changes;
  return writeBack(Packer, Changes, *Context, nullptr);
}

bool Fixture::isInBuffer(const void *Address) const {
  return Address >= Allocation.get() &&
         Address < Allocation.get() + Layout.allocationSize();
}

bool Fixture::isRefusal(cudaError_t Result, const char *Words) {
  return Result == cudaErrorInvalidValue &&
         Messages.find(Words) != std::string::npos;
}
