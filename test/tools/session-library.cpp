// A program that embeds a session, in its own process and isolated.
// RUN: clang++ -std=c++17 -pthread -I%{prefix}/include %s -L%{prefix}/lib -lferry_session -o %t
// RUN: %t %{session} | FileCheck %s --match-full-lines
// RUN: %t %{session} isolated | FileCheck %s --match-full-lines --check-prefixes=CHECK,ISOLATED

#include <cstdio>
#include <ferry/session.h>
#include <thread>

static std::unique_ptr<ferry::session> Session;

static ferry::session::result execute(const char *Cell, unsigned Number = 0) {
  ferry::session::request Request;
  Request.cell = Cell;
  Request.number = Number;
  Request.on_value = [](std::string_view Text) {
    std::printf("value: %s\n", std::string(Text).c_str());
    std::fflush(stdout);
  };
  Request.on_input = [] { return std::string("20 22\n"); };
  ferry::session::result Result = Session->execute(Request);
  std::fputs(Result.diagnostics.c_str(), stdout);
  std::fflush(stdout);
  return Result;
}

int main(int Count, char **Given) {
  std::vector<std::string> Words(Given + 1, Given + Count);
  ferry::session_options Options;
  Options.parse(Words);
  Options.isolated = !Words.empty();
  // The session outlives the thread that has made it.
  std::string Problem;
  std::thread([&] {
    Session = ferry::session::create(Options, Problem);
  }).join();
  if (!Session)
    return std::puts(Problem.c_str());

  execute("#include <iostream>\nint A, B;\nstd::ios::sync_with_stdio(false); "
          "std::cin >> A; scanf(\"%d\", &B); A "
          "+ B");
  // CHECK: value: 42

  // Commands and code share a cell, and its lines keep their numbers.
  execute("int C = A\n  %B;\n%time C\n__global__ void k(int X) {}\n%undo\nC",
          17);
  // CHECK-NEXT: value: 20
  // CHECK-NEXT: compiled in {{.*}}
  // CHECK-NEXT: cell 17:6:1: error: use of undeclared identifier 'C'
  execute("%%timeit -n 3 -r 2\n++A;\n++B;");
  // CHECK: {{.*}} of 2 runs, 3 loops each){{.*}}
  execute("A + B");
  // CHECK-NEXT: value: 54

  execute("#define TWICE(X) (2 * X)\nstruct P { int Mass; } Q;\n"
          "__global__ void k(int X) {}");
  for (auto [Text, Offset] : {std::pair("TWICE(1)", 2),
                              {"Q.Mass + 1", 6},
                              {"k<<<1, 1>>>(f(2), ", 18},
                              {"absent", 1}})
    std::printf("[%s]\n", Session->inspect(Text, Offset).c_str());
  // CHECK-NEXT: [#define TWICE(X) (2 * X)]
  // CHECK-NEXT: [int Mass]
  // CHECK-NEXT: [__global__ void k(int X)]
  // CHECK-NEXT: []

  // A cell that the front end has added does not stand in the way of %undo.
  execute("int Typed;");
  Session->execute({"A;", true, 0, nullptr, nullptr, /*undoable=*/false});
  execute("%undo\nTyped");
  // CHECK-NEXT: {{.*}}error: use of undeclared identifier 'Typed'

  if (!Options.isolated)
    return 0;
  std::printf("status %d\n", execute("exit(3);").exit_status.value_or(-1));
  // ISOLATED: error: the cell called exit(3)
  // ISOLATED: status 3
  execute("k<<<1, 1>>>(0); sizeof Q");
  // ISOLATED-NEXT: value: 4
}
