//===- RehashPolicy.c - When an unordered container grows -----------------===//
//
// A part of Library.c. A hash table asks its policy how many buckets to have.
// The host can go on with any number that keeps the load factor in bounds, so
// the device computes primes where the host takes them from a table. The two
// may pick different ones, and then iterate over the elements in other orders.
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN

/// This has the layout of std::__detail::_Prime_rehash_policy.
typedef struct {
  float MaxLoadFactor;
  /// The table can hold this many elements without growing. The table sets it
  /// to zero when it has to be computed again.
  size_t Capacity;
} RehashPolicy;

/// This has the layout of std::pair<bool, size_t>.
typedef struct {
  _Bool Needed;
  size_t Buckets;
} Rehash;

/// Rounds down, and gives the largest size for a number that is out of range.
static size_t toSize(double X) { return X < 0x1p64 ? (size_t)X : (size_t)-1; }

static size_t capacityOf(RehashPolicy *Policy, size_t Buckets) {
  return toSize(Buckets * (double)Policy->MaxLoadFactor);
}

static int isPrime(size_t N) {
  if (N % 2 == 0)
    return N == 2;
  for (size_t Divisor = 3; Divisor * Divisor <= N; Divisor += 2)
    if (N % Divisor == 0)
      return 0;
  return N != 1;
}

/// Returns a number of buckets that is at least \p Least, and records how many
/// elements they can hold.
size_t chooseBuckets(RehashPolicy *Policy, size_t Least) __asm__(
    "_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm");
size_t chooseBuckets(RehashPolicy *Policy, size_t Least) {
  // A table has room for one bucket in itself, and then allocates nothing.
  if (!Least) {
    Policy->Capacity = 0;
    return 1;
  }
  // No device has the memory for more, so a long search would be in vain.
  const size_t MostBuckets = (size_t)1 << 36;
  size_t Buckets = Least;
  while (Buckets < MostBuckets && !isPrime(Buckets))
    ++Buckets;
  Policy->Capacity = capacityOf(Policy, Buckets);
  return Buckets;
}

/// Says whether a table of \p Size elements must grow to take \p Added more.
Rehash needsRehash(RehashPolicy *Policy, size_t Buckets, size_t Size,
                   size_t Added) __asm__("_ZNKSt8__detail20_Prime_rehash_"
                                         "policy14_M_need_rehashEmmm");
Rehash needsRehash(RehashPolicy *Policy, size_t Buckets, size_t Size,
                   size_t Added) {
  size_t NewSize = Size + Added;
  if (NewSize > Policy->Capacity)
    Policy->Capacity = capacityOf(Policy, Buckets);
  if (NewSize <= Policy->Capacity)
    return (Rehash){0, 0};
  // Doubling keeps insertion at a constant cost on average, and a minimum saves
  // a small table its first few allocations.
  const size_t FewestBuckets = 13;
  size_t Least = 2 * Buckets < FewestBuckets ? FewestBuckets : 2 * Buckets;
  size_t ForLoad = toSize(NewSize / (double)Policy->MaxLoadFactor + 1);
  return (Rehash){1, chooseBuckets(Policy, ForLoad < Least ? Least : ForLoad)};
}

// NOLINTEND
