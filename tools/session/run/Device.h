//===- Device.h - The GPU or the simulator, and its variables ---*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_DEVICE_H
#define FERRY_TOOLS_SESSION_RUN_DEVICE_H

#include "ferry/session.h"
#include "llvm-passes/nvvm/toolkit/Toolkit.h"
#include "tools/session/run/CudaCalls.h"
#include "tools/session/run/Requests.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

#include <deque>

namespace ferry::repl {

class Device {
public:
  /// Loads the CUDA runtime or the simulator from \p Libraries, and
  /// libferry_rt.
  static llvm::Expected<std::unique_ptr<Device>>
  open(session_options::device_kind Wanted, const nvvm::Toolkit &Tools,
       llvm::StringRef Libraries);
  ~Device();

  bool isSimulator() const { return Name.empty(); }
  const std::string &name() const { return Name; }
  unsigned architecture() const { return Architecture; }
  /// Where host code finds the address of a managed variable.
  void **managedAddress(llvm::StringRef Symbol) {
    return &Variables[Symbol].Managed;
  }

  /// Registers \p Image, and gives it to the next host code that registers any.
  void load(DeviceImage Image);
  /// Fills the slots, once that host code has registered its kernels.
  llvm::Error link();
  /// Waits for all kernels, and says if one has failed.
  static llvm::Error finish();
  llvm::Error reset();

  /// The functions of the CUDA runtime that cells get in the place of its own.
  static Interposers interposers();
  /// The device's address of the variable with this shadow.
  static cudaError_t addressOfShadow(const void *Shadow, void *&Address);

private:
  /// Its address is the variable's handle.
  struct Variable {
    size_t Size = 0;
    bool IsManaged = false;
    void *Managed = nullptr;
  };
  struct Module {
    DeviceImage Image;
    struct {
      int Magic, Version;
      const void *Fatbin, *Unused;
    } Wrapper = {};
    void **Handle = nullptr;
    /// Parallel to Image.Imported. The address of each is its handle.
    std::deque<std::string> GOTEntries;
    /// Of the variables, as the runtime knows them.
    std::deque<std::string> Names;
  };
  struct Replacements;

  Device() = default;
  llvm::Error check(cudaError_t Status, llvm::StringRef Doing);
  cudaError_t addressOf(Variable &Wanted, void *&Address);
  cudaError_t link(Module &Linked);
  cudaError_t linkAll();

  std::string Name;
  unsigned Architecture = 90;
  std::deque<Module> Modules;
  llvm::StringMap<Variable> Variables;
  /// The host's shadows of the variables.
  llvm::DenseMap<const void *, Variable *> Shadows;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_DEVICE_H
