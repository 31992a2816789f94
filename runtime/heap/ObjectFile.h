//===- ObjectFile.h - The variables of a program or library -----*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_OBJECTFILE_H
#define FERRY_RUNTIME_HEAP_OBJECTFILE_H

#include "runtime/heap/System.h"

#include <link.h>
#include <vector>

namespace ferry::heap {

/// A variable, or the space between two, where literals and variables without a
/// symbol are.
struct DataPiece : Range {
  bool Writable;
  /// The piece is a whole section of shadows of device variables.
  bool IsShadow = false;
  /// A symbol names it. Otherwise it holds literals, or is a gap.
  bool IsNamed = false;
};

/// Divides the data of a loaded object into disjoint pieces, in the order of
/// their addresses. Without the object's file, each piece is a segment.
std::vector<DataPiece> readDataPieces(const dl_phdr_info &Object);

inline Range segmentRange(const dl_phdr_info &Object,
                          const Elf64_Phdr &Segment) {
  Address Begin = Object.dlpi_addr + Segment.p_vaddr;
  return {Begin, Begin + Segment.p_memsz};
}

template <typename T> struct ArrayView {
  const T *Data = nullptr;
  size_t Size = 0;

  const T *begin() const { return Data; }
  const T *end() const { return Data + Size; }
};

inline ArrayView<Elf64_Phdr> segmentsOf(const dl_phdr_info &Object) {
  return {Object.dlpi_phdr, Object.dlpi_phnum};
}

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_OBJECTFILE_H
