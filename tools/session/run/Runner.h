//===- Runner.h - Link the code of cells, and run it ------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_RUNNER_H
#define FERRY_TOOLS_SESSION_RUN_RUNNER_H

#include "tools/session/run/Device.h"
#include "tools/session/run/Executor.h"

#include <atomic>

namespace ferry::repl {

class Runner {
public:
  /// \p Progress, if there is one, is kept at the step that is running, or 0.
  explicit Runner(session_options Options,
                  std::atomic<unsigned> *Progress = nullptr)
      : Options(std::move(Options)), Progress(Progress) {}
  ~Runner();

  Reply handle(const Request &Asked);

private:
  llvm::Error handle(const OpenDevice &, Reply &);
  llvm::Error handle(const ReadAttributes &, Reply &);
  llvm::Error handle(const FindSymbols &, Reply &);
  llvm::Error handle(const LoadLibrary &, Reply &);
  llvm::Error handle(const LinkCell &, Reply &);
  llvm::Error handle(const RunSteps &, Reply &);
  llvm::Error handle(const ResetDevice &, Reply &);
  llvm::Error handle(const Abandon &, Reply &);
  llvm::Error runSteps(const RunSteps &, Reply &);

  session_options Options;
  std::atomic<unsigned> *Progress;
  std::unique_ptr<Device> Target;
  std::unique_ptr<Executor> Code;
  /// Of the cell that was linked last. Its image is here until it is loaded.
  Executor::Table Functions = nullptr;
  std::optional<DeviceImage> Image;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_RUNNER_H
