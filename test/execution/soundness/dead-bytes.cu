// The runtime follows no bytes that may not be what their type says.
// RUN: %{build} -std=c++20 %s -o %t
// RUN: %{run} %t
#include "expect.h"
#include <span>
#include <string>
#include <sys/mman.h>
#include <vector>

struct Value {
  enum { Numbers, List, Text, Names, View } Kind = Numbers;
  union {
    long Range[4];
    std::vector<int> Ints;
    const char *Chars;
    std::vector<std::string> Strings;
    std::span<const int> Viewed;
  };
  Value() : Range{} {}
  ~Value() {}
  long first() const {
    return Kind == Numbers ? Range[0] % 1000 + Range[1] % 1000
           : Kind == List  ? Ints[0]
           : Kind == Text  ? *Chars
           : Kind == Names ? Strings[0][0]
                           : Viewed[0];
  }
} Tagged;

void unions() {
  const long Patterns[][3] = {{10, 2000, 3},
                              {4096, 8192, 8192},
                              {-8, -4, -4},
                              {1L << 40, 1L << 41, 1L << 42},
                              {64, -1, 0}};
  for (auto &Pattern : Patterns) {
    std::copy(Pattern, Pattern + 3, Tagged.Range);
    SAME(Tagged.first());
  }
  new (&Tagged.Ints) std::vector<int>{41, 42};
  Tagged.Kind = Value::List;
  SAME(Tagged.first());
}

extern const int Absent __attribute__((weak));
extern int AbsentTable[1000] __attribute__((weak));
int Present __attribute__((weak)) = 3;

struct Base {
  bool IsLong = false;
};
struct Long : Base {
  int Payload[3000];
};

/// The object ends where its page does, and the next page cannot be read.
void castThatIsNotTaken() {
  char *Pages = static_cast<char *>(
      mmap(nullptr, 5 << 12, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT(!mprotect(Pages, 4096, PROT_READ | PROT_WRITE));
  Base &Short = *new (Pages + 4092) Base;
  EXPECT(evaluate([&] {
           return Short.IsLong ? static_cast<Long &>(Short).Payload[2999] : 8;
         }) == 8);
}

struct Listed : Base {
  std::vector<int> Values = {1, 2};
} Derived;
Base *Sliced = &Derived;

int main() {
  EXPECT(REFUSED(static_cast<Listed *>(Sliced)->Values[1] + Derived.IsLong));
  unions();
  SAME((&Absent ? Absent : 7) + (AbsentTable ? AbsentTable[5] : 10) + Present);
  castThatIsNotTaken();
}
