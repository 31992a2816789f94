//===- Transfers.cpp - Copies and fills in up to three dimensions ---------===//

#include "runtime/sim/Transfers.h"

#include "runtime/sim/Modules.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace ferry;
using namespace ferry::sim;

namespace {

/// The rows that one side of a transfer touches.
struct Rows {
  char *First = nullptr;
  size_t Pitch = 0, SlicePitch = 0;
  bool Pageable = false;

  size_t offset(size_t Row, size_t Slice) const {
    return llvm::SaturatingMultiplyAdd(Slice, SlicePitch,
                                       llvm::SaturatingMultiply(Row, Pitch));
  }

  /// Whether all of them are in one allocation, or in pageable memory.
  bool areValid(cudaExtent Size) const {
    size_t Span = llvm::SaturatingAdd(offset(Size.height - 1, Size.depth - 1),
                                      Size.width);
    const Region *Found = memory().find(First);
    return Found ? Found->holds(First, Span) && !Found->InHeap : Pageable;
  }

  /// Where the bytes are when the transfer comes to run. They may be gone by
  /// then.
  char *resolve(int Device) const {
    if (Pageable)
      return First;
    const Region *Found = memory().find(First);
    if (Found && Found->Live)
      return Found->bytesOf(First);
    say("a copy runs while its memory is not allocated");
    machine().Devices[Device].Fault = cudaErrorIllegalAddress;
    return nullptr;
  }
};

cudaError_t findRows(const cudaPitchedPtr &Whole, cudaPos At, cudaExtent Size,
                     Rows &Found) {
  FERRY_SIM_TRY(require(Whole.ptr));
  if (Size.height > 1 || Size.depth > 1)
    FERRY_SIM_TRY(
        require(Size.width <= Whole.pitch, cudaErrorInvalidPitchValue));
  if (Size.depth > 1)
    FERRY_SIM_TRY(
        require(Size.height <= Whole.ysize, cudaErrorInvalidPitchValue));
  // A single row needs no pitch, and a single slice no height.
  FERRY_SIM_TRY(require(!Whole.pitch ||
                        llvm::SaturatingAdd(At.x, Size.width) <= Whole.pitch));
  FERRY_SIM_TRY(require(!Whole.ysize ||
                        llvm::SaturatingAdd(At.y, Size.height) <= Whole.ysize));
  Found.Pitch = Whole.pitch;
  Found.SlicePitch = llvm::SaturatingMultiply(Whole.pitch, Whole.ysize);
  Found.First =
      static_cast<char *>(Whole.ptr) + At.x + Found.offset(At.y, At.z);
  Found.Pageable = isPageable(Whole.ptr);
  return require(memory().find(Whole.ptr) == memory().find(Found.First) &&
                 Found.areValid(Size));
}

void copyRows(const Rows &To, const Rows &From, cudaExtent Size, int Device) {
  char *Destination = To.resolve(Device);
  const char *Source = Destination ? From.resolve(Device) : nullptr;
  for (size_t Slice = 0; Source && Slice < Size.depth; ++Slice)
    for (size_t Row = 0; Row < Size.height; ++Row)
      std::memmove(Destination + To.offset(Row, Slice),
                   Source + From.offset(Row, Slice), Size.width);
}

} // namespace

bool sim::isPageable(const void *Pointer) {
  return !memory().find(Pointer) && !memory().isDeviceAddress(Pointer);
}

bool sim::isOnHost(const void *Pointer) {
  const Region *Found = memory().find(Pointer);
  return Found ? Found->Type == cudaMemoryTypeHost : isPageable(Pointer);
}

cudaError_t SymbolCopy::resolve(cudaMemcpy3DParms &Copy) const {
  if (!Size)
    return cudaSuccess;
  Region Variable;
  FERRY_SIM_TRY(findSymbol(Symbol, Variable));
  FERRY_SIM_TRY(
      require(Offset < Variable.Size && Size <= Variable.Size - Offset));
  FERRY_SIM_TRY(require(
      Kind == (ToSymbol ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost) ||
          Kind == cudaMemcpyDeviceToDevice || Kind == cudaMemcpyDefault,
      cudaErrorInvalidMemcpyDirection));
  char *At = Variable.Address + Offset;
  Copy = ToSymbol ? linearCopy(At, Other, Size, Kind)
                  : linearCopy(const_cast<void *>(Other), At, Size, Kind);
  return cudaSuccess;
}

cudaError_t sim::makeCopy(const cudaMemcpy3DParms &Given, Operation &Made,
                          bool ReadNow) {
  if (Given.srcArray || Given.dstArray)
    return unsupported("arrays");
  cudaMemcpyKind Kind = Given.kind;
  cudaExtent Size = Given.extent;
  FERRY_SIM_TRY(require(unsigned(Kind) <= cudaMemcpyDefault,
                        cudaErrorInvalidMemcpyDirection));
  Rows To, From;
  FERRY_SIM_TRY(findRows(Given.dstPtr, Given.dstPos, Size, To));
  FERRY_SIM_TRY(findRows(Given.srcPtr, Given.srcPos, Size, From));
  // CUDA goes by the addresses. It refuses only a direction that puts pageable
  // memory on the device.
  bool Both = Kind == cudaMemcpyDeviceToDevice;
  FERRY_SIM_TRY(
      require(!To.Pageable || !(Both || Kind == cudaMemcpyHostToDevice)));
  FERRY_SIM_TRY(
      require(!From.Pageable || !(Both || Kind == cudaMemcpyDeviceToHost)));

  std::shared_ptr<std::vector<char>> Staged;
  if (ReadNow) {
    Staged = std::make_shared<std::vector<char>>(Size.width * Size.height *
                                                 Size.depth);
    Rows Packed = {Staged->data(), Size.width, Size.width * Size.height,
                   /*Pageable=*/true};
    copyRows(Packed, From, Size, currentDevice());
    From = Packed;
  }
  Made.Given.type = cudaGraphNodeTypeMemcpy;
  Made.Given.memcpy = {0, {}, Given};
  Made.Run = [To, From, Size, Staged, Device = currentDevice()] {
    copyRows(To, From, Size, Device);
  };
  return cudaSuccess;
}

cudaError_t sim::makeFill(const cudaMemsetParamsV2 &Given, Operation &Made) {
  size_t Element = Given.elementSize;
  FERRY_SIM_TRY(require(Element == 1 || Element == 2 || Element == 4));
  Rows To = {static_cast<char *>(Given.dst),
             Given.height > 1 ? Given.pitch : 0};
  size_t Width = llvm::SaturatingMultiply(Given.width, Element);
  FERRY_SIM_TRY(require(
      To.areValid({Width, Given.height, 1}) &&
      (Given.height == 1 || Width <= To.Pitch) &&
      (reinterpret_cast<uintptr_t>(To.First) | To.Pitch) % Element == 0));
  Made.Given.type = cudaGraphNodeTypeMemset;
  Made.Given.memset = Given;
  Made.Run = [To, Width, Given, Device = currentDevice()] {
    char *Bytes = To.resolve(Device);
    for (size_t Row = 0; Bytes && Row < Given.height; ++Row) {
      char *At = Bytes + To.offset(Row, 0);
      if (Given.elementSize == 1)
        std::memset(At, static_cast<int>(Given.value), Width);
      else
        for (size_t I = 0; I < Width; I += Given.elementSize)
          std::memcpy(At + I, &Given.value, Given.elementSize);
    }
  };
  return cudaSuccess;
}
