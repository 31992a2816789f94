//===- VariantSource.cpp - A variant's code, from disk or anew ------------===//
//
// Loading LLVM takes longer than the rest of a launch from the disk cache, so
// libferry_jit is loaded only on a miss. An entry is found by the kernel's IR,
// the values and that library. Its notes list the other tools that made it, and
// it is used only while those are unchanged.
//
//===----------------------------------------------------------------------===//

#include "runtime/variants/VariantSource.h"

#include "runtime/format/DiskCache.h"
#include "runtime/support/Report.h"

#include <atomic>
#include <cfenv>
#include <dlfcn.h>
#include <filesystem>
#include <functional>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>

using namespace ferry;
using namespace ferry::rt;
using format::DiskCache;

/// The loader's path may be relative, and the program may change its folder.
static const std::string &CompilerPath = *new std::string([] {
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&obtainVariant), &Self);
  std::error_code Ignored;
  return std::filesystem::absolute(Self.dli_fname, Ignored)
      .replace_filename("libferry_jit.so")
      .native();
}());

static std::optional<DiskCache> openCache() {
  const char *Chosen = std::getenv("FERRY_CACHE"),
             *Usual = std::getenv("XDG_CACHE_HOME"),
             *Home = std::getenv("HOME"),
             *Size = std::getenv("FERRY_CACHE_SIZE");
  const std::string Root = Chosen            ? Chosen
                           : Usual && *Usual ? Usual + std::string("/ferry")
                           : Home ? Home + std::string("/.cache/ferry")
                                  : "";
  if (Root.empty())
    return std::nullopt;
  char *End = nullptr;
  uint64_t Mebibytes = Size ? std::strtoull(Size, &End, 10) : 0;
  if (!Size || End == Size || *End || Mebibytes > UINT32_MAX) {
    Mebibytes = 64;
    if (Size)
      say("warning: FERRY_CACHE_SIZE must be a number of MiB, so the limit "
          "stays at 64");
  }
  std::string Problem;
  std::error_code Ignored;
  std::optional<DiskCache> Cache = DiskCache::open(
      std::filesystem::absolute(Root + "/variants", Ignored), Mebibytes << 20,
      [](std::string_view Bytes) -> uint64_t {
        return std::hash<std::string_view>()(Bytes);
      },
      Problem);
  if (!Cache && (Chosen || isTracing()))
    say("warning: variants are not cached, because " + Problem);
  return Cache;
}

/// A line that changes when the file at \p Path is replaced.
static std::string stampOf(const std::string &Path) {
  struct stat Status;
  return stat(Path.c_str(), &Status)
             ? "missing\n"
             : std::to_string(Status.st_size) + " " +
                   std::to_string(Status.st_mtim.tv_sec) + "." +
                   std::to_string(Status.st_mtim.tv_nsec) + "\n";
}

static std::string stampsOf(const format::CompiledVariant &Variant) {
  std::string Stamps;
  for (const std::string &Path : Variant.Tools)
    Stamps += stampOf(Path);
  return Stamps;
}

static bool hasLargeStack() {
  constexpr ptrdiff_t Enough = ptrdiff_t(6) << 20;
  pthread_attr_t Thread;
  if (pthread_getattr_np(pthread_self(), &Thread))
    return false;
  void *Lowest = nullptr;
  size_t Size = 0;
  pthread_attr_getstack(&Thread, &Lowest, &Size);
  pthread_attr_destroy(&Thread);
  const ptrdiff_t Left = static_cast<char *>(__builtin_frame_address(0)) -
                         static_cast<char *>(Lowest);
  return Left > Enough && size_t(Left) < Size;
}

/// Compilers recurse deeply, and any thread may launch. Another thread would
/// deadlock in dlopen if this one is running a library's constructors.
static bool runOnLargeStack(const std::function<void()> &Work) {
  constexpr size_t Size = size_t(64) << 20;
  if (hasLargeStack()) {
    Work();
    return true;
  }
  void *Stack = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Stack == MAP_FAILED)
    return false;
  static thread_local const std::function<void()> *Current;
  Current = &Work;
  ucontext_t Caller, Callee;
  getcontext(&Callee);
  Callee.uc_stack = {Stack, 0, Size};
  Callee.uc_link = &Caller;
  makecontext(&Callee, [] { (*Current)(); }, 0);
  swapcontext(&Caller, &Callee);
  Current = nullptr;
  munmap(Stack, Size);
  return true;
}

static Obtained compile(const format::Specialization &Of,
                        const std::string &Key, format::VariantTarget For,
                        format::CompiledVariant &Result, std::string &Error) {
  static std::atomic<bool> IsEnding;
  if (IsEnding)
    return Obtained::NotNow;
  // LLVM folds constants with the host's arithmetic, and a program may have
  // chosen another rounding, or traps.
  std::fenv_t Programs;
  std::fegetenv(&Programs);
  std::fesetenv(FE_DFL_ENV);
  bool Succeeded = false;
  if (!runOnLargeStack([&] {
        void *Library = dlopen(CompilerPath.c_str(), RTLD_LAZY | RTLD_LOCAL);
        if (auto *Compile = reinterpret_cast<format::VariantCompiler *>(
                Library ? dlsym(Library, format::VariantCompilerSymbol)
                        : nullptr))
          Succeeded = Compile(Of, Key, For, Result, Error);
        else
          Error = std::string("cannot load ") + dlerror();
      }))
    Error = "there is no memory for the compiler's stack";
  std::fesetenv(&Programs);
  // This runs before the destructors of all that the compiler has made so far.
  std::atexit([] { IsEnding = true; });
  return Succeeded ? Obtained::Compiled : Obtained::Failed;
}

Obtained rt::obtainVariant(const Plan &P, const std::string &Key,
                           format::CompiledVariant &Result,
                           std::string &Error) {
  static const auto &Cache = *new std::optional<DiskCache>(openCache());
  static const std::string &Compiler = *new std::string(stampOf(CompilerPath));
  cudaFuncAttributes General;
  if (RelaxedCapture Relaxed(P.Api);
      P.Api.FuncGetAttributes(&General, P.Launched))
    return Obtained::NotNow;
  const format::VariantTarget For = {P.Api.has(P.Api.DescribeBuffer),
                                     unsigned(General.numRegs)};
  const std::string Name = "variant 1 " + Compiler + P.Specialized->Digest +
                           (For.IsSimulator ? " simulator " : " GPU ") +
                           std::to_string(For.GeneralRegisters) + " " + Key;
  if (Cache)
    if (std::optional<DiskCache::Entry> Known = Cache->read(Name);
        Known && decode(Known->Data, Result) &&
        Known->Notes == stampsOf(Result))
      return Obtained::FromCache;
  Result = {};
  const Obtained How = compile(*P.Specialized, Key, For, Result, Error);
  if (Cache && How == Obtained::Compiled)
    Cache->write(Name, encode(Result), stampsOf(Result));
  return How;
}
