//===- LayoutCheck.cpp - Host and device must agree on a type -------------===//
//
// The runtime copies bytes that the host laid out to a kernel that was compiled
// separately. `long double`, or a field under `#ifdef __CUDA_ARCH__`, gives one
// type two layouts, and nothing else would notice.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/host/LayoutCheck.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ferry;
using namespace ferry::format;
using llvm::formatv;

std::optional<std::string> LayoutCheck::compareFields(const Type &OnDevice,
                                                      const Type &OnHost,
                                                      const std::string &Name) {
  auto FindUnmatched = [&](const Type &Here, const Type &There,
                           const char *Where) -> std::optional<std::string> {
    llvm::StringSet<> Names;
    for (const Field &F : There.Fields)
      Names.insert(F.Name);
    for (const Field &F : Here.Fields)
      if (!Names.contains(F.Name))
        return formatv(Here.Closure
                           ? "'{0}' captures '{1}' only on the {2}"
                           : "'{0}' has the field '{1}' only on the {2}",
                       Name, F.Name, Where);
    return std::nullopt;
  };
  if (auto Difference = FindUnmatched(OnDevice, OnHost, "device"))
    return Difference;
  if (auto Difference = FindUnmatched(OnHost, OnDevice, "host"))
    return Difference;
  if (OnDevice.Fields.size() != OnHost.Fields.size())
    return formatv(
        "'{0}' has other base classes on the device than on the host", Name);

  for (auto [D, H] : llvm::zip(OnDevice.Fields, OnHost.Fields)) {
    std::string Inner = D.Name.empty() ? Name : Name + "." + D.Name;
    if (D.Name == H.Name)
      if (auto Difference = compare(D.Type, H.Type, Inner))
        return Difference;
    if (D.Name != H.Name || D.BitOffset != H.BitOffset ||
        D.BitWidth != H.BitWidth)
      return formatv("'{0}' lies elsewhere on the device than on the host",
                     Inner);
  }
  return std::nullopt;
}

std::optional<std::string> LayoutCheck::compare(uint32_t DeviceType,
                                                uint32_t HostType,
                                                const std::string &Name) {
  if (DeviceType == None || HostType == None ||
      Equal.contains({DeviceType, HostType}))
    return std::nullopt;
  assert(DeviceType < Device.size() && "decode() checks each index");
  const Type &D = Device[DeviceType], &H = Host[HostType];
  if (D.Kind != H.Kind || (D.Kind == TypeKind::Scalar && D.Name != H.Name))
    return formatv("'{0}' is a '{1}' on the device and a '{2}' on the host",
                   Name, D.Name, H.Name);
  if (auto Difference = compareFields(D, H, Name))
    return Difference;
  if (D.Kind == TypeKind::Array)
    if (auto Difference = compare(D.Element, H.Element, Name + "[]"))
      return Difference;
  if (D.Size != H.Size)
    return formatv("'{0}', a '{1}', takes {2} bytes on the device and {3} on "
                   "the host",
                   Name, H.Name, D.Size, H.Size);
  Equal.insert({DeviceType, HostType});
  Counterparts[DeviceType] = HostType;
  return std::nullopt;
}

uint32_t LayoutCheck::findMember(uint32_t DeviceType, uint32_t HostType,
                                 uint64_t Offset, uint32_t Wanted) const {
  if (DeviceType == None || HostType == None ||
      Offset >= Device[DeviceType].Size)
    return None;
  if (DeviceType == Wanted && !Offset)
    return HostType;
  const Type &D = Device[DeviceType], &H = Host[HostType];
  if (D.Kind == TypeKind::Array && D.Element != None && Device[D.Element].Size)
    return findMember(D.Element, H.Element, Offset % Device[D.Element].Size,
                      Wanted);
  for (size_t I = 0; I < D.Fields.size(); ++I) {
    const Field &F = D.Fields[I];
    uint64_t Start = F.BitOffset / 8;
    if (Offset < Start || Offset - Start >= Device[F.Type].Size)
      continue;
    // Bases have no name, so a field in the same position is preferred.
    auto Other = I < H.Fields.size() && H.Fields[I].Name == F.Name
                     ? H.Fields.begin() + I
                     : llvm::find_if(
                           H.Fields, [&](auto &G) { return G.Name == F.Name; });
    if (Other == H.Fields.end())
      continue;
    if (uint32_t Found =
            findMember(F.Type, Other->Type, Offset - Start, Wanted);
        Found != None)
      return Found;
  }
  return None;
}
