//===- HostCode.cpp - Host code that has a counterpart --------------------===//

#include "runtime/registry/HostCode.h"

#include "runtime/memory/AddressKinds.h"

using namespace ferry;
using namespace ferry::rt;

HostCode::HostCode(const format::Manifest &Manifest,
                   const format::CodeRecord &Record)
    : Code(Manifest.Code), Escaped(Code.size()),
      OnDevice(Record.Kernel, Code.size()) {
  for (uint32_t Index = 0; Index < Code.size(); ++Index) {
    const auto *Start = static_cast<const char *>(Record.Addresses[Index]);
    ByIndex.push_back(Start ? Start + Code[Index].AddressPoint : nullptr);
    if (Start)
      ByAddress.emplace_back(ByIndex.back(), Index);
  }
  std::sort(ByAddress.begin(), ByAddress.end());
}

std::pair<const HostCode::Entry *, const HostCode::Entry *>
HostCode::find(const char *Pointer) const {
  return std::equal_range(
      ByAddress.data(), ByAddress.data() + ByAddress.size(), Entry{Pointer, 0},
      [](const Entry &A, const Entry &B) { return A.first < B.first; });
}

std::string rt::classOfTable(const char *Table) {
  constexpr size_t LongestName = 4096;
  auto PointerAt = [](const char *At) {
    return isReadable({At, At + sizeof At}) ? readAs<const char *>(At)
                                            : nullptr;
  };
  // The Itanium ABI puts the type_info before the address point, and its name
  // after its own virtual table pointer.
  const char *Info = PointerAt(Table - sizeof Table);
  const char *Name = Info ? PointerAt(Info + sizeof Info) : nullptr;
  if (!Name || !isReadable({Name, Name + 1}))
    return "";
  HostRange Text = readablePart({Name, Name + LongestName}, {Name, Name + 1});
  return {Name, std::find(Name, Text.End, 0)};
}

uint32_t HostCode::findCopy(const char *Table) const {
  const std::string Name = classOfTable(Table);
  // Another file may have its own class of such a name.
  if (Name.empty() || Name.find("_GLOBAL__N") != std::string::npos ||
      Name.find_first_of("$*") != std::string::npos || Name.front() == 'Z')
    return format::None;
  // With virtual bases, it may be the table of an object under construction.
  constexpr uint64_t FirstAddressPoint = 2 * sizeof Table;
  if (std::none_of(Code.begin(), Code.end(), [&](const format::CodeAddress &C) {
        return C.Key == "_ZTS" + Name && C.AddressPoint == FirstAddressPoint;
      }))
    return format::None;
  const auto ToTop = readAs<int64_t>(Table - 2 * sizeof Table);
  for (uint32_t Index = 0; Index < Code.size(); ++Index)
    if (Code[Index].Class != format::None && Code[Index].Key == "_ZTS" + Name &&
        int64_t(Code[Index].Offset) == -ToTop)
      return Index;
  return format::None;
}
