//===- Accesses.cpp - Check each load and store of a kernel ---------------===//

#include "runtime/sim/Faults.h"
#include "runtime/sim/Threads.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/NVPTXAddrSpace.h"

#include <cstring>

using namespace ferry;
using namespace ferry::sim;

/// The regions outside shared memory that the launch has used last.
static std::array<const Region *, 8> Recent;
static unsigned NextRecent = 0;

void sim::forgetRecentRegions() { Recent = {}; }

const Region *sim::findRegion(const void *Pointer) {
  if (isSharedAddress(Pointer)) {
    const std::vector<Region> &Shared = Now.Launch->Shared;
    auto Found = llvm::partition_point(
        Shared, [&](const Region &R) { return R.Address + R.Size <= Pointer; });
    return Found != Shared.end() && Found->holds(Pointer, 1) ? &*Found
                                                             : nullptr;
  }
  for (const Region &Own : Now.Launch->Private)
    if (Own.holds(Pointer, 1))
      return &Own;
  return memory().find(Pointer);
}

static const Region &requireRegion(const KernelAccess &A) {
  const Region *Found = findRegion(A.Pointer);
  if (!Found || !Found->holds(A.Pointer, A.Checked))
    refuseOutside(A);
  return *Found;
}

static const Region &sharedRegion(const KernelAccess &A) {
  std::vector<SharedCopy> &Own = Now.Current->In->Shared;
  for (const SharedCopy &Known : Own)
    if (Known.Variable.holds(A.Pointer, A.Checked))
      return Known.Variable;

  // The host's instructions may need the alignment that the IR claims.
  constexpr size_t Alignment = 256;
  Region Made = requireRegion(A);
  Made.Bytes = static_cast<char *>(
      std::aligned_alloc(Alignment, llvm::alignTo(Made.Size, Alignment)));
  std::memset(Made.Bytes, Rubbish, Made.Size);
  return Own.emplace_back(SharedCopy{Made, {Made.Bytes, std::free}}).Variable;
}

static const Region &otherRegion(const KernelAccess &A) {
  for (const Region *Known : Recent)
    if (Known && Known->holds(A.Pointer, A.Checked))
      return *Known;
  const Region &Found = requireRegion(A);
  const int Device = Now.Launch->Device;
  if (!Found.Live)
    refuse(A, Found,
           Found.Freed ? "freed memory"
                       : "memory that its stream has not allocated yet");
  if (Found.Type == cudaMemoryTypeDevice && Found.Device != Device &&
      !canAccessPeer(Device, Found.Device))
    refuse(A, Found, "another device's memory");
  return *(Recent[NextRecent++ % Recent.size()] = &Found);
}

char *sim::access(const void *Pointer, size_t Size, unsigned Alignment,
                  unsigned Flags, const void *Base, SiteId Site) {
  auto *Address = static_cast<char *>(const_cast<void *>(Pointer));
  KernelAccess A = {Address, Size, Flags, static_cast<const char *>(Base)};
  Thread &T = *Now.Current;
  T.Site = Site;
  if (!Size)
    return Address;
  if (reinterpret_cast<uintptr_t>(Pointer) & (Alignment - 1))
    refuseMisaligned(A, Alignment);
  if (__builtin_frame_address(0) < Address && Address < T.StackTop &&
      Size <= static_cast<size_t>(T.StackTop - Address))
    return Address;

  const bool IsShared = isSharedAddress(Pointer);
  if (Flags & AccessMaySpin)
    maySpin();
  else
    countAccess();
  // Whether an atomic has changed memory is known only afterwards.
  if (Flags & AccessWrite && !(Flags & AccessAtomic))
    T.Spins = 0;

  // libcu++ widens a narrow atomic to the word around it.
  if (Flags & AccessAtomic && Size == sizeof(uint32_t))
    A.Checked = 1;
  const Region &Found = IsShared ? sharedRegion(A) : otherRegion(A);
  if (Flags & AccessWrite && Found.ReadOnly)
    refuse(A, Found, "a read-only copy, or a constant");
  if (Flags & AccessGlobal && Found.Type == cudaMemoryTypeUnregistered)
    refuse(A, Found, "not in global memory");
  if (Flags & AccessShared && !IsShared)
    refuse(A, Found, "not in shared memory");
  auto Watched = IsShared ? races::Watch::Shared : races::Watch::Nothing;
  if (Found.Carried) {
    auto Rights = Found.Carried->rightsTo(Address - Found.Address, A.Checked);
    if (Rights == CarriedMap::None)
      refuseOutside(A);
    if (Rights == CarriedMap::Write)
      Watched = races::Watch::WrittenBack;
    else if (Flags & AccessWrite)
      refuse(A, Found, "a copy of host data that does not come back");
  }
  if (Flags & AccessSpeculated)
    Watched = races::Watch::Nothing;
  if (Watched != races::Watch::Nothing || Flags & AccessStrong)
    races::access(Found, Address, Size, Flags, Watched);
  return Found.bytesOf(Pointer);
}

const char *sim::readable(const void *Pointer, size_t Size) {
  // No other thread may print in the middle of this one's printf.
  Now.Current->Accesses = 0;
  return access(Pointer, Size, 1, AccessPlain, Pointer, NoSite);
}

void sim::accessLocal(const char *Pointer, size_t Size, unsigned Flags,
                      const char *Base, size_t Extent, SiteId Site) {
  auto Offset = static_cast<size_t>(Pointer - Base);
  if (!Size || (Offset < Extent && Size <= Extent - Offset))
    return;
  Now.Current->Site = Site;
  refuseOutsideLocal({Pointer, Size, Flags, Base}, Extent);
}

uint32_t sim::isInSpace(const void *Pointer, unsigned Space) {
  using namespace llvm::NVPTXAS;
  if (isSharedAddress(Pointer))
    return Space == ADDRESS_SPACE_SHARED;
  if (Now.Current->hasOnStack(Pointer))
    return Space == ADDRESS_SPACE_LOCAL;
  const Region *Found = findRegion(Pointer);
  return Space == (Found && Found->InConstantMemory ? ADDRESS_SPACE_CONST
                                                    : ADDRESS_SPACE_GLOBAL);
}
