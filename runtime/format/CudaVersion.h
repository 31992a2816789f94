//===- CudaVersion.h - The version of a CUDA Toolkit ------------*- C++ -*-===//

#ifndef FERRY_FORMAT_CUDAVERSION_H
#define FERRY_FORMAT_CUDAVERSION_H

#include <cstdint>
#include <string>

namespace ferry::format {

struct CudaVersion {
  /// As in CUDART_VERSION, so 12090 is 12.9. It is 0 if it is not known.
  uint64_t Number = 0;

  /// Between major versions, functions keep their names but change their
  /// parameters, so a mixed program links and then goes wrong.
  bool mixesWith(CudaVersion Other) const {
    return !Number || !Other.Number || Number / 1000 == Other.Number / 1000;
  }
  std::string str() const {
    return std::to_string(Number / 1000) + "." +
           std::to_string(Number % 1000 / 10);
  }
};

} // namespace ferry::format

#endif // FERRY_FORMAT_CUDAVERSION_H
