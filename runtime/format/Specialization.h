//===- Specialization.h - What a kernel's variants need ---------*- C++ -*-===//
//
// A variant is a kernel that was compiled at run time, with the values that are
// marked [[ferry::specialize]] as constants. It takes the same parameters as
// the general code, and is given the same arguments. So a load that it fails to
// fold still finds the right value.
//
// The manifest says two things of each value: how the runtime finds it among a
// launch's host data, and where the kernel's code finds it.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_FORMAT_SPECIALIZATION_H
#define FERRY_FORMAT_SPECIALIZATION_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::format {

/// An absent index or offset.
constexpr uint32_t None = ~0U;

/// The most bytes that one marked declaration may have.
constexpr uint64_t MaxSpecializedSize = 4096;

constexpr uint8_t AllBits = 0xff;

/// A byte in the memory of a running kernel. The first objects are the bytes of
/// its parameters, in order. The others are the targets of KnownPointers.
struct KernelAddress {
  uint32_t Object = 0;
  int64_t Offset = 0;
};

/// A pointer that leads to marked data. The kernel does not change it.
struct KnownPointer {
  KernelAddress At;
  uint32_t Target = 0;
};

/// Adjacent bytes of one marked declaration, all of which the kernel may read.
struct KnownValue {
  std::string Name;
  /// One of these indices into the kernel's plan is None.
  uint32_t Root = None, Argument = None;
  /// The links to follow from there, each as an index into its node's list.
  std::vector<uint32_t> Links;
  int64_t Offset = 0; ///< In the object that the last of those leads to.
  uint32_t Size = 0;
  bool IsFunction = false; ///< It is one function pointer.
  /// A byte that a bit-field shares with another is a value of its own. This is
  /// the mask of its bits.
  uint8_t Bits = AllBits;
  /// There are two if each launch decides whether the object is in the frame.
  std::vector<KernelAddress> Addresses;

  /// Whether it is in the bytes of one of the kernel's own arguments.
  bool isInOwnArgument() const { return Root == None && Links.empty(); }
};

/// The options of the device compilation that its IR does not record.
struct BackEndOptions {
  bool UsesLibNVVM = false;
  bool NoContraction = false; ///< -ffp-contract=off
  bool FlushesDenormals = false, Approximates = false;
  /// These are absolute paths. Libdevice also tells which toolkit was used.
  std::string Libdevice, LibNVVM;
};

struct Specialization {
  uint32_t Kernel = 0; ///< An index into Manifest::Kernels.
  std::vector<KnownValue> Values;
  std::vector<KnownPointer> Pointers;
  /// The kernel and all that it calls, compressed with zlib.
  std::string Bitcode;
  uint64_t BitcodeSize = 0; ///< When it is expanded.
  BackEndOptions Options;
  /// A hash of all the above but Kernel, for the disk cache.
  std::string Digest;
};

/// The key of a variant has this many bytes for \p Value. The first says
/// whether the value is known, and the others hold it or are zero. A function
/// pointer is one more than the index of its symbol, or 0 for null.
inline size_t keySizeOf(const KnownValue &Value) { return 1 + Value.Size; }

/// What a variant is compiled for, besides its values.
struct VariantTarget {
  bool IsSimulator = false;
  unsigned GeneralRegisters = 0; ///< For each thread of the general code.
};

/// What compiling a variant gives.
struct CompiledVariant {
  std::string Fatbin;
  std::string Symbol; ///< Of the kernel.
  /// The indices of the symbols whose addresses go in its ImportTable.
  std::vector<uint32_t> Imports;
  /// If it recurses: an encoded manifest with its stack frames.
  std::string Manifest;
  /// The paths of the libraries and files that had a part in it.
  std::vector<std::string> Tools;
};

/// In a variant: the addresses of what it shares with the general code.
constexpr const char *ImportTable = "ferry_imports";

/// Manifest.cpp defines these.
std::string encode(const Specialization &S);
std::string encode(const CompiledVariant &V);
bool decode(std::string_view Bytes, CompiledVariant &V);

/// The one function of libferry_jit, which is part of the same build as the
/// runtime that loads it. \returns false, with the reason in \p Error.
using VariantCompiler = bool(const Specialization &Of, const std::string &Key,
                             VariantTarget For, CompiledVariant &Result,
                             std::string &Error);
constexpr const char *VariantCompilerSymbol = "ferry_compile_variant_v1";

} // namespace ferry::format

#endif // FERRY_FORMAT_SPECIALIZATION_H
