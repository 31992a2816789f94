//===- HostCode.h - Host code that has a counterpart ------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_REGISTRY_HOSTCODE_H
#define FERRY_RUNTIME_REGISTRY_HOSTCODE_H

#include "runtime/format/Manifest.h"
#include "runtime/memory/AddressTable.h"

#include <atomic>

namespace ferry::rt {

/// The two addresses of each function and virtual table in Manifest::Code.
class HostCode {
public:
  HostCode(const format::Manifest &Manifest, const format::CodeRecord &Record);

  /// Null if the program does not have that code.
  const char *hostAddress(uint32_t Index) const { return ByIndex[Index]; }
  using Entry = std::pair<const char *, uint32_t>;
  /// The entries with the host address \p Pointer. A linker may give several
  /// functions the same.
  std::pair<const Entry *, const Entry *> find(const char *Pointer) const;
  /// The index for \p Table, which is another library's copy of a virtual table
  /// that is listed here, or None.
  uint32_t findCopy(const char *Table) const;

  /// A kernel may have left the address in device memory, for any other to
  /// call.
  void noteEscape(uint32_t Index) const { Escaped[Index] = true; }
  bool hasEscaped(uint32_t Index) const { return Escaped[Index]; }

  cudaError_t deviceAddresses(const Cuda &Api, DeviceContext &Context,
                              const std::vector<const char *> *&Found) const {
    return OnDevice.get(Api, Context, Found);
  }

private:
  const std::vector<format::CodeAddress> &Code;
  std::vector<const char *> ByIndex;
  std::vector<Entry> ByAddress;
  mutable std::vector<std::atomic<bool>> Escaped;
  AddressTable OnDevice;
};

/// The mangled name of the class whose virtual table has the address point \p
/// Table, or "" if there is no such table or no type information.
std::string classOfTable(const char *Table);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_REGISTRY_HOSTCODE_H
