//===- Registration.h - What an object hands to the runtime -----*- C++ -*-===//
//
// The host pass emits these records as constants. Users keep their objects, so
// a change to a record needs a new RegistrationVersion, and the runtime must go
// on reading the old one.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_FORMAT_REGISTRATION_H
#define FERRY_FORMAT_REGISTRATION_H

#include <cstddef>
#include <cstdint>

namespace ferry::format {

/// A file whose kernels have no variants has records of version 4.
constexpr uint64_t RegistrationVersion = 5;

struct VariableRecord {
  char *Address;
  /// For a static local with a dynamic initializer: not 0 once that has run.
  const char *InitGuard;
  /// For a constant: not 0 once it is initialized for certain. May be null.
  const char *Settled;
};

struct KernelRecord {
  const void *Handle;  ///< What the program launches.
  const void *Carrier; ///< The variant that takes the frame, or null.
};

/// Gives the address and the number of a user-defined container's elements.
using ContentsFunction = const void *(*)(const void *Container, size_t *Count);

/// One architecture. The arrays run parallel to those of the manifest.
struct ImageRecord {
  uint64_t Architecture;
  const char *Manifest;
  uint64_t ManifestSize;
  const VariableRecord *Variables;
  const KernelRecord *Kernels;
  const ContentsFunction *Types;
};

/// The host's side of Manifest::Code, for one image.
struct CodeRecord {
  /// Of each function or whole virtual table. Null if the program has none.
  const void *const *Addresses;
  const void *Kernel; ///< The handle of Manifest::CodeKernel.
};

/// What the variants of a file's kernels need.
struct VariantRecord {
  const void *Api;          ///< The table VariantApiSymbol.
  const void *SymbolKernel; ///< The handle of Manifest::SymbolKernel, or null.
};

/// One translation unit. Architectures with equal manifests share an image if
/// all do.
struct ModuleRecord {
  uint64_t Version;
  uint64_t ImageCount;
  const ImageRecord *Images;
  /// CUDART_VERSION when the file was compiled, or 0. Version 1 ends before it.
  uint64_t CompiledWithCuda;
  /// The file's [[ferry::writeback]] variables, which a kernel may reach
  /// without naming them, or null. The manifest has the host's types, and no
  /// kernels. Version 2 ends before it.
  const ImageRecord *Marked;
  /// The handle of the kernel SetUpKernel, or null. Version 2 lacks it.
  const void *SetUpKernel;
  /// Parallel to Images, or null. Version 3 ends before it.
  const CodeRecord *Code;
  /// Parallel to Images. Version 4 ends before it.
  const VariantRecord *Variants;

  const ImageRecord *markedVariables() const {
    return Version >= 3 ? Marked : nullptr;
  }
  const CodeRecord *code(uint64_t Image) const {
    return Version >= 4 && Code && Code[Image].Kernel ? &Code[Image] : nullptr;
  }
  const VariantRecord *variants(uint64_t Image) const {
    return Version >= 5 && Variants[Image].Api ? &Variants[Image] : nullptr;
  }
  const void *setUpKernel() const {
    return Version >= 3 ? SetUpKernel : nullptr;
  }
};

/// Both take a `const ModuleRecord *`. A user who forgets the library sees
/// these names in the link error.
constexpr const char *RegisterSymbol = "ferry_register__link_with_libferry_rt";
constexpr const char *UnregisterSymbol =
    "ferry_unregister__link_with_libferry_rt";
/// The CUDA functions that load a variant. Other programs do not link them.
constexpr const char *VariantApiSymbol =
    "ferry_variants__link_with_libferry_rt";

} // namespace ferry::format

#endif // FERRY_FORMAT_REGISTRATION_H
