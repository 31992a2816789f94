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
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace ferry {

struct session_options {
  enum device_kind { automatic, gpu, simulator };
  device_kind device = automatic;
  /// Clang's flags, such as -I, -D, -std= and --cuda-path=. -L and -l load
  /// libraries. --heap, --stdpar and --backend= are as for ferry-repl.
  std::vector<std::string> flags;
  /// Where to keep precompiled headers. If empty, nothing is written to disk.
  std::string cache;
  /// Compiles and runs the cells in child processes, so that the definitions
  /// outlive a crash, an interrupt, a call of exit(), and a fault on a GPU.
  bool isolated = false;
  /// Called with the bytes of a PNG file when a cell calls ferry::show_image().
  std::function<void(std::string_view)> on_image;

  /// Sets ferry-repl's defaults, then applies each of its options in \p Words
  /// and removes it. Other words stay in \p Words.
  /// \returns an error message, or an empty string.
  std::string parse(std::vector<std::string> &Words);
  static const char *help();
  /// --heap and --stdpar need libferry_heap to be loaded before the C library.
  /// If the program is not linked with it, this starts the program again, with
  /// main's \p Arguments and that library. Call it before anything that has
  /// effects.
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

  struct request {
    std::string_view cell;
    /// If false, only the cell's declarations take effect.
    bool statements = true;
    /// What messages call the cell. With 0, the session counts the cells.
    unsigned number = 0;
    /// If set, it gets the text of the value that the cell ends in, which then
    /// is not printed.
    std::function<void(std::string_view)> on_value;
    /// If set, it stands in for standard input. It is called whenever the cell
    /// needs more, and returns an empty string at the end of the input.
    std::function<std::string()> on_input;
    /// If false, %undo takes this cell back together with the one before. It is
    /// for cells that the user has not typed.
    bool undoable = true;
  };
  struct result : outcome {
    /// Set if the cell called exit() in an isolated session. The cell then has
    /// failed, and the session can go on.
    std::optional<int> exit_status;
  };
  /// As run(), for a front end that shows values or asks for input itself.
  virtual result execute(const request &Request) {
    return {run(Request.cell, Request.statements), std::nullopt};
  }

  /// The declarations of the name at the byte offset in the text, one after the
  /// other, or the definition of the macro. Empty if the name is unknown.
  virtual std::string inspect(std::string_view /*Text*/,
                              std::size_t /*Offset*/) {
    return {};
  }
};

} // namespace ferry
#pragma GCC visibility pop

#endif // FERRY_SESSION_H
