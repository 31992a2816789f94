//===- session.h - Run CUDA C++ cell by cell --------------------*- C++ -*-===//
//
// The interface of libferry_session. A process can have one session at a time,
// and must not itself be linked with a CUDA runtime.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_SESSION_H
#define FERRY_SESSION_H

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace ferry {

struct session_options {
  enum device_kind { automatic, gpu, simulator };
  device_kind device = automatic;
  /// Clang's flags, such as -I, -D, -std= and --cuda-path=. -L and -l load
  /// libraries. With --heap, kernels can use any host memory.
  std::vector<std::string> flags;
  /// Where to keep precompiled headers. If empty, nothing is written to disk.
  std::string cache;
  /// Runs the cells in a child process, so that the definitions outlive a
  /// crash, an interrupt, and a fault on a GPU.
  bool isolated = false;
  /// Called with the bytes of a PNG file when a cell calls ferry::show_image().
  std::function<void(std::string_view)> on_image;

  /// Sets ferry-repl's defaults, then applies each of its options in \p Words
  /// and removes it. Other words stay in \p Words.
  /// \returns an error message, or an empty string.
  std::string parse(std::vector<std::string> &Words);
  static const char *help();
  /// --heap needs libferry_heap to be loaded before the C library. If the
  /// program is not linked with it, this starts the program again, with main's
  /// \p Arguments and that library. Call it before anything that has effects.
  void load_heap(char **Arguments) const;
};

class session {
public:
  /// Null, with the reason in \p Error, if it cannot start.
  static std::unique_ptr<session> create(const session_options &Options,
                                         std::string &Error);
  virtual ~session() = default;

  struct outcome {
    bool ok = true;
    std::string diagnostics;
    /// Whether the cell changed the session's definitions. It may have, even if
    /// it then failed at run time.
    bool kept = false;
  };
  /// Compiles and runs a cell, or obeys a command such as %help. What the cell
  /// prints goes to the process's standard streams. If it does not compile, the
  /// session stays as it was. If \p Statements is false, only its declarations
  /// take effect.
  virtual outcome run(std::string_view Cell, bool Statements = true) = 0;

  /// Completes the text \p Before the cursor. Each name that it returns can
  /// replace the last \p Length bytes of that text.
  virtual std::vector<std::string> complete(std::string_view Before,
                                            std::size_t &Length) = 0;
  /// Where kernels run, such as "the simulator" or "NVIDIA H100 (sm_90)".
  virtual std::string device() const = 0;

  /// Whether \p Text is a whole cell. It is not if a bracket, a comment, an #if
  /// or a declaration is still open.
  static bool is_complete(std::string_view Text);
};

} // namespace ferry
#pragma GCC visibility pop

#endif // FERRY_SESSION_H
