//===- nvvm.h - Compile current LLVM IR with libNVVM ------------*- C++ -*-===//
//
// The C interface of libferry_nvvm, which does all that the program ferry-nvvm
// does. Any number of threads may call it at once. The work is done in a child
// process, so no input can crash or hang the caller.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_NVVM_H
#define FERRY_NVVM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// A module, as text or bitcode of any LLVM up to 22.
typedef struct FerryNvvmInput {
  const char *Name; ///< For messages.
  const void *Data;
  size_t Size;
} FerryNvvmInput;

typedef struct FerryNvvmResult {
  /// Null after an error. A zero byte follows the data.
  const char *Data;
  size_t Size;
  /// The errors and warnings, which may be none.
  const char *Log;
} FerryNvvmResult;

/// Links the inputs and compiles them. The options are those of ferry-nvvm,
/// such as "--arch=sm_90". The result is never null.
const FerryNvvmResult *ferry_nvvm_compile(const FerryNvvmInput *Inputs,
                                          size_t InputCount,
                                          const char *const *Options,
                                          size_t OptionCount);

void ferry_nvvm_free(const FerryNvvmResult *Result);

/// Describes the options, one to a line.
const char *ferry_nvvm_help(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif // FERRY_NVVM_H
