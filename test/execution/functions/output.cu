// Kernels print with fprintf and its kin, each to the stream that it names.
// RUN: %{build} %s -o %t
// RUN: %{run} %t >%t.out 2>%t.err
// RUN: %{check} %s --input-file=%t.out --check-prefix=OUT --match-full-lines
// RUN: %{check} %s --input-file=%t.err --check-prefix=ERR --match-full-lines
// RUN: %{build} -fplugin-arg-ferry-backend=nvvm %s -o %t.nvvm
// RUN: %{run} %t.nvvm 2>&1 >/dev/null \
// RUN:   | %{check} %s --check-prefix=ERR --match-full-lines
#include "expect.h"
#include <string>

std::string Name = "a name that is too long for the string's own buffer";

void greet(int Number) {
  // OUT: puts 100%
  std::puts("puts 100%");
  // OUT-NEXT: fprintf 7 2.50!
  std::fprintf(stdout, "fprintf %d %.2f", Number, 2.5f);
  std::fputs(std::putchar('!') == '!' ? "\n" : "?\n", stdout);
  std::fflush(stdout);
  // ERR: 7 -8589934592 ff 1.5e+00 x 100% [ab] (null)
  std::fprintf(stderr, "%d %ld %hhx %.1e %c 100%% [%.*s] %s\n", Number,
               -(1L << 33), -1, 1.5, 'x', 2, "abc",
               static_cast<const char *>(nullptr));
  // ERR-NEXT: 0007|a name that is too long for the string's own buffer
  std::fprintf(stderr, "%0*d|%s", 4, Number, Name.c_str());
  std::fputc('\n', stderr);
}
__global__ void hello(int Number) { greet(Number); }

__global__ void flood(const char *Text) { std::fprintf(stderr, "%s\n", Text); }

// The launch would fail if this pointer had to be followed.
const char *Program = std::getenv("PATH");
void fail(const char *Text, int Code) {
  std::fprintf(stderr, "%s: %s with %d", Program, Text, Code);
  std::fputs("\n", stderr);
  std::exit(Code);
}
__global__ void last() { fail("failing", 3); }

int main() {
  hello<<<1, 1>>>(7);
  OK(cudaDeviceSynchronize());
  // ERR-NEXT: waited
  std::fputs("waited\n", stderr);

  // The buffer wraps around, and says so when it is full.
  std::string Long(300000, 'y');
  char *Text = onDevice<char>(Long.size() + 1);
  OK(cudaMemcpy(Text, Long.data(), Long.size(), cudaMemcpyHostToDevice));
  // ERR-COUNT-3: {{y+}}
  // ERR-NEXT: ferry: 2 messages that kernels printed to stderr were dropped, {{.*}}
  flood<<<1, 5>>>(Text);
  OK(cudaDeviceSynchronize());
  // ERR-NEXT: {{y+}}
  flood<<<1, 1>>>(Text);
  OK(cudaDeviceSynchronize());

  // ERR-DAG: (?): failing with 3
  // ERR-DAG: {{.*}}called exit{{.*}}
  last<<<1, 1>>>();
  EXPECT(cudaDeviceSynchronize() == cudaErrorAssert);
}
