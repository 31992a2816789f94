//===- Lowered.cpp - Compile newer IR in another process ------------------===//
//
// The caller may have its own LLVM, whose symbols would clash with Ferry's, and
// threads that hold locks which a fork would inherit. So a new program does the
// work. It gets its request and gives its answer in files that are only memory.
//
//===----------------------------------------------------------------------===//

#include "runtime/format/OwnedFile.h"
#include "tools/libnvvm/Messages.h"
#include "tools/libnvvm/Program.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace ferry::nvvm;
using ferry::format::OwnedFile;

/// The loader's path may be relative or a link, and the caller may change its
/// folder.
static const std::string &WorkerPath = *new std::string([] {
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&runLowered), &Self);
  std::error_code Ignored;
  return std::filesystem::canonical(Self.dli_fname, Ignored)
      .replace_filename("ferry-nvvm-worker")
      .native();
}());

/// The options of ferry-nvvm for those of libNVVM, which it has accepted.
static std::vector<std::string> translate(Task Wanted, const Options &Given) {
  std::vector<std::string> Words = {"--libnvvm=" + RealLibrary::get().Path,
                                    "--arch=sm_75"};
  for (std::string Option : Given) {
    const std::string Name = Option.substr(0, Option.find('=')),
                      Value = Option.substr(
                          std::min(Name.size() + 1, Option.size()));
    if (Name == "-arch")
      Words.push_back("--arch=sm" +
                      Value.substr(std::min(Value.find('_'), Value.size())));
    else if (Name == "-ftz" || Name == "-fma" || Name == "-prec-div" ||
             Name == "-prec-sqrt")
      Words.push_back("-" + Option);
    else if (Option == "-opt=0" || Option == "-g")
      Words.emplace_back(Option == "-g" ? "-g" : "-O0");
    else if (Option == "-gen-lto")
      Words.emplace_back("--emit=ltoir");
    else if (Option != "-opt=3")
      Words.push_back("--pass=" + Option);
  }
  if (Wanted == Task::Verify)
    Words.emplace_back("--emit=bitcode");
  return Words;
}

/// Its descriptor is none of the standard three, even if those are closed.
static OwnedFile fileInMemory() {
  const int First = memfd_create("ferry-nvvm", MFD_CLOEXEC);
  if (First < 0)
    return nullptr;
  const int Moved = fcntl(First, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(First);
  return OwnedFile(Moved < 0 ? nullptr : fdopen(Moved, "w+"));
}

/// \returns 0 or an errno. The answer tells how the worker has ended, since a
/// caller that ignores SIGCHLD would take its exit status.
static int runWorker(FILE &Request, FILE &Answer) {
  posix_spawn_file_actions_t Files;
  posix_spawn_file_actions_init(&Files);
  posix_spawn_file_actions_adddup2(&Files, fileno(&Request), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&Files, fileno(&Answer), STDOUT_FILENO);
  char *const Arguments[] = {const_cast<char *>(WorkerPath.c_str()), nullptr};
  pid_t Child = 0;
  const int Error =
      posix_spawn(&Child, Arguments[0], &Files, nullptr, Arguments, environ);
  posix_spawn_file_actions_destroy(&Files);
  while (!Error && waitpid(Child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return Error;
}

Outcome ferry::nvvm::runLowered(Task Wanted, const Modules &Inputs,
                                const Options &Given) {
  std::vector<std::string> Words = translate(Wanted, Given);
  std::vector<std::string_view> Named;
  size_t Libraries = 0;
  for (bool Lazy : {false, true})
    for (const InputModule &Each : Inputs)
      if (Each.IsLazy == Lazy) {
        Named.insert(Named.end(), {Each.Name, Each.Bytes});
        Libraries += Lazy;
      }
  Words.push_back("--libraries=" + std::to_string(Libraries));
  const std::string Count = std::to_string(Words.size());
  std::vector<std::string_view> Parts = {Count};
  Parts.insert(Parts.end(), Words.begin(), Words.end());
  Parts.insert(Parts.end(), Named.begin(), Named.end());

  const OwnedFile Request = fileInMemory(), Answer = fileInMemory();
  if (const int Error =
          !Request || !Answer || !writeMessage(Parts, Request.get())
              ? errno
              : runWorker(*Request, *Answer))
    return {CompilationError,
            "error: cannot start a process for '" + WorkerPath +
                "': " + std::strerror(Error) + "\n",
            ""};
  std::vector<std::string> Got = readMessage(Answer.get());
  if (Got.empty())
    return {CompilationError, "error: '" + WorkerPath + "' gave no answer\n",
            ""};
  if (Got.size() == 1)
    return {Wanted == Task::Verify ? InvalidIR : CompilationError, Got[0], ""};
  // PTX ends with a zero byte, which its size counts.
  const bool IsPTX =
      std::find(Words.begin(), Words.end(), "--emit=ltoir") == Words.end();
  return {Success, Got[0],
          Wanted == Task::Verify ? ""
          : IsPTX                ? Got[1] + '\0'
                                 : Got[1]};
}
