//===- Metadata.h - What the plugin tells the passes ------------*- C++ -*-===//
//
// The plugin and the passes share nothing but the named metadata defined here.
// Each entry is a tuple of keys and values, and a missing key has its default:
//
//   !ferry.module  = !{!0}
//   !ferry.types   = !{!1}
//   !ferry.globals = !{!2}
//   !0 = !{!"version", i64 1}
//   !1 = !{!"name", !"float", !"size", i64 4, !"align", i64 4}
//   !2 = !{!"global", ptr @gain, !"key", !"gain", !"type", i64 0}
//
// Metadata.cpp lists the keys. A type is named by its index in !ferry.types.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_METADATA_H
#define FERRY_PASSES_METADATA_H

#include "runtime/format/Manifest.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Function;
class GlobalObject;
class GlobalVariable;
class Module;
} // namespace llvm

namespace ferry {

constexpr uint32_t MetadataVersion = 1;

/// !ferry.module
struct ModuleNote {
  uint32_t Version = MetadataVersion;
  /// The debug information is there only so that errors have a source line.
  bool LocationsOnly = false;
  bool Relocatable = false; ///< -fgpu-rdc
  bool EmbedBitcode = false;
  std::string Libdevice; ///< Where to find it, should more of it be needed.
  bool InSession = false;
  /// In the host compilation, CUDART_VERSION. It is 0 if it is not known.
  int64_t CudaVersion = 0;
  bool UsesHeap = false; ///< heap.cfg
  /// How to compile variants. Its Libdevice is not set.
  format::BackEndOptions BackEnd = {};
};

/// !ferry.globals: a host variable that device code names.
struct GlobalNote {
  enum Residence : uint8_t {
    Host,        ///< Exists only on the host.
    Promoted,    ///< A constant that Clang implicitly made __constant__.
    ThreadLocal, ///< One for each host thread.
  };
  llvm::GlobalVariable *Global = nullptr;
  Residence Lives = Host;
  format::Variable Info;
};

/// !ferry.kernels. In the host compilation, the function is the kernel's stub.
struct KernelNote {
  llvm::Function *Kernel = nullptr;
  format::FileLocation Place;
  std::vector<format::Argument> Arguments;
  bool WriteBack = false; ///< [[ferry::writeback]] is on the kernel itself.
};

/// !ferry.closures: the body of a closure that points into host memory.
struct ClosureNote {
  llvm::Function *Body = nullptr;
  std::string Capture;      ///< The name of one such capture.
  bool ByReference = false; ///< Otherwise it captures only `this` so.
};

/// !ferry.containers, in the host compilation: a format::ContentsFunction.
struct ContainerNote {
  uint32_t Type = format::None;
  llvm::Function *Contents = nullptr;
};

/// !ferry.code: host code whose address a kernel may get from the host.
struct CodeNote {
  format::CodeAddress Info;
  /// In device code, an array of pointers that nothing uses yet: the function
  /// alone, or the class's whole virtual table. In host code, the function or
  /// the virtual table itself.
  llvm::GlobalObject *Global = nullptr;
  /// In device code, the virtual table that Clang has made, if any. That lacks
  /// the functions which were not device code when it was made.
  llvm::GlobalVariable *ClangTable = nullptr;
  /// The indices of the table's slots that are for functions.
  std::vector<uint64_t> FunctionSlots = {};
};

/// !ferry.manifests, in the host compilation: one for each architecture.
struct ManifestNote {
  uint32_t Architecture = 0;
  std::string Bytes; ///< Empty if no kernel reads host data there.
};

/// !ferry.overlays: device code calls Overlay in place of Original.
struct OverlayNote {
  enum Claim : uint8_t { Taint, Equivalent, Executable, Last = Executable };
  llvm::Function *Original = nullptr;
  llvm::Function *Overlay = nullptr;
  Claim Mode = Taint;
};

/// !ferry.inline: a function with [[ferry::inline]] or [[ferry::forceinline]].
struct InlineNote {
  enum Policy : uint8_t { Unset, Never, Always, UpToLimit };
  llvm::Function *Function = nullptr;
  Policy Early = Unset;
  uint64_t Limit = 0; ///< In instructions.
  bool Force = false; ///< [[ferry::forceinline]]
};

/// In a session's host code: a tuple of the function, the line and the column
/// for each statement that was wrapped in a function.
constexpr const char *WrapPoints = "ferry.wrap_points";

/// Attached to a function from a system header. An error prefers to point at
/// the user's own code.
constexpr const char *SystemFunctionTag = "ferry.system";

/// Attached to a host function that device code names.
constexpr const char *InferredFunctionTag = "ferry.inferred";

/// Attached to a function that returns a `void *` as a pointer to a class. Its
/// operand is the Key of that class. The names of IR types would not tell two
/// specializations of a template apart.
constexpr const char *CastResultTag = "ferry.cast";

/// Attached to an indirect call, and to a function that one may reach. Its
/// operands name C++ types and virtual functions, and a call reaches only the
/// functions with which it shares a name. What has no tag fits anything.
constexpr const char *CallTypesTag = "ferry.call_types";
/// These start the names for a call through a pointer to a function, through a
/// pointer to a member, and through a virtual table.
constexpr const char *FunctionCallPrefix = "function ";
constexpr const char *MemberCallPrefix = "member ";
constexpr const char *VirtualCallPrefix = "virtual ";

/// On a function in a CodeNote that cannot run on a device. Its value is the
/// reason, as in "it reaches 'fgetc', which has no body that can run there".
constexpr const char *CannotRunAttribute = "ferry-cannot-run";

/// Starts the name of the kernel that tells the runtime where device code is.
constexpr const char *CodeKernelPrefix = "ferry_code_";

/// The same for the variables and functions that variants share.
constexpr const char *SymbolKernelPrefix = "ferry_symbols_";

/// Starts the name of a function that stands for something the device cannot
/// run. The rest of the name says what.
constexpr const char *UnsupportedPrefix = "ferry.unsupported: ";
/// Such a rest. It stands at the start of a `try` in a standard algorithm.
constexpr const char *UnsupportedTry =
    "a try block, whose handlers a device cannot run";
/// Another. A kernel that reaches it compiles, as with Clang alone, and traps.
constexpr const char *UnsupportedTypeid =
    "typeid, for which a device has no type information";

/// As vprintf, but to stderr. It is only declared until the late passes.
constexpr const char *PrintToStderr = "ferry_vprintf_stderr";

/// With heap.cfg, device code calls this in place of `free`. It refuses a copy
/// of host memory, which it knows by the variable BufferBounds.
constexpr const char *GuardedFree = "ferry_free";
constexpr const char *BufferBounds = "ferry_buffer";
/// On that function, if it can be reached through a pointer. It then finds the
/// variable through shared memory, which only a kernel with a frame fills in.
constexpr const char *AlwaysGuardsAttribute = "ferry-always-guards";

struct Annotations {
  ModuleNote Module;
  std::vector<format::Type> Types;
  std::vector<GlobalNote> Globals;
  std::vector<KernelNote> Kernels;
  std::vector<ClosureNote> Closures;
  std::vector<ContainerNote> Containers;
  std::vector<ManifestNote> Manifests;
  std::vector<OverlayNote> Overlays;
  std::vector<InlineNote> Inlines;
  std::vector<CodeNote> Code;

  static bool presentIn(const llvm::Module &M);
  /// Leaves out the notes on functions and variables that have been deleted.
  static llvm::Expected<Annotations> read(const llvm::Module &M);
  /// Replaces the annotations in \p M.
  void write(llvm::Module &M) const;
  static void erase(llvm::Module &M);
};

} // namespace ferry

#endif // FERRY_PASSES_METADATA_H
