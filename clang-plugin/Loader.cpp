//===- Loader.cpp - FerryClang.so, which checks the Clang and loads Ferry -===//
//
// Clang's interfaces change with each release, and the dynamic loader refuses a
// library that needs a symbol which is gone, with nothing but that symbol's
// name. So the library that users name needs none of them. It can say what is
// wrong, or else load the plugin proper from its own folder.
//
//===----------------------------------------------------------------------===//

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <string>

// ccache knows a plugin by this file's bytes, so they must change with the
// rest.
asm(".pushsection .rodata.ferry_core_hash, \"aR\"\n"
    ".incbin \"" FERRY_CORE_HASH_FILE "\"\n"
    ".popsection");

[[noreturn]] static void fail(const std::string &Message) {
  std::fprintf(stderr, "error: ferry: %s\n", Message.c_str());
  std::_Exit(1);
}

/// The version of the Clang that is loading this, or nothing if it won't say.
/// Assumption: each release exports getClangFullVersion() under this name.
static std::string runningVersion() {
  auto *Describe = reinterpret_cast<std::string (*)()>(
      dlsym(RTLD_DEFAULT, "_ZN5clang19getClangFullVersionB5cxx11Ev"));
  std::string Text = Describe ? Describe() : "";
  size_t Start = Text.find("version ");
  if (Start == std::string::npos)
    return "";
  Text.erase(0, Start + sizeof "version");
  return Text.substr(0, Text.find(' '));
}

static std::string majorOf(const std::string &Version) {
  return Version.substr(0, Version.find('.'));
}

__attribute__((constructor)) static void load() {
  std::string Running = runningVersion();
  if (!Running.empty() && majorOf(Running) != majorOf(FERRY_CLANG_VERSION))
    fail("this plugin was built for Clang " FERRY_CLANG_VERSION
         ", but is loaded into Clang " +
         Running);

  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&load), &Self);
  char *Real = realpath(Self.dli_fname, nullptr);
  std::string Path = Real ? Real : Self.dli_fname;
  std::free(Real);
  Path.replace(Path.rfind('/') + 1, std::string::npos, FERRY_CORE_NAME);
  if (!dlopen(Path.c_str(), RTLD_NOW))
    fail(dlerror());
}
