//===- Fatbin.cpp - Device images, and what Ferry stores in them ----------===//

#include "runtime/format/Fatbin.h"

#include "runtime/format/FatbinLayout.h"

#include <algorithm>
#include <cstring>
#include <optional>

using namespace ferry::format;

namespace {

struct BlobHeader {
  char Magic[16];
  uint64_t Size;
  uint64_t Checksum;
};

constexpr uint64_t LargestImage = 1ULL << 31;

/// An LZ4 block alternates literal bytes with repeats of earlier output.
bool expandLZ4(std::string_view In, std::string &Out, size_t Size) {
  size_t At = 0;
  auto Next = [&] { return static_cast<uint8_t>(In[At++]); };
  auto Length = [&](size_t Nibble) {
    for (bool More = Nibble == 15; More && At < In.size();) {
      uint8_t Byte = Next();
      Nibble += Byte;
      More = Byte == 255;
    }
    return Nibble;
  };
  while (At < In.size()) {
    uint8_t Token = Next();
    size_t Literals = Length(Token >> 4);
    if (Literals > In.size() - At || Literals > Size - Out.size())
      return false;
    Out += In.substr(At, Literals);
    At += Literals;
    if (In.size() - At < 2)
      break;
    size_t Distance = Next();
    Distance |= static_cast<size_t>(Next()) << 8;
    size_t Repeats = Length(Token & 15) + 4;
    if (!Distance || Distance > Out.size() || Repeats > Size - Out.size())
      return false;
    while (Repeats--)
      Out += Out[Out.size() - Distance];
  }
  return Out.size() == Size;
}

bool expand(const EntryHeader &Entry, std::string_view Payload,
            ZstdExpander ExpandZstd, std::string &Out) {
  if (!(Entry.Flags & (PackedWithLZ4 | PackedWithZstd))) {
    Out = Payload;
    return true;
  }
  if (Entry.PackedSize > Payload.size() || Entry.ExpandedSize > LargestImage)
    return false;
  Payload = Payload.substr(0, Entry.PackedSize);
  if (Entry.Flags & PackedWithLZ4)
    return expandLZ4(Payload, Out, Entry.ExpandedSize);
  if (!ExpandZstd)
    return false;
  Out.resize(Entry.ExpandedSize);
  return ExpandZstd(Payload, Out.data(), Out.size());
}

/// The word "parcel" in it is part of the stored format.
std::string magicOf(BlobKind Kind) {
  return std::string("\x7f"
                     "ferry-parcel-1") +
         static_cast<char>(Kind);
}

/// FNV-1a.
uint64_t checksum(std::string_view Bytes) {
  uint64_t Hash = 0xcbf29ce484222325;
  for (char Byte : Bytes)
    Hash = (Hash ^ static_cast<uint8_t>(Byte)) * 0x100000001b3;
  return Hash;
}

/// The contents of the blob at the start of \p Bytes.
std::optional<std::string> unwrap(std::string_view Bytes) {
  BlobHeader Header;
  if (!peek(Bytes, Header) || Header.Size > Bytes.size() - sizeof Header)
    return std::nullopt;
  Bytes = Bytes.substr(sizeof Header, Header.Size);
  if (checksum(Bytes) != Header.Checksum)
    return std::nullopt;
  return std::string(Bytes);
}

/// Reads `1, 2, 3}`.
std::string parseByteList(std::string_view Text) {
  std::string Bytes;
  unsigned Value = 0;
  for (char Letter : Text) {
    if (Letter >= '0' && Letter <= '9') {
      Value = Value * 10 + (Letter - '0');
    } else if (Letter != ' ') {
      Bytes += static_cast<char>(Value);
      Value = 0;
      if (Letter != ',')
        break;
    }
  }
  return Bytes;
}

} // namespace

size_t ferry::format::fatbinSize(const void *Start) {
  FatbinHeader Header;
  std::memcpy(&Header, Start, sizeof Header);
  return Header.Magic == FatbinMagic ? Header.HeaderSize + Header.Size : 0;
}

/// Calls \p Visit with each entry of PTX or a cubin, and its payload. Visit
/// returns what is wrong with the entry, or null.
template <class Visitor>
static bool forEachEntry(std::string_view Bytes, std::string &Error,
                         Visitor Visit) {
  auto Fail = [&](const char *Reason) {
    Error = Reason;
    return false;
  };
  FatbinHeader Header;
  if (!peek(Bytes, Header) || Header.Magic != FatbinMagic)
    return Fail("the data is not a fatbin");
  if (Header.Version != 1)
    return Fail("the fatbin has an unknown format version");
  if (Header.HeaderSize < sizeof Header || Header.HeaderSize > Bytes.size() ||
      Header.Size > Bytes.size() - Header.HeaderSize)
    return Fail("the fatbin is truncated");

  Bytes = Bytes.substr(Header.HeaderSize, Header.Size);
  while (!Bytes.empty()) {
    EntryHeader Entry;
    if (!peek(Bytes, Entry) || Entry.HeaderSize < sizeof Entry ||
        Entry.HeaderSize > Bytes.size() ||
        Entry.PaddedSize > Bytes.size() - Entry.HeaderSize)
      return Fail("an entry of the fatbin is truncated");
    if (Entry.Kind == PTXEntry || Entry.Kind == CubinEntry)
      if (const char *Reason =
              Visit(Entry, Bytes.substr(Entry.HeaderSize, Entry.PaddedSize)))
        return Fail(Reason);
    Bytes.remove_prefix(Entry.HeaderSize + Entry.PaddedSize);
  }
  return true;
}

bool ferry::format::readFatbin(std::string_view Bytes, ZstdExpander ExpandZstd,
                               std::vector<Image> &Images, std::string &Error) {
  return forEachEntry(
      Bytes, Error, [&](const EntryHeader &Entry, std::string_view Payload) {
        Image &Found = Images.emplace_back();
        Found.Architecture = Entry.Architecture;
        Found.IsPTX = Entry.Kind == PTXEntry;
        return expand(Entry, Payload, ExpandZstd, Found.Bytes)
                   ? nullptr
                   : "an entry of the fatbin cannot be decompressed";
      });
}

bool ferry::format::checkFatbin(std::string_view Bytes, std::string &Error) {
  return forEachEntry(
      Bytes, Error, [](const EntryHeader &Entry, std::string_view Payload) {
        bool Whole = Entry.Flags & (PackedWithLZ4 | PackedWithZstd)
                         ? Entry.PackedSize <= Payload.size()
                         : isWholeImage(Payload, Entry.Kind == PTXEntry);
        return Whole && Entry.OptionsOffset <= Entry.HeaderSize - 8 &&
                       uint64_t(Entry.NameOffset) + Entry.NameSize <=
                           Entry.HeaderSize
                   ? nullptr
                   : "an image in the fatbin is damaged";
      });
}

std::string ferry::format::wrapBlob(BlobKind Kind, std::string_view Contents) {
  BlobHeader Header = {{}, Contents.size(), checksum(Contents)};
  std::memcpy(Header.Magic, magicOf(Kind).data(), sizeof Header.Magic);
  std::string Blob(reinterpret_cast<const char *>(&Header), sizeof Header);
  Blob += Contents;
  // PTX leaves out an array's trailing zeros, so end on something else.
  return Blob + '.';
}

std::vector<std::string> ferry::format::findBlobs(BlobKind Kind,
                                                  const Image &In) {
  std::string Needle = magicOf(Kind);
  if (In.IsPTX) {
    std::string Spelled;
    for (char Byte : Needle)
      Spelled += std::to_string(Byte) + ", ";
    Needle = Spelled;
  }
  std::vector<std::string> Found;
  std::string_view Bytes = In.Bytes;
  for (size_t At = Bytes.find(Needle); At != std::string_view::npos;
       At = Bytes.find(Needle, At + 1))
    if (auto Contents = In.IsPTX ? unwrap(parseByteList(Bytes.substr(At)))
                                 : unwrap(Bytes.substr(At));
        Contents &&
        std::find(Found.begin(), Found.end(), *Contents) == Found.end())
      Found.push_back(std::move(*Contents));
  return Found;
}
