// The analysis is conservative, but must not refuse these, or copy too much.
// RUN: %{build} %s -o %t 2>&1 | count 0
// RUN: %{run} FERRY_TRACE=1 %t 2>&1 | %{check} %s
#include "expect.h"
#include <array>
#include <memory>
#include <variant>

// CHECK-NOT: gets 'Big': {{[0-9][0-9][0-9]+}} bytes
struct {
  int Id = 1;
  int Shape[4] = {2, 3, 4, 5};
  char Rest[1 << 20];
} Big;
int volume() {
  int Product = 1;
  for (int Extent : Big.Shape)
    Product *= Extent;
  return Product;
}

struct Filter {
  float Taps[3] = {1, 2, 4};
};
std::unique_ptr<Filter> Owned = std::make_unique<Filter>();
float gain() {
  float Sum = 0;
  for (float Tap : Owned->Taps)
    Sum += Tap;
  return Sum;
}

// Following Label would fail the launch, as its size is not known.
struct {
  const float *Planes[3];
  const char *Label = "image";
} Image;
float firstPixels() {
  float Sum = 1;
  for (const float *Plane : Image.Planes)
    Sum += *Plane;
  return Sum;
}

double lastBut(const std::array<short, 5> &Values, int Skipped) {
  return evaluate([&Values, Skipped] { return Values.rbegin()[Skipped]; });
}

int Target;
union {
  unsigned long Bits;
  int *Pointer;
} Word;
std::variant<const char *, long> Setting = 12L;

int Calls;
int lookUp(int Key, bool Counts) {
  if (Counts)
    ++Calls;
  return Key + Calls;
}

struct Solver {
  double Step = 0.25;
  double twice() {
    return evaluate([this] { return 2 * Step; });
  }
};
__global__ void readStep(const Solver &S, double *Out) { *Out = S.Step; }

struct {
  float Value = 2;
  char Name[8] = "abc";
  char *Unread = new char;
} Record;

void lengthsOfLibraryCalls() {
  SAME([] {
    int Bits;
    memcpy(&Bits, &Record.Value, sizeof Bits);
    return Bits;
  }());
  SAME(memcmp(Record.Name, "abd", 3) < 0);
}

int main(int One, char **) {
  lengthsOfLibraryCalls();
  SAME(volume());
  SAME(gain());
  for (const float *&Plane : Image.Planes)
    Plane = onDevice<float>();
  EXPECT(DEVICE(firstPixels()) == 1);
  EXPECT(lastBut({1, 2, 3, 4, 5}, One) == 4);

  // An integer stays as it is, even if it is the address of a captured object.
  Word.Pointer = &Target;
  EXPECT(DEVICE(Word.Bits / 2 + Target) == Word.Bits / 2);
  SAME(*std::get_if<long>(&Setting) * 3);
  SAME(lookUp(One, false));

  // CHECK: small referents
  // CHECK-NOT: in a buffer
  // CHECK: done
  std::fputs("small referents\n", stderr);
  Solver OnHost, *OnDevice = onDevice<Solver>();
  double *Out = onDevice<double>();
  EXPECT(OnHost.twice() == 0.5);
  readStep<<<1, 1>>>(OnHost, Out);
  EXPECT(result(Out) == 0.25);
  EXPECT(OnDevice->twice() == 0);
  readStep<<<1, 1>>>(*OnDevice, Out);
  EXPECT(result(Out) == 0);
  std::fputs("done\n", stderr);
}
