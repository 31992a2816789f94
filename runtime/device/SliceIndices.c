//===- SliceIndices.c - The elements that a std::gslice selects -----------===//
//
// A part of Library.c. A gslice views a valarray as an array of several
// dimensions. Its constructor lists the index of each element that it selects,
// and is the only part of <valarray> whose code is not in a header.
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN

/// This has the layout of std::valarray<size_t>.
typedef struct {
  size_t Size;
  size_t *Data;
} SizeArray;

/// This has the layout of std::gslice::_Indexer.
typedef struct {
  size_t Owners, Start;
  SizeArray Lengths, Strides, Indices;
} Slice;

void *_Znwm(size_t);

/// Gives the largest size on overflow, for which the allocation fails.
static size_t saturatingProduct(size_t A, size_t B) {
  return B && A > (size_t)-1 / B ? (size_t)-1 : A * B;
}

/// The array's destructor frees it, so it must come from operator new.
static void allocateSizes(SizeArray *Array, size_t Size) {
  Array->Size = Size;
  Array->Data = _Znwm(saturatingProduct(Size, sizeof(size_t)));
}

static void copySizes(SizeArray *To, const SizeArray *From) {
  allocateSizes(To, From->Size);
  for (size_t I = 0; I < From->Size; ++I)
    To->Data[I] = From->Data[I];
}

void constructSlice(
    Slice *S, size_t Start, const SizeArray *Lengths,
    const SizeArray
        *Strides) __asm__("_ZNSt6gslice8_IndexerC1EmRKSt8valarrayImES4_");
void constructSlice(Slice *S, size_t Start, const SizeArray *Lengths,
                    const SizeArray *Strides) {
  S->Owners = 1;
  S->Start = Start;
  copySizes(&S->Lengths, Lengths);
  copySizes(&S->Strides, Strides);
  // A slice without dimensions selects nothing.
  size_t Count = Lengths->Size != 0;
  for (size_t Axis = 0; Axis < Lengths->Size; ++Axis)
    Count = saturatingProduct(Count, Lengths->Data[Axis]);
  allocateSizes(&S->Indices, Count);
  // The last dimension varies fastest.
  for (size_t I = 0; I < Count; ++I) {
    size_t Index = Start, Rest = I;
    for (size_t Axis = Lengths->Size; Axis--;) {
      Index += Rest % Lengths->Data[Axis] * Strides->Data[Axis];
      Rest /= Lengths->Data[Axis];
    }
    S->Indices.Data[I] = Index;
  }
}

// NOLINTEND
