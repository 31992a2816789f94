//===- Program.h - A program of libNVVM's API -------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_LIBNVVM_PROGRAM_H
#define FERRY_TOOLS_LIBNVVM_PROGRAM_H

#include <string>
#include <vector>

namespace ferry::nvvm {

/// The values of nvvmResult.
enum Status : int {
  Success = 0,
  OutOfMemory = 1,
  CreationFailure = 2,
  InvalidInput = 4,
  InvalidProgram = 5,
  InvalidIR = 6,
  InvalidOption = 7,
  NoModule = 8,
  CompilationError = 9,
};

struct InputModule {
  std::string Name, Bytes;
  bool IsLazy;
};

struct Outcome {
  Status Code = Success;
  std::string Log, Result;
};

enum class Task : bool { Verify, Compile };
using Modules = std::vector<InputModule>;
using Options = std::vector<const char *>;

/// NVIDIA's library, which stays loaded.
struct RealLibrary {
  static const RealLibrary &get();

  /// Calls one of its functions. \returns CreationFailure if there is none.
  template <class... Types>
  Status call(const char *Name, Types... Arguments) const {
    auto *Function = reinterpret_cast<Status (*)(Types...)>(find(Name));
    return Function ? Function(Arguments...) : CreationFailure;
  }
  void *find(const char *Name) const;
  /// Gives it \p Inputs as they are.
  Outcome run(Task Wanted, const Modules &Inputs, const Options &Given) const;

  std::string Path;
  void *Handle = nullptr; ///< Null if it cannot be loaded.
};

/// Has Ferry lower \p Inputs for the real library, in another process.
Outcome runLowered(Task Wanted, const Modules &Inputs, const Options &Given);

} // namespace ferry::nvvm

#endif // FERRY_TOOLS_LIBNVVM_PROGRAM_H
