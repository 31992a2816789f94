//===- DeviceModule.cpp - Device code from memory -------------------------===//
//
// This is linked statically, and so calls the program's own CUDA runtime.
//
//===----------------------------------------------------------------------===//

#include "ferry/fatbin.h"

#include "runtime/format/Fatbin.h"

#include <cstdio>

using namespace ferry;

static cudaError_t refuse(const std::string &Reason) {
  std::fprintf(stderr, "ferry: %s\n", Reason.c_str());
  return cudaErrorInvalidValue;
}

cudaError_t ferry::build_fatbin(const std::vector<device_image> &Images,
                                std::string &Fatbin) {
  std::vector<format::NewImage> Given;
  Given.reserve(Images.size());
  for (const device_image &Each : Images)
    Given.push_back({Each.architecture, Each.bytes});
  std::string Reason;
  return format::writeFatbin(Given, Fatbin, Reason)
             ? cudaSuccess
             : refuse("cannot build a fatbin: " + Reason);
}

struct device_module::Loaded {
  /// The driver may read it only when a kernel is first launched.
  std::string Fatbin;
  cudaLibrary_t Library = nullptr;

  ~Loaded() {
    if (Library)
      cudaLibraryUnload(Library);
  }
};

cudaError_t device_module::load(std::string_view Fatbin) {
  // The driver is given no size, and trusts those in the data.
  if (std::string Reason; !format::checkFatbin(Fatbin, Reason))
    return refuse("cannot load a module: " + Reason);
  auto Made = std::make_shared<Loaded>();
  Made->Fatbin = Fatbin;
  cudaLibrary_t Library = nullptr;
  if (cudaError_t Error =
          cudaLibraryLoadData(&Library, Made->Fatbin.data(), nullptr, nullptr,
                              0, nullptr, nullptr, 0))
    return Error;
  Made->Library = Library;
  Held = std::move(Made);
  return cudaSuccess;
}

cudaError_t device_module::find_kernel(const char *Name,
                                       const void *&Handle) const {
  if (!Held)
    return refuse("the module is not loaded");
  cudaKernel_t Kernel = nullptr;
  cudaError_t Error = cudaLibraryGetKernel(&Kernel, Held->Library, Name);
  Handle = Kernel;
  return Error;
}

cudaError_t device_module::find_variable(const char *Name, void *&Address,
                                         std::size_t &Size) const {
  return Held ? cudaLibraryGetGlobal(&Address, &Size, Held->Library, Name)
              : refuse("the module is not loaded");
}
