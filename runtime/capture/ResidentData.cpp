//===- ResidentData.cpp - Host bytes that are on a device -----------------===//

#include "runtime/capture/ResidentData.h"

using namespace ferry::rt;

const Mapping *ResidentData::findMapping(HostRange Bytes) const {
  auto After = std::partition_point(
      Mappings.begin(), Mappings.end(),
      [&](const Mapping &M) { return M.Begin <= Bytes.Begin; });
  return After != Mappings.begin() && After[-1].contains(Bytes) ? &After[-1]
                                                                : nullptr;
}

const Relocation *ResidentData::findRelocation(const char *Field) const {
  auto At = std::partition_point(
      Relocations.begin(), Relocations.end(),
      [&](const Relocation &R) { return R.Field < Field; });
  return At != Relocations.end() && At->Field == Field ? &*At : nullptr;
}

/// The host may have freed what it has sent, and have put something else at the
/// same address. Then a pointer on the way from the variable has changed.
bool ResidentData::isStillOwned(const Mapping &Found) const {
  std::vector<const Relocation *> Way;
  for (const Mapping *At = &Found; At && At->Owner;
       At = findMapping({At->Owner, At->Owner + 1}))
    Way.push_back(findRelocation(At->Owner));
  // Each pointer is read only once its own memory is known to be there.
  return std::all_of(Way.rbegin(), Way.rend(), [](const Relocation *Step) {
    return !Step || readAs<const char *>(Step->Field) == Step->OnHost;
  });
}

char *ResidentData::findCopy(HostRange Bytes) const {
  const Mapping *Found = findMapping(Bytes);
  return Found && isStillOwned(*Found) ? Found->copyOf(Bytes.Begin) : nullptr;
}

bool ResidentData::overlaps(HostRange Bytes) const {
  bool Found = false;
  forEachOverlap(Mappings, Bytes, [&](const Mapping &M, HostRange) {
    Found = Found || isStillOwned(M);
  });
  return Found;
}
