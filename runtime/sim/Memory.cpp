//===- Memory.cpp - What a simulated device can address -------------------===//

#include "runtime/sim/Memory.h"

#include "runtime/sim/Faults.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/MathExtras.h"

#include <cstdlib>
#include <cstring>
#include <sys/mman.h>

using namespace ferry::sim;

static constexpr size_t AllocationAlignment = 256;
static constexpr size_t PageSize = 4096;
/// So that running over an allocation does not reach the next, it has its own
/// size unused on both sides, from a page up to this.
static constexpr size_t LargestGap = size_t(16) << 20;
static constexpr size_t ReservationSize = size_t(1) << 30;
/// New memory is filled with rubbish up to this size.
static constexpr size_t Scrambled = size_t(1) << 20;
/// A message can say where one of this many regions was freed.
static constexpr size_t RememberedFrees = 4096;

static char *map(size_t Size, int Protection, int Flags = 0) {
  void *Mapped =
      mmap(nullptr, Size, Protection,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | Flags, -1, 0);
  return Mapped == MAP_FAILED ? nullptr : static_cast<char *>(Mapped);
}

char *const ferry::sim::SharedWindow =
    map(SharedWindowSize, PROT_NONE, MAP_32BIT);

Memory &ferry::sim::memory() {
  static Memory &Only = *new Memory;
  return Only;
}

char *Memory::Addresses::take(size_t Size, size_t Alignment, int Protection) {
  const size_t Gap = std::clamp(Size, PageSize, LargestGap);
  const size_t Needed = Gap + Alignment + Size + Gap;
  if (!Mappings || Needed > size_t(Mappings.load()->End - Unused)) {
    const size_t Whole = std::max(Needed, ReservationSize);
    char *Mapped = map(Whole, Protection);
    if (!Mapped)
      return nullptr;
    explainHostAccesses();
    Mappings = new Mapping{Mapped, Mapped + Whole, Mappings};
    Unused = Mapped;
  }
  char *Address = std::exchange(Unused, Unused + Needed) + Gap;
  return Address + llvm::offsetToAlignedAddr(Address, llvm::Align(Alignment));
}

bool Memory::Addresses::has(const void *Pointer) const {
  for (const Mapping *Each = Mappings; Each; Each = Each->Next)
    if (Each->Begin <= Pointer && Pointer < Each->End)
      return true;
  return false;
}

char *Memory::placeVariable(size_t Size, size_t Alignment) {
  return OfVariables.take(Size, Alignment, PROT_NONE);
}

static size_t &counterFor(cudaMemoryType Type) {
  FerrySimCounters &Counters = machine().Counters;
  return Type == cudaMemoryTypeHost ? Counters.PinnedBytes
                                    : Counters.DeviceBytes;
}

Region *Memory::allocate(size_t Size, cudaMemoryType Type) {
  if (Size > DeviceMemorySize - counterFor(Type) || injectFailure())
    return nullptr;
  size_t Rounded = llvm::alignTo(Size, AllocationAlignment);
  Region Made;
  Made.Size = Size;
  Made.Type = Type;
  Made.Device = currentDevice();
  Made.Owned = true;
  if (Type != cudaMemoryTypeDevice)
    Made.Address = Made.Bytes =
        OnHost.take(Size, PageSize, PROT_READ | PROT_WRITE);
  else if (Made.Address = OnDevice.take(Size, AllocationAlignment, PROT_NONE);
           Made.Address)
    Made.Bytes =
        static_cast<char *>(std::aligned_alloc(AllocationAlignment, Rounded));
  if (!Made.Bytes)
    return nullptr;
  std::memset(Made.Bytes, Rubbish, std::min(Size, Scrambled));
  Made.Allocated = Origin::here();
  counterFor(Type) += Size;
  return &(Regions[Made.Address] = Made);
}

void Memory::remove(const void *Address) {
  auto Found = Regions.find(static_cast<const char *>(Address));
  if (Found == Regions.end())
    return;
  if (Region &Old = Found->second; Old.Owned) {
    counterFor(Old.Type) -= Old.Size;
    if (Old.Type == cudaMemoryTypeDevice)
      std::free(Old.Bytes);
    else
      madvise(Old.Bytes, Old.Size, MADV_DONTNEED);
    Old.Carried = nullptr;
    if (!Old.Freed)
      Old.Freed = Origin::here();
    if (LastFreed.size() == RememberedFrees)
      LastFreed.pop_back();
    LastFreed.push_front(std::move(Old));
  }
  Regions.erase(Found);
}

void Memory::removeAllOf(int Device) {
  for (auto &[Address, Each] : llvm::make_early_inc_range(Regions))
    if (Each.Device == Device)
      remove(Address);
}

Region *Memory::find(const void *Pointer) {
  auto After = Regions.upper_bound(static_cast<const char *>(Pointer));
  if (After == Regions.begin())
    return nullptr;
  Region &Before = std::prev(After)->second;
  return Before.holds(Pointer, 1) ? &Before : nullptr;
}

const Region *Memory::nearest(const char *Pointer) {
  const Region *Best = find(Pointer);
  auto Consider = [&](const Region &R) {
    if (!Best || R.distanceTo(Pointer) < Best->distanceTo(Pointer))
      Best = &R;
  };
  llvm::for_each(llvm::make_second_range(Regions), Consider);
  llvm::for_each(LastFreed, Consider);
  return Best;
}
