//===- Transfers.h - Copies and fills in up to three dimensions -*- C++ -*-===//

#ifndef FERRY_SIM_TRANSFERS_H
#define FERRY_SIM_TRANSFERS_H

#include "runtime/sim/Streams.h"

namespace ferry::sim {

/// Whether CUDA does not know the memory.
bool isPageable(const void *Pointer);
/// Whether the memory is pageable or page-locked.
bool isOnHost(const void *Pointer);

inline bool isEmpty(cudaExtent Size) {
  return !Size.width || !Size.height || !Size.depth;
}

inline cudaMemcpy3DParms planarCopy(void *To, size_t ToPitch, const void *From,
                                    size_t FromPitch, size_t Width,
                                    size_t Height, cudaMemcpyKind Kind) {
  cudaMemcpy3DParms Copy = {};
  Copy.dstPtr = {To, ToPitch, Width, Height};
  Copy.srcPtr = {const_cast<void *>(From), FromPitch, Width, Height};
  Copy.extent = {Width, Height, 1};
  Copy.kind = Kind;
  return Copy;
}

inline cudaMemcpy3DParms linearCopy(void *To, const void *From, size_t Size,
                                    cudaMemcpyKind Kind) {
  return planarCopy(To, 0, From, 0, Size, 1, Kind);
}

/// A copy between a device variable and other memory.
struct SymbolCopy {
  const void *Symbol;
  size_t Offset;
  const void *Other;
  size_t Size;
  cudaMemcpyKind Kind;
  bool ToSymbol;

  cudaError_t resolve(cudaMemcpy3DParms &Copy) const;
};

/// Checks a copy that is not empty. With \p ReadNow it takes the source's bytes
/// at once, and not when it runs.
cudaError_t makeCopy(const cudaMemcpy3DParms &Given, Operation &Made,
                     bool ReadNow = false);
/// Checks a fill that is not empty.
cudaError_t makeFill(const cudaMemsetParamsV2 &Given, Operation &Made);

} // namespace ferry::sim

#endif // FERRY_SIM_TRANSFERS_H
