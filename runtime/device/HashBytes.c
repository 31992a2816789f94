//===- HashBytes.c - The hash of strings and floating-point numbers -------===//
//
// A part of Library.c. A kernel may look up a key in a table that the host has
// built, so std::hash must give exactly the host's value. On x86-64, libstdc++
// uses the algorithm MurmurHash64A.
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN

/// Reads up to eight bytes as a little-endian number. It takes them one by one,
/// because a device faults on a load that is not aligned.
static size_t readWord(const unsigned char *Bytes, size_t Count) {
  size_t Word = 0;
  for (size_t I = 0; I < Count; ++I)
    Word |= (size_t)Bytes[I] << 8 * I;
  return Word;
}

static size_t foldHighBits(size_t Word) { return Word ^ Word >> 47; }

size_t hashBytes(const unsigned char *Bytes, size_t Size,
                 size_t Seed) __asm__("_ZSt11_Hash_bytesPKvmm");
size_t hashBytes(const unsigned char *Bytes, size_t Size, size_t Seed) {
  const size_t Factor = 0xc6a4a7935bd1e995;
  size_t Hash = Seed ^ Size * Factor, Done = 0;
  for (; Size - Done >= 8; Done += 8) {
    Hash ^= foldHighBits(readWord(Bytes + Done, 8) * Factor) * Factor;
    Hash *= Factor;
  }
  if (Done < Size) {
    Hash ^= readWord(Bytes + Done, Size - Done);
    Hash *= Factor;
  }
  return foldHighBits(foldHighBits(Hash) * Factor);
}

// NOLINTEND
