//===- Image.cpp - Pixels as a PNG file -----------------------------------===//

#include "tools/session/run/Image.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

static std::string bigEndian(uint32_t Number) {
  std::string Bytes(sizeof Number, '\0');
  support::endian::write32be(Bytes.data(), Number);
  return Bytes;
}

static std::string chunk(StringRef Kind, StringRef Data) {
  std::string Checked = (Kind + Data).str();
  return bigEndian(Data.size()) + Checked +
         bigEndian(crc32(arrayRefFromStringRef(Checked)));
}

std::string ferry::repl::encodePNG(const unsigned char *Pixels, unsigned Width,
                                   unsigned Height) {
  constexpr uint8_t Unfiltered = 0;
  const std::string EightBitColor("\x08\x02\0\0\0", 5);
  size_t Row = size_t(3) * Width;
  SmallVector<uint8_t, 0> Rows, Packed;
  for (size_t Y = 0; Y < Height; ++Y) {
    Rows.push_back(Unfiltered);
    Rows.append(Pixels + Y * Row, Pixels + (Y + 1) * Row);
  }
  compression::zlib::compress(Rows, Packed);
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR", bigEndian(Width) + bigEndian(Height) + EightBitColor) +
         chunk("IDAT", toStringRef(Packed)) + chunk("IEND", "");
}
