//===- Requests.h - What the compiler asks of the runner --------*- C++ -*-===//
//
// A session has a compiler and a runner, which loads CUDA and runs the code. In
// an isolated session they are two processes, so all that passes between them
// is plain data, which lists its members in fields().
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_TOOLS_SESSION_RUN_REQUESTS_H
#define FERRY_TOOLS_SESSION_RUN_REQUESTS_H

#include "llvm/ADT/Twine.h"

#include <functional>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

namespace ferry::repl {

/// One cell's device code.
struct DeviceImage {
  std::string Fatbin, Manifest;
  bool UsesHeap = false;
  struct Variable {
    std::string Symbol;
    size_t Size;
    bool Managed;
    auto fields() { return std::tie(Symbol, Size, Managed); }
  };
  /// The variables that it is the first to have.
  std::vector<Variable> Owned;
  /// Those of earlier cells, and managed ones. It has a slot for each address.
  std::vector<std::string> Imported;

  static std::string gotEntryOf(llvm::StringRef Symbol) {
    return (Symbol + "$slot").str();
  }
  auto fields() { return std::tie(Fatbin, Owned, Imported); }
};

/// The host's stand-in for a device variable. Only its address has a meaning.
struct Shadow {
  std::string Symbol, Name;
  size_t Size;
  auto fields() { return std::tie(Symbol, Name, Size); }
};

/// Loads CUDA or the simulator. The reply's text is the name of the GPU, if it
/// is one, and its number is the architecture.
struct OpenDevice {};
/// The reply's numbers are the values of these cudaDeviceAttr.
struct ReadAttributes {
  std::vector<int> Attributes;
  auto fields() { return std::tie(Attributes); }
};
/// The reply has a 1 for each that a loaded library defines, and else a 0.
struct FindSymbols {
  std::vector<std::string> Symbols;
  auto fields() { return std::tie(Symbols); }
};
struct LoadLibrary {
  std::string Path;
  auto fields() { return std::tie(Path); }
};
/// After an error, nothing of the cell stays.
struct LinkCell {
  std::string Object;
  /// The object's array of functions. The first registers kernels and
  /// variables. Each other is a step: it runs a statement, or initializes a
  /// variable.
  std::string Table;
  /// The object's own name for the C++ personality, if it needs one.
  std::string Personality;
  std::optional<DeviceImage> Image;
  std::vector<Shadow> Shadows;
  auto fields() { return std::tie(Object, Table, Personality, Image, Shadows); }
};
/// How %timeit repeats a statement. With no loops, their number is chosen.
struct Repetition {
  unsigned Loops = 0, Runs = 7;
};
/// Runs steps of the cell that was linked last, and waits for its kernels. The
/// reply's text is the result of %timeit.
struct RunSteps {
  struct Step {
    unsigned Index;
    std::optional<Repetition> Repeated;
  };
  std::vector<Step> Steps;
  auto fields() { return std::tie(Steps); }
};
struct ResetDevice {};
/// Ends the runner's process at once, since destructors could only meet a dead
/// device.
struct Abandon {};

using Request =
    std::variant<OpenDevice, ReadAttributes, FindSymbols, LoadLibrary, LinkCell,
                 RunSteps, ResetDevice, Abandon>;

struct Reply {
  std::vector<std::string> Errors;
  std::string Text;
  std::vector<int> Numbers;
  /// If the runner's process has ended, its status as waitpid() gives it.
  std::optional<int> Ended;
  /// The step that did not finish, or 0.
  unsigned StoppedIn = 0;
  auto fields() { return std::tie(Errors, Text, Numbers, Ended, StoppedIn); }
};

/// A runner in this process or in another.
using RunnerLink = std::function<Reply(const Request &)>;

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_REQUESTS_H
