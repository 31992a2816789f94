//===- CarriedBytes.cpp - Which bytes a launch has brought along ----------===//

#include "runtime/sim/CarriedBytes.h"

#include "runtime/sim/Memory.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

#include <map>

using namespace ferry;
using namespace ferry::sim;

CarriedMap::CarriedMap(const void *Start, const format::CarriedBytes *Sorted,
                       size_t Count) {
  const auto *Origin = static_cast<const char *>(Start);
  for (const format::CarriedBytes &Each : llvm::ArrayRef(Sorted, Count))
    Runs.push_back({{size_t(Each.Begin - Origin), size_t(Each.End - Origin),
                     Each.Name ? Each.Name : ""},
                    Each.Writable});
}

CarriedMap::Rights CarriedMap::rightsTo(size_t Offset, size_t Size) const {
  auto Next = llvm::partition_point(
      Runs, [&](const Run &R) { return R.End <= Offset; });
  Rights Least = Write;
  for (size_t End = Offset + Size; Offset < End; Offset = Next++->End) {
    if (Next == Runs.end() || Next->Begin > Offset)
      return None;
    if (!Next->Writable)
      Least = Read;
  }
  return Least;
}

std::optional<CarriedMap::Copy> CarriedMap::nearest(ptrdiff_t Offset) const {
  if (Runs.empty())
    return std::nullopt;
  auto Distance = [&](const Run &R) {
    return std::max(ptrdiff_t(R.Begin) - Offset, Offset - ptrdiff_t(R.End - 1));
  };
  auto First = llvm::min_element(Runs, [&](const Run &A, const Run &B) {
    return Distance(A) < Distance(B);
  });
  // A copy of which only a part comes back has several runs.
  auto Continues = [](auto Next) {
    return Next[-1].End == Next->Begin && Next[-1].Name == Next->Name;
  };
  auto End = First + 1;
  while (First != Runs.begin() && Continues(First))
    --First;
  while (End != Runs.end() && Continues(End))
    ++End;
  return Copy{First->Begin, End[-1].End, First->Name};
}

/// The machine's lock guards it.
static auto &parameterMaps() {
  static auto &Only =
      *new std::map<const void *, std::shared_ptr<const CarriedMap>>;
  return Only;
}

std::shared_ptr<const CarriedMap> sim::takeParameterMap(const void *Argument) {
  auto Entry = parameterMaps().extract(Argument);
  return Entry ? Entry.mapped() : nullptr;
}

FERRY_SIM_API void ferry_sim_describe_buffer(const void *Buffer,
                                             const format::CarriedBytes *Sorted,
                                             size_t Count) {
  std::lock_guard Guard(machine().Lock);
  if (Region *Found = memory().find(Buffer))
    Found->Carried =
        std::make_shared<CarriedMap>(Found->Address, Sorted, Count);
}

/// Without \p Sorted, it withdraws the map of a launch that was not made.
FERRY_SIM_API void
ferry_sim_describe_parameter(const void *Argument,
                             const format::CarriedBytes *Sorted, size_t Count) {
  std::lock_guard Guard(machine().Lock);
  parameterMaps().erase(Argument);
  if (Sorted)
    parameterMaps()[Argument] =
        std::make_shared<CarriedMap>(Argument, Sorted, Count);
}
