//===- Shadow.h - The last accesses of each byte ----------------*- C++ -*-===//

#ifndef FERRY_SIM_SHADOW_H
#define FERRY_SIM_SHADOW_H

#include "runtime/sim/Sites.h"
#include "llvm/ADT/DenseMap.h"

#include <vector>

namespace ferry::sim {

/// It advances whenever threads synchronize, and is never 0.
using Time = uint64_t;

struct PastAccess {
  Time At : 56;
  /// Its AccessFlags. A write that has changed nothing counts as a read.
  unsigned Flags : 8;
  SiteId Site;
  /// The block's number times MostThreadsPerBlock, plus the thread's index.
  uint32_t By;
};

struct ShadowCell {
  PastAccess PlainWrite;
  /// Reads and strong writes, the newer first.
  PastAccess Others[2];
};

/// A cell stands for four bytes, until its page sees a narrower access.
class Shadow {
public:
  /// Calls \p Visit with each cell of these bytes, the offset of its first
  /// byte from \p Pointer, and its width.
  template <class Visitor>
  void forEach(const char *Pointer, size_t Size, Visitor Visit) {
    auto Address = reinterpret_cast<uintptr_t>(Pointer);
    for (size_t Done = 0; Done < Size;) {
      size_t Offset = (Address + Done) % PageSize;
      size_t End = Done + std::min(Size - Done, PageSize - Offset);
      if (Page *P = find((Address + Done) / PageSize, Address | Size))
        for (ShadowCell *Cell = &P->Cells[Offset >> P->Shift]; Done < End;
             Done += size_t(1) << P->Shift)
          Visit(*Cell++, Done, size_t(1) << P->Shift);
      Done = End;
    }
  }

  void clear() {
    Pages.clear();
    CellCount = 0;
  }

private:
  static constexpr size_t PageSize = 1024;
  /// They take 192 MiB. Pages that come after them are not watched.
  static constexpr size_t MostCells = size_t(4) << 20;

  struct Page {
    unsigned Shift = 2; ///< The logarithm of a cell's width.
    std::vector<ShadowCell> Cells;
  };

  /// A page whose cells' width divides \p Bounds, or null.
  Page *find(uintptr_t Number, uintptr_t Bounds) {
    auto Known = Pages.find(Number);
    if (Known != Pages.end() && !(Bounds & ((1U << Known->second.Shift) - 1)))
      return &Known->second;
    if (CellCount >= MostCells)
      return nullptr;
    Page &P = Pages[Number];
    unsigned Shift = std::min<unsigned>(P.Shift, llvm::countr_zero(Bounds));
    std::vector<ShadowCell> Finer(PageSize >> Shift);
    for (size_t I = 0; !P.Cells.empty() && I < Finer.size(); ++I)
      Finer[I] = P.Cells[I >> (P.Shift - Shift)];
    CellCount += Finer.size() - P.Cells.size();
    return &(P = {Shift, std::move(Finer)});
  }

  llvm::DenseMap<uintptr_t, Page> Pages;
  size_t CellCount = 0;
};

} // namespace ferry::sim

#endif // FERRY_SIM_SHADOW_H
