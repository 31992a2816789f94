//===- ErrorLog.c - fprintf to stderr, on the device ----------------------===//
//
// A part of Library.c. runtime/format/ErrorLog.h describes what it writes.
//
//===----------------------------------------------------------------------===//

#include "../format/ErrorLog.h"

// NOLINTBEGIN

typedef unsigned long long Word;

int vprintf(const char *Format, const char *Arguments);

/// It only counts if it has no log.
struct Writer {
  struct ErrorLog *Log;
  Word At;
};

static void putByte(struct Writer *To, char Byte) {
  if (To->Log)
    To->Log->Bytes[To->At % ErrorLogCapacity] = Byte;
  ++To->At;
}

static void putWord(struct Writer *To, Word Value) {
  for (int Shift = 0; Shift < 64; Shift += 8)
    putByte(To, Value >> Shift);
}

static void putText(struct Writer *To, const char *Text, Word Most) {
  for (; Most && *Text; --Most)
    putByte(To, *Text++);
  putByte(To, 0);
}

/// The next of the arguments that have been packed as for vprintf.
static long long take(const char **Arguments, int Wide) {
  Word Size = Wide ? 8 : 4;
  const char *At = *Arguments + (-(Word)*Arguments & (Size - 1));
  *Arguments = At + Size;
  return Wide ? *(const long long *)At : *(const int *)At;
}

static int isOneOf(char Letter, const char *Set) {
  return Letter && strchr(Set, Letter);
}

/// Writes the conversion at \p Format. \returns its end, or 0 if it is not one
/// that the host may be given.
static const char *putConversion(struct Writer *To, const char *Format,
                                 const char **Arguments) {
  const char *Size = Format + 1 + strspn(Format + 1, "-+ #'.*0123456789");
  const char *Last = Size + strspn(Size, "hlLjzt");
  int Wide = isOneOf(*Size, "ljzt") || *Last == 'p';
  enum PieceKind Kind = isOneOf(*Last, "aAeEfFgG")     ? DoublePiece
                        : *Last == 's' && Last == Size ? StringPiece
                        : !isOneOf(*Last, "cdiopuxX") || *Size == 'L'
                            ? TextPiece
                        : Wide && *Last != 'c' ? LongPiece
                                               : IntPiece;
  if (Kind == TextPiece)
    return 0;
  putByte(To, Kind);
  // A long double is a double here.
  for (const char *At = Format; At <= Last; ++At)
    if (*At != 'L')
      putByte(To, *At);
  putByte(To, 0);

  long long Precision = -1;
  for (const char *At = Format, *Dot = 0; At < Size; ++At) {
    if (*At == '.') {
      Dot = At;
      Precision = 0;
    } else if (*At == '*') {
      long long Given = take(Arguments, 0);
      putWord(To, Given);
      Precision = Dot ? Given : Precision;
    } else if (Dot) {
      Precision = 10 * Precision + (*At - '0');
    }
  }
  Word Value = take(Arguments, Kind != IntPiece);
  if (Kind == StringPiece)
    putText(To, Value ? (const char *)Value : "(null)", Precision);
  else
    putWord(To, Value);
  return Last + 1;
}

static __attribute__((noinline)) void
putMessage(struct Writer *To, const char *Format, const char *Arguments) {
  while (*Format) {
    int Doubled = Format[0] == '%' && Format[1] == '%';
    const char *End =
        *Format == '%' && !Doubled ? putConversion(To, Format, &Arguments) : 0;
    if (!End) {
      // After a conversion that is not understood, no argument can be found.
      Word Length = Doubled          ? 1
                    : *Format == '%' ? strlen(Format)
                                     : strcspn(Format, "%");
      putByte(To, TextPiece);
      putText(To, Format, Length);
      End = Format + Length + Doubled;
    }
    Format = End;
  }
  putByte(To, 0);
}

__attribute__((noinline)) int ferry_write_log(struct ErrorLog *Log,
                                              const char *Format,
                                              const char *Arguments) {
  if (!Log)
    return vprintf(Format, Arguments);
  struct Writer To = {0, sizeof(Word)};
  putMessage(&To, Format, Arguments);
  Word Size = (To.At + 7) & ~7ULL;
  Word End = __atomic_add_fetch(&Log->Claimed, Size, __ATOMIC_RELAXED);
  if (End > __atomic_load_n(&Log->Tail, __ATOMIC_ACQUIRE) + ErrorLogCapacity) {
    __atomic_fetch_add(&Log->Claimed, -Size, __ATOMIC_RELAXED);
    __atomic_fetch_add(&Log->Dropped, 1, __ATOMIC_RELAXED);
    return -1;
  }
  Word Start = __atomic_fetch_add(&Log->Head, Size, __ATOMIC_RELAXED);
  To = (struct Writer){Log, Start + sizeof(Word)};
  putMessage(&To, Format, Arguments);
  Word *Header = (Word *)&Log->Bytes[Start % ErrorLogCapacity];
  __atomic_store_n(Header, Size, __ATOMIC_RELEASE);
  // A trap may follow.
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  return 0;
}

// NOLINTEND
