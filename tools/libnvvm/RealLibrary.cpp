//===- RealLibrary.cpp - NVIDIA's libNVVM, behind this one ----------------===//

#include "tools/libnvvm/Program.h"

#include <cstdio>
#include <dlfcn.h>
#include <filesystem>

using namespace ferry::nvvm;

static std::string findRealLibrary() {
  if (const char *Chosen = std::getenv("FERRY_LIBNVVM"); Chosen && *Chosen)
    return Chosen;
  const char *Toolkit = std::getenv("CUDA_PATH");
  const std::string Root = Toolkit && *Toolkit ? Toolkit : FERRY_CUDA_ROOT;
  std::error_code Ignored;
  for (const char *Folder : {"/nvvm/lib64", "/lib64", "/lib"})
    if (std::string Path = Root + Folder + "/libnvvm.so.4";
        std::filesystem::exists(Path, Ignored))
      return Path;
  return Root + "/nvvm/lib64/libnvvm.so.4";
}

const RealLibrary &RealLibrary::get() {
  static const RealLibrary &Only = *new RealLibrary([] {
    // Without a slash, the loader would find this library by its name.
    std::error_code Ignored;
    RealLibrary Found = {std::filesystem::absolute(findRealLibrary(), Ignored)};
    Found.Handle = dlopen(Found.Path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    const std::string Problem = !Found.Handle ? dlerror()
                                : Found.find("ferry_libnvvm_version") ||
                                        !Found.find("nvvmCompileProgram")
                                    ? "'" + Found.Path + "' is another library"
                                    : "";
    if (Problem.empty())
      return Found;
    // The API has no log until there is a program.
    std::fprintf(stderr,
                 "ferry: cannot load NVIDIA's libNVVM: %s\n  to fix this, set "
                 "FERRY_LIBNVVM to its path\n",
                 Problem.c_str());
    return RealLibrary();
  }());
  return Only;
}

void *RealLibrary::find(const char *Name) const {
  return Handle ? dlsym(Handle, Name) : nullptr;
}

Outcome RealLibrary::run(Task Wanted, const Modules &Inputs,
                         const Options &Given) const {
  void *Program = nullptr;
  Outcome Done = {call("nvvmCreateProgram", &Program), "", ""};
  if (Done.Code)
    return Done;
  for (const InputModule &Each : Inputs)
    if (!Done.Code)
      Done.Code = call(
          Each.IsLazy ? "nvvmLazyAddModuleToProgram" : "nvvmAddModuleToProgram",
          Program, Each.Bytes.c_str(), Each.Bytes.size(), Each.Name.c_str());
  if (!Done.Code)
    Done.Code = call(Wanted == Task::Verify ? "nvvmVerifyProgram"
                                            : "nvvmCompileProgram",
                     Program, static_cast<int>(Given.size()), Given.data());
  auto Fetch = [&](const std::string &Name, std::string &To) {
    if (size_t Size = 0;
        !call((Name + "Size").c_str(), Program, &Size) && Size) {
      To.resize(Size);
      call(Name.c_str(), Program, To.data());
    }
  };
  Fetch("nvvmGetProgramLog", Done.Log);
  Done.Log.resize(std::char_traits<char>::length(Done.Log.c_str()));
  if (!Done.Code && Wanted == Task::Compile)
    Fetch("nvvmGetCompiledResult", Done.Result);
  call("nvvmDestroyProgram", &Program);
  return Done;
}
