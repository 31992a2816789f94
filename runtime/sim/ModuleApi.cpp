//===- ModuleApi.cpp - Register fatbins and load libraries ----------------===//

#include "runtime/format/Fatbin.h"
#include "runtime/sim/Modules.h"

using namespace ferry;
using namespace ferry::sim;

static Registered *moduleOf(void *Handle) {
  return static_cast<Registered *>(Handle);
}

FERRY_SIM_API void **__cudaRegisterFatBinary(void *Wrapper) {
  struct FatbinWrapper {
    int Magic, Version;
    const void *Fatbin;
  };
  std::lock_guard Guard(machine().Lock);
  return reinterpret_cast<void **>(
      addModule(static_cast<FatbinWrapper *>(Wrapper)->Fatbin));
}

FERRY_SIM_API void __cudaRegisterFatBinaryEnd(void **) {}

FERRY_SIM_API void __cudaUnregisterFatBinary(void **Handle) {
  std::lock_guard Guard(machine().Lock);
  removeModule(moduleOf(Handle));
}

FERRY_SIM_API int __cudaRegisterFunction(void **Module, const char *Handle,
                                         char *, const char *Symbol, int,
                                         void *, void *, void *, void *,
                                         int *) {
  std::lock_guard Guard(machine().Lock);
  addHandle(moduleOf(Module), Handle, Symbol);
  return 0;
}

FERRY_SIM_API void __cudaRegisterVar(void **Module, char *Handle, char *,
                                     const char *Symbol, int, size_t, int,
                                     int) {
  std::lock_guard Guard(machine().Lock);
  addHandle(moduleOf(Module), Handle, Symbol);
}

// With -fgpu-rdc the linker's code names these, whether there are any or not.
FERRY_SIM_API void __cudaRegisterManagedVar() {
  unsupported("__managed__ variables");
}
FERRY_SIM_API void __cudaRegisterSurface() { unsupported("surfaces"); }
FERRY_SIM_API void __cudaRegisterTexture() { unsupported("textures"); }

#if CUDART_VERSION >= 12080
FERRY_SIM_API cudaError_t cudaLibraryLoadData(cudaLibrary_t *Out,
                                              const void *Code, cudaJitOption *,
                                              void **, unsigned,
                                              cudaLibraryOption *, void **,
                                              unsigned) {
  return api([&] {
    if (!format::fatbinSize(Code))
      return unsupported("libraries that are not fatbins");
    *Out = reinterpret_cast<cudaLibrary_t>(addModule(Code));
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaLibraryUnload(cudaLibrary_t Library) {
  __cudaUnregisterFatBinary(reinterpret_cast<void **>(Library));
  return cudaSuccess;
}

FERRY_SIM_API cudaError_t cudaLibraryGetKernel(cudaKernel_t *Out,
                                               cudaLibrary_t Library,
                                               const char *Name) {
  return api([&] {
    const void *Handle = handleIn(moduleOf(Library), Name);
    *Out = static_cast<cudaKernel_t>(const_cast<void *>(Handle));
    LoadedKernel *Found = nullptr;
    return findKernel(Handle, Found, cudaErrorSymbolNotFound);
  });
}

FERRY_SIM_API cudaError_t cudaLibraryGetGlobal(void **Address, size_t *Size,
                                               cudaLibrary_t Library,
                                               const char *Name) {
  return api([&] {
    Region Found;
    cudaError_t Error = findSymbol(handleIn(moduleOf(Library), Name), Found,
                                   cudaErrorSymbolNotFound);
    if (!Error && Address)
      *Address = Found.Address;
    if (!Error && Size)
      *Size = Found.Size;
    return Error;
  });
}
#endif
