//===- Device.cpp - The GPU or the simulator, and its variables -----------===//
//
// Each cell's device code is a module of its own, and the driver links none
// with another. So a device variable lives in the first module that has it, and
// later ones load its address from a slot. The slots are filled again after a
// reset, and for each device that a cell chooses.
//
//===----------------------------------------------------------------------===//

#include "tools/session/run/Device.h"

#include "llvm-passes/nvvm/toolkit/SharedLibrary.h"
#include "llvm-passes/support/PTXNames.h"
#include "runtime/support/CudaApi.h"
#include "tools/session/run/Launches.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Twine.h"

using namespace ferry;
using namespace ferry::repl;
using namespace llvm;

/// The device that the replacements for CUDA runtime functions work on.
static Device *Current = nullptr;

extern "C" {
void **__cudaRegisterFatBinary(void *);
void __cudaRegisterFatBinaryEnd(void **);
void __cudaRegisterVar(void **, const void *, const char *, const char *, int,
                       size_t, int, int);
}

/// Asks the driver, which is quicker than a context and works without a
/// runtime.
static bool findGPU(std::string &Name, unsigned &Architecture) {
  void *Driver = dlopen("libcuda.so.1", RTLD_LAZY);
  auto Call = [&](const char *Function, auto... Arguments) {
    return !ferry::nvvm::call(Driver, Function, Arguments...);
  };
  int First = 0, Major = 0, Minor = 0;
  char Text[256] = "";
  if (!Driver || !Call("cuInit", 0U) || !Call("cuDeviceGet", &First, 0) ||
      !Call("cuDeviceGetName", &Text[0], int(sizeof Text), First) ||
      !Call("cuDeviceGetAttribute", &Major, cudaDevAttrComputeCapabilityMajor,
            First) ||
      !Call("cuDeviceGetAttribute", &Minor, cudaDevAttrComputeCapabilityMinor,
            First))
    return false;
  Name = Text;
  Architecture = 10 * Major + Minor;
  return true;
}

Expected<std::unique_ptr<Device>>
Device::open(session_options::device_kind Wanted, const nvvm::Toolkit &Tools,
             StringRef Libraries) {
  if (Current)
    return createStringError("this process has a session already");
  std::unique_ptr<Device> Made(new Device);
  bool OnGPU = Wanted != session_options::simulator &&
               findGPU(Made->Name, Made->Architecture);
  if (!OnGPU && Wanted == session_options::gpu)
    return createStringError(
        "no GPU was found; --device=sim runs kernels on the CPU");
  Expected<std::string> Path =
      OnGPU ? Tools.findLibrary("cudart")
            : (Libraries + "/libferry_sim_core.so.1").str();
  if (!Path)
    return Path.takeError();
  CudaRuntime = dlopen(Path->c_str(), RTLD_LAZY | RTLD_GLOBAL);
  if (!CudaRuntime ||
      !dlopen((Libraries + "/libferry_rt_core.so.1").str().c_str(),
              RTLD_LAZY | RTLD_GLOBAL))
    return createStringError(Twine("cannot load ") + dlerror());
  Current = Made.get();
  return Made;
}

Device::~Device() {
  if (Current == this)
    Current = nullptr;
}

Error Device::check(cudaError_t Status, StringRef Doing) {
  return Status ? createStringError(Doing + ": " +
                                    FERRY_CUDA(cudaGetErrorString)(Status))
                : Error::success();
}

void Device::load(DeviceImage Image) {
  constexpr int WrapperMagic = 0x466243b1;
  Module &Added = Modules.emplace_back();
  Added.Image = std::move(Image);
  Added.Wrapper = {WrapperMagic, 1, Added.Image.Fatbin.data(), nullptr};
  Added.Handle = FERRY_CUDA(__cudaRegisterFatBinary)(&Added.Wrapper);
  auto Register = [&](const void *Handle, const std::string &Symbol,
                      size_t Size) {
    const char *Name = Added.Names.emplace_back(ptxName(Symbol)).c_str();
    FERRY_CUDA(__cudaRegisterVar)(Added.Handle, Handle, Name, Name, 0, Size, 0,
                                  0);
  };
  for (const DeviceImage::Variable &Each : Added.Image.Owned)
    Register(&(Variables[Each.Symbol] = {Each.Size, Each.Managed}), Each.Symbol,
             Each.Size);
  for (const std::string &Symbol : Added.Image.Imported) {
    const std::string &Entry =
        Added.GOTEntries.emplace_back(DeviceImage::gotEntryOf(Symbol));
    Register(&Entry, Entry, sizeof(void *));
  }
}

/// The module's own copy of a managed variable only holds its first value.
cudaError_t Device::addressOf(Variable &Wanted, void *&Address) {
  if (!Wanted.IsManaged)
    return FERRY_CUDA(cudaGetSymbolAddress)(&Address, &Wanted);
  cudaError_t Status = cudaSuccess;
  if (!Wanted.Managed &&
      !(Status = FERRY_CUDA(cudaMallocManaged)(&Wanted.Managed, Wanted.Size,
                                               cudaMemAttachGlobal)) &&
      !(Status = FERRY_CUDA(cudaMemcpyFromSymbol)(
            Wanted.Managed, &Wanted, Wanted.Size, 0, cudaMemcpyDefault)))
    Status = FERRY_CUDA(cudaDeviceSynchronize)();
  Address = Wanted.Managed;
  return Status;
}

cudaError_t Device::link(Module &Linked) {
  for (auto [Symbol, Entry] : zip(Linked.Image.Imported, Linked.GOTEntries)) {
    void *Address = nullptr;
    if (cudaError_t Status = addressOf(Variables[Symbol], Address))
      return Status;
    if (cudaError_t Status = FERRY_CUDA(cudaMemcpyToSymbol)(
            &Entry, static_cast<void *>(&Address), sizeof Address, 0,
            cudaMemcpyHostToDevice))
      return Status;
  }
  // A stream that does not wait for the default one must find them filled too.
  return Linked.GOTEntries.empty() ? cudaSuccess
                                   : FERRY_CUDA(cudaStreamSynchronize)(nullptr);
}

cudaError_t Device::linkAll() {
  for (Module &Each : Modules)
    if (cudaError_t Status = link(Each))
      return Status;
  return cudaSuccess;
}

Error Device::link() {
  FERRY_CUDA(__cudaRegisterFatBinaryEnd)(Modules.back().Handle);
  return check(link(Modules.back()), "cannot load the cell's device code");
}

Error Device::finish() {
  if (Current->Modules.empty())
    return Error::success();
  cudaError_t Status = FERRY_CUDA(cudaDeviceSynchronize)();
  // It prints what the cell's kernels have written to stderr.
  reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, "ferry_after_waiting"))();
  return Status ? createStringError(
                      Twine("a kernel has failed: ") +
                      FERRY_CUDA(cudaGetErrorString)(Status) +
                      "\n  to go on, type %reset; the definitions stay")
                : Error::success();
}

struct Device::Replacements {
  static void **registerFatbin(void *) {
    return Current->Modules.back().Handle;
  }
  static void ignore(void **) {}
  static void registerVariable(void **, const void *Shadow, const char *,
                               const char *Symbol) {
    if (auto Known = Current->Variables.find(fromPTXName(Symbol));
        Known != Current->Variables.end())
      Current->Shadows[Shadow] = &Known->second;
  }

  static Variable *find(const void *Symbol) {
    if (Variable *Known = Current->Shadows.lookup(Symbol))
      return Known;
    for (auto &Each : Current->Variables)
      if (Symbol && Each.second.Managed == Symbol)
        return &Each.second;
    return nullptr;
  }
  static cudaError_t getAddress(void **Out, const void *Symbol) {
    Variable *Known = find(Symbol);
    return Known ? Current->addressOf(*Known, *Out)
                 : FERRY_CUDA(cudaGetSymbolAddress)(Out, Symbol);
  }
  static const void *handleOf(const void *Symbol) {
    const void *Known = find(Symbol);
    return Known ? Known : Symbol;
  }
  static cudaError_t getSize(size_t *Out, const void *Symbol) {
    return FERRY_CUDA(cudaGetSymbolSize)(Out, handleOf(Symbol));
  }

  /// The bytes of a managed variable. Null for any other, or if out of range.
  static char *managed(const void *Symbol, size_t Size, size_t Offset) {
    const Variable *Known = find(Symbol);
    return Known && Known->Managed && Size <= Known->Size &&
                   Offset <= Known->Size - Size
               ? static_cast<char *>(Known->Managed) + Offset
               : nullptr;
  }
  static cudaError_t copyToAsync(const void *Symbol, const void *From,
                                 size_t Size, size_t Offset,
                                 cudaMemcpyKind Kind, cudaStream_t Stream) {
    char *To = managed(Symbol, Size, Offset);
    return To ? FERRY_CUDA(cudaMemcpyAsync)(To, From, Size, cudaMemcpyDefault,
                                            Stream)
              : FERRY_CUDA(cudaMemcpyToSymbolAsync)(handleOf(Symbol), From,
                                                    Size, Offset, Kind, Stream);
  }
  static cudaError_t copyFromAsync(void *To, const void *Symbol, size_t Size,
                                   size_t Offset, cudaMemcpyKind Kind,
                                   cudaStream_t Stream) {
    char *From = managed(Symbol, Size, Offset);
    return From ? FERRY_CUDA(cudaMemcpyAsync)(To, From, Size, cudaMemcpyDefault,
                                              Stream)
                : FERRY_CUDA(cudaMemcpyFromSymbolAsync)(
                      To, handleOf(Symbol), Size, Offset, Kind, Stream);
  }
  static cudaError_t wait(cudaError_t Status) {
    return Status ? Status : FERRY_CUDA(cudaStreamSynchronize)(nullptr);
  }
  static cudaError_t copyTo(const void *Symbol, const void *From, size_t Size,
                            size_t Offset, cudaMemcpyKind Kind) {
    return wait(copyToAsync(Symbol, From, Size, Offset, Kind, nullptr));
  }
  static cudaError_t copyFrom(void *To, const void *Symbol, size_t Size,
                              size_t Offset, cudaMemcpyKind Kind) {
    return wait(copyFromAsync(To, Symbol, Size, Offset, Kind, nullptr));
  }

  static cudaError_t setDevice(int Ordinal) {
    int Before = 0;
    FERRY_CUDA(cudaGetDevice)(&Before);
    cudaError_t Status = FERRY_CUDA(cudaSetDevice)(Ordinal);
    return Status || Before == Ordinal ? Status : Current->linkAll();
  }
  static cudaError_t reset() {
    if (cudaError_t Status = FERRY_CUDA(cudaDeviceReset)())
      return Status;
    for (auto &Each : Current->Variables)
      Each.second.Managed = nullptr;
    return Current->linkAll();
  }
};

Error Device::reset() {
  cudaError_t Status = Replacements::reset();
  FERRY_CUDA(cudaGetLastError)();
  return check(Status ? Status : FERRY_CUDA(cudaDeviceSynchronize)(),
               "cannot reset the device");
}

cudaError_t Device::addressOfShadow(const void *Shadow, void *&Address) {
  return Replacements::getAddress(&Address, Shadow);
}

Interposers Device::interposers() {
  // A variant is a module of its own, and so must bypass the others here.
#define FERRY_FIND(Member, Name)                                               \
  reinterpret_cast<decltype(rt::VariantApi::Member)>(dlsym(CudaRuntime, #Name)),
  static rt::VariantApi ForVariants;
  ForVariants = {FERRY_VARIANT_FUNCTIONS(FERRY_FIND)};
#undef FERRY_FIND
  ForVariants.RegisterFunction = registerKernel;
  return {{format::VariantApiSymbol, &ForVariants},
          {"__cudaRegisterFatBinary", Replacements::registerFatbin},
          {"__cudaRegisterFatBinaryEnd", Replacements::ignore},
          {"__cudaRegisterVar", Replacements::registerVariable},
          {"cudaGetSymbolAddress", Replacements::getAddress},
          {"cudaGetSymbolSize", Replacements::getSize},
          {"cudaMemcpyToSymbol", Replacements::copyTo},
          {"cudaMemcpyFromSymbol", Replacements::copyFrom},
          {"cudaMemcpyToSymbolAsync", Replacements::copyToAsync},
          {"cudaMemcpyFromSymbolAsync", Replacements::copyFromAsync},
          {"cudaSetDevice", Replacements::setDevice},
          {"cudaDeviceReset", Replacements::reset}};
}
