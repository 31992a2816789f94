//===- Manifest.h - What each kernel reads from the host --------*- C++ -*-===//
//
// The device compilation works out which host data each kernel can reach and
// stores the answer in the fatbin. The host compilation reads it to supply
// addresses and to compare layouts. The runtime follows it at each launch.
//
// A kernel's plan is a graph. A Root is a host variable or an argument, a Node
// is an object that the kernel may access, and a Link is a pointer inside a
// Node that the kernel may use. Recursive types make cycles.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_FORMAT_MANIFEST_H
#define FERRY_FORMAT_MANIFEST_H

#include "runtime/format/Frame.h"
#include "runtime/format/Specialization.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::format {

/// decode() also reads the earlier versions, and gives the members that they
/// lack their defaults. Manifest.cpp lists those. A manifest that has no
/// Specializations is written as version 4.
constexpr uint32_t ManifestVersion = 5;

/// The bytes from Begin up to End.
struct Interval {
  int64_t Begin = 0;
  int64_t End = 0;

  bool empty() const { return End <= Begin; }
  uint64_t size() const { return empty() ? 0 : End - Begin; }
  bool overlaps(Interval Other) const {
    return !empty() && !Other.empty() && Begin < Other.End && Other.Begin < End;
  }
  /// Grows to the smallest interval that also holds \p Other.
  void cover(Interval Other);
};

enum class TypeKind : uint8_t {
  Scalar,    ///< Plain bytes.
  Pointer,   ///< Leads to an unknown number of Elements.
  Reference, ///< Leads to one Element. A captured `this` is one too.
  Code,      ///< A pointer to a function or member function.
  VTable,    ///< The hidden pointer of a dynamic class.
  Array,     ///< Count Elements.
  Record,    ///< Fields, which overlap in a union.
  Choice,    ///< Fields, of which the Selector names the live one.
  Container, ///< Fields, and Elements elsewhere, as its Contents say.
  Last = Container
};

/// How to find the elements of a container.
struct ContainerLayout {
  enum Rule : uint8_t {
    Ends,    ///< Pointers[1] is one past the last element.
    Bits,    ///< As Ends, plus an element if the `unsigned` at Value is not 0.
    Counted, ///< The `size_t` at Value counts the elements.
    Text,    ///< As Counted, plus a terminator.
    Fixed,   ///< There are Value elements.
    Custom,  ///< ferry::container_traits knows.
    Last = Custom
  };
  Rule How = Fixed;
  uint64_t Value = 0;
  /// Offsets of the pointers into the elements; the first element's is first.
  std::vector<uint64_t> Pointers;
  /// No other container owns these elements.
  bool Owns = false;
  /// The elements are in ordinary host memory for certain.
  bool OnHost = false;
};

struct Field {
  std::string Name; ///< Empty for a base class or an anonymous member.
  uint64_t BitOffset = 0;
  uint32_t BitWidth = 0; ///< Not 0 for a bit-field.
  uint32_t Type = None;
  uint64_t Tag = 0; ///< In a Choice: the selector's value when this is live.
  bool WriteBack = false;
  bool HostLocal = false; ///< A by-reference capture of a local variable.
  bool Parameter = false; ///< A capture of a function's parameter.
  /// [[ferry::specialize]]. Here and below, only the annotations store it.
  bool Specialize = false;
};

struct Type {
  TypeKind Kind = TypeKind::Scalar;
  std::string Name;
  uint64_t Size = 0;
  uint64_t Align = 1;
  uint32_t Element = None;
  uint64_t Count = 0;
  std::vector<Field> Fields;
  ContainerLayout Contents;
  Interval Selector;
  bool Closure = false;
  /// A closure with preprocessor conditions inside, so that its captures could
  /// differ between the host and device compilations.
  bool Conditional = false;
  /// A Record of which nothing tells which field is live, if any is.
  bool Union = false;
  /// For a class that device code casts pointers to: its mangled name, by which
  /// the host compilation finds it.
  std::string Key;
  /// For a raw pointer, set by the host compilation: how the layout of what it
  /// points to differs between the host and the device.
  std::string Mismatch;
  /// For a pointer to a member function: where its class has base classes.
  std::vector<uint64_t> BaseOffsets;

  // These are not stored. summarize() derives them from the fields.

  /// It is or holds a pointer to data or to a virtual table, or a container.
  bool HasPointers = false;
  /// It holds a member that is marked [[ferry::writeback]].
  bool HasMarks = false;
};

/// Sets Type::HasPointers and Type::HasMarks, which decode() also does.
/// \returns false if a type contains itself.
bool summarize(std::vector<Type> &Types);

struct FileLocation {
  std::string File;
  uint32_t Line = 0;
  uint32_t Column = 0;
};

struct Variable {
  std::string Key;        ///< The same in host and device code.
  std::string Identifier; ///< The last part of its name.
  std::string Name;
  /// For a template's specialization: how to instantiate it in host code.
  std::string Recipe;
  uint32_t Type = None;
  FileLocation Place;
  bool Constant = false; ///< Never changes once initialized.
  bool Manual = false;
  bool WriteBack = false;
  /// Set by the host compilation, if only the host's code addresses lead to it:
  /// how its layout differs between the host and the device.
  std::string Mismatch;
  bool Specialize = false;
};

/// The Key of a variable that the runtime defines. It holds the start and the
/// size of the launch's buffer, which the device's `free` must not be given.
constexpr const char *BufferBoundsKey = "ferry.buffer";

/// A function, or one address point of a virtual table, that has an address on
/// the host and another on the device.
struct CodeAddress {
  std::string Key;        ///< Of the function or class; see Variable::Key.
  std::string Identifier; ///< The last part of its name.
  std::string Name;
  uint32_t Class = None;     ///< None for a function.
  uint64_t AddressPoint = 0; ///< In bytes from the start of the table.
  uint64_t Offset = 0;       ///< Of the pointer to it, in the complete object.
};

struct Dimension {
  uint64_t Count = 0;
  uint64_t Stride = 0;
};

/// A condition for a link to be live: a Choice holds the alternative it is in.
struct VariantCondition {
  Interval Selector;  ///< In the node, with all array indices 0.
  uint32_t Depth = 0; ///< How many of the link's dimensions enclose the Choice.
  uint64_t Tag = 0;
};

struct Link {
  std::string Path; ///< As in `.layers[].weights`, with `[]` for a dimension.
  uint32_t Type = None; ///< Of the pointer, reference or container.
  uint64_t Offset = 0;  ///< With all array indices 0.
  std::vector<Dimension> Dimensions;
  std::vector<VariantCondition> Conditions;
  Interval Loaded; ///< Instances that lie outside these bytes are not used.
  uint32_t Target = None;
  /// Where the target's bytes are in the frame, if they are there. Only a link
  /// in an argument can have this. Unless the link is HostLocal, the runtime
  /// decides at each launch, and stores TargetInFrame in the pointer if so.
  uint32_t FrameOffset = None;
  bool WriteBack = false;
  bool HostLocal = false;
  /// It is in a union, so its bytes may be those of another member.
  bool InUnion = false;
  /// A raw pointer in an argument. If it leads to no captured data, it is
  /// passed as it is.
  bool ByValue = false;
  /// The function parameter that a closure has captured here, if any.
  std::string Parameter;
  /// In a node that is InBlock: if not 0, the link is repeated at this distance
  /// in both directions, as far as the allocation goes.
  uint64_t Stride = 0;
  /// No declared type says that there is a pointer here, or the kernel is not
  /// seen to load it. A launch is not refused for what it holds.
  bool Doubtful = false;
  /// The kernel may store a pointer here, which must come back as the host's.
  /// In an argument: it may release the reference that the pointer holds.
  bool Stored = false;
  /// It is there only because it is Stored, and is not followed.
  bool Unused = false;
  /// The kernel may also read these bytes as a number, and no declared type
  /// says which of the two they hold.
  bool MayBeNumber = false;
};

/// What follows from a pointer to code being one particular address. For a
/// virtual table pointer, that is the dynamic type of the object around it.
struct Case {
  /// An index into Manifest::Code, or None for any address of the device's.
  uint32_t Code = None;
  /// The node that says what the kernel then does with the object, or None.
  uint32_t View = None;
  int64_t Offset = 0; ///< From the start of that object to the pointer.
  /// If not empty, why the kernel cannot run with this address.
  std::string Problem;
};

/// No object has this address.
constexpr uintptr_t TargetInFrame = 1;

/// The numbers of Size bytes that a kernel loads from a node: at Offset, and at
/// each multiple of Stride from there that is Within these bytes.
struct NumberRead {
  int64_t Offset = 0;
  uint64_t Stride = 0;
  uint64_t Size = 0;
  Interval Within;
};

/// A type as which a kernel accesses a node from Offset on.
struct Part {
  uint32_t Type = None;
  int64_t Offset = 0;
};

struct Node {
  uint64_t Size = 0; ///< Of the object, or of one element if there are many.
  uint64_t Align = 1;
  Interval Accessed; ///< Read or written. In one element if there are many.
  Interval Written;
  std::vector<Interval> WriteBack; ///< Members marked [[ferry::writeback]].
  std::vector<Link> Links;
  /// The kernel may observe the object's address, as by comparing it.
  bool AddressSignificant = false;
  bool Forward = false;  ///< May be accessed at or after the pointer to it.
  bool Backward = false; ///< May be accessed before the pointer to it.
  bool AccessedOutOfObject = false; ///< May be accessed outside the one object.
  /// An index that starts inside the object has no known bound.
  bool MayOverrun = false;
  /// Code that the analysis does not follow has its address, and may write any
  /// of its bytes.
  bool Escapes = false;
  /// The kernel may store the address of a copy in it.
  bool HoldsAddresses = false;
  /// The kernel may store in it an address that means nothing to the host: that
  /// of its stack, of shared memory or of a constant.
  bool HoldsDeviceAddresses = false;
  /// The kernel may load a pointer from it for which there is no link.
  bool HidesPointers = false;
  /// Each write covers whole, aligned units of this many bytes: 1, 2, 4 or 8.
  uint8_t WriteUnit = 1;
  /// The types with a Key as which the kernel accesses it.
  std::vector<uint32_t> Casts;
  /// With heap.cfg, for the target of a raw pointer: all offsets count from the
  /// pointer, and may lie outside Size. If it is AccessedOutOfObject, they have
  /// no bound but that of the allocation.
  bool InBlock = false;
  bool Freed = false; ///< The kernel may pass it to `free`.
  /// It Escapes, and not just by a store into other host data.
  bool Kept = false;
  /// With heap.cfg: the kernel may test whether its address is less than
  /// another.
  bool Ordered = false;
  /// With heap.cfg: it may compute an index into host data from its address.
  bool Hashed = false;
  /// It may be a function or a virtual table, whatever the pointer's type is.
  bool MayBeCode = false;
  /// The kernel may call it, or read it as a virtual table. So if it is the
  /// host's code, it must be among the Cases.
  bool Called = false;
  std::vector<Case> Cases;
  /// It is the View of a Case, with this Type, which may be None.
  bool IsView = false;
  uint32_t Type = None;
  /// If it is InBlock: the loads from where it has no link.
  std::vector<NumberRead> Numbers;
  /// If it is InBlock: those of Casts that hold a variant, with their places.
  std::vector<Part> Variants;
};

enum class Route : uint8_t {
  Param,  ///< The bytes are in the frame, so in a kernel parameter.
  Buffer, ///< The frame points to a copy made for this launch.
  Cached, ///< The frame points to a copy that launches share.
  Last = Cached
};

/// A host variable, or the part of it that Node accesses.
struct Root {
  uint32_t Variable = None;
  uint32_t Node = None;
  Route Kind = Route::Param;
  uint32_t FrameOffset = 0;
  /// If not empty, the kernel reads it only by way of these of Manifest::Code.
  std::vector<uint32_t> ReadBy = {};
};

struct Argument {
  std::string Name;
  uint32_t Type = None; ///< None if Ferry has no interest in it.
  uint32_t Node = None; ///< None if it has no links.
  bool Specialize = false;
};

/// The plan for one kernel, or with -fgpu-rdc for one exported function.
struct Kernel {
  std::string Symbol;
  std::string Name;
  FileLocation Place;
  /// The symbol of the variant that takes the frame. Empty if there is none.
  std::string Carrier;
  std::vector<Argument> Arguments;
  std::vector<Root> Roots;
  std::vector<Node> Nodes;
  FrameLayout Frame;
  /// It may call a recursive function that Ferry guards.
  bool Recurses = false;
  /// With -fgpu-rdc: the exports that it may call; see Directory.h.
  std::vector<std::string> Calls;
  uint64_t Key = 0;       ///< Of an export, in the directory.
  bool WriteBack = false; ///< [[ferry::writeback]] is on the kernel itself.
  /// The carrier has static shared memory that the kernel has not.
  bool AddsSharedMemory = false;
  /// It may print to stderr; see ErrorLog.h.
  bool WritesLog = false;
  /// If it recurses: its own stack frame, and the guarded ones that it reaches.
  std::vector<uint32_t> Frames;
  /// It was compiled with heap.cfg.
  bool UsesHeap = false;
  /// It belongs to a standard algorithm, which can run on the host instead.
  bool Offloaded = false;
  /// Why that algorithm always must, as in "it reaches 'fopen'", or else empty.
  std::string OnHost;
  /// The compiler has told the user of that.
  bool Warned = false;
};

/// A function in the call graph of the kernels that recurse. The graph has no
/// cycles, because it leaves out the calls of guarded functions.
struct StackFrame {
  std::string Symbol; ///< Empty for a kernel, and for an indirect call.
  uint32_t Size = 0;
  std::vector<uint32_t> Callees; ///< They come earlier in Manifest::Frames.
  /// It is recursive, and starts by checking that the stack has room.
  bool Guarded = false;
  bool CallsGuarded = false;
};

/// The kernel through which the runtime sets two variables of the device code.
/// It takes the bytes of stack that guarded functions may use, as a uint64_t,
/// and the address of the ErrorLog. A zero leaves its variable as it is.
constexpr const char *SetUpKernel = "ferry_set_up";
/// The lowest address that the stack of a guarded function may have.
constexpr const char *StackFloorVariable = "ferry_stack_floor";
constexpr const char *ErrorLogVariable = "ferry_error_log";

/// All that one translation unit needs, on one architecture.
struct Manifest {
  std::vector<Type> Types;
  std::vector<Variable> Variables;
  std::vector<Kernel> Kernels;
  /// With -fgpu-rdc: the functions that other files can call. One whose symbol
  /// starts with `*` stands for a call through a pointer of that type.
  std::vector<Kernel> Exports;
  std::vector<StackFrame> Frames;
  /// The device code has the kernel SetUpKernel.
  bool HasSetUpKernel = false;
  std::vector<CodeAddress> Code;
  /// The symbol of a kernel that stores the device address of each of Code in
  /// the array that it is given. Empty if there is no Code.
  std::string CodeKernel;
  std::vector<Specialization> Specializations;
  /// The same for the variables and functions that variants share with this
  /// file's device code. Empty if SymbolCount is 0.
  std::string SymbolKernel;
  uint32_t SymbolCount = 0;
};

std::string encode(const Manifest &M);

/// Reads what encode() wrote, and checks every length and index.
/// \returns false, with the reason in \p Error, if \p Bytes are not a manifest.
bool decode(std::string_view Bytes, Manifest &M, std::string &Error);

} // namespace ferry::format

#endif // FERRY_FORMAT_MANIFEST_H
