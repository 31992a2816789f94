//===- Support.c - What compiled C++ calls without saying so --------------===//
//
// A part of Library.c: the allocation functions, which need no header, and the
// conversions for which NVPTX has no instruction.
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN

void *malloc(size_t);
void free(void *);
_Noreturn void _ZSt17__throw_bad_allocv(void);

static void *allocate(size_t Size) {
  void *Memory = malloc(Size ? Size : 1);
  if (!Memory)
    _ZSt17__throw_bad_allocv();
  return Memory;
}

/// The word before the object says where its block starts.
static void *allocateAligned(size_t Size, size_t Alignment) {
  Alignment = Alignment < sizeof(void *) ? sizeof(void *) : Alignment;
  char *Block = allocate(Size + Alignment < Size ? -1 : Size + Alignment);
  void **Object = (void **)(Block + (Alignment - (size_t)Block % Alignment));
  Object[-1] = Block;
  return Object;
}

static void freeAligned(void **Object) { free(Object ? Object[-1] : 0); }

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunused-parameter"
#define OPERATORS(New, Delete)                                                 \
  void *New##m(size_t Size) { return allocate(Size); }                         \
  void *New##mSt11align_val_t(size_t Size, size_t Alignment) {                 \
    return allocateAligned(Size, Alignment);                                   \
  }                                                                            \
  void Delete##Pv(void *P) { free(P); }                                        \
  void Delete##Pvm(void *P, size_t Size) { free(P); }                          \
  void Delete##PvSt11align_val_t(void *P, size_t Alignment) {                  \
    freeAligned(P);                                                            \
  }                                                                            \
  void Delete##PvmSt11align_val_t(void *P, size_t Size, size_t Alignment) {    \
    freeAligned(P);                                                            \
  }
OPERATORS(_Znw, _Zdl)
OPERATORS(_Zna, _Zda)
#pragma clang diagnostic pop

typedef unsigned __int128 Unsigned128;

// To a Real: the top 64 bits, with the lowest set if any below them is, round
// as all the bits would. From one: both halves are exact.
#define CONVERSIONS(Real, Suffix)                                              \
  Real __floatunti##Suffix(Unsigned128 X) {                                    \
    unsigned long High = X >> 64;                                              \
    if (!High)                                                                 \
      return (unsigned long)X;                                                 \
    int Shift = 64 - __builtin_clzl(High);                                     \
    unsigned long Top = X >> Shift | (X << (128 - Shift) != 0);                \
    return (Real)Top * (Real)(1UL << (Shift - 1)) * 2;                         \
  }                                                                            \
  Real __floatti##Suffix(__int128 X) {                                         \
    Real Size = __floatunti##Suffix(X < 0 ? -(Unsigned128)X : (Unsigned128)X); \
    return X < 0 ? -Size : Size;                                               \
  }                                                                            \
  Unsigned128 __fixuns##Suffix##ti(Real X) {                                   \
    unsigned long High = X * (Real)0x1p-64;                                    \
    unsigned long Low = X - (Real)High * (Real)0x1p64;                         \
    return (Unsigned128)High << 64 | Low;                                      \
  }                                                                            \
  __int128 __fix##Suffix##ti(Real X) {                                         \
    Unsigned128 Size = __fixuns##Suffix##ti(X < 0 ? -X : X);                   \
    return X < 0 ? -Size : Size;                                               \
  }
CONVERSIONS(double, df)
CONVERSIONS(float, sf)

// NOLINTEND
