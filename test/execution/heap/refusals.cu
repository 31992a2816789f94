// What cannot be carried fails the launch by name, and harms no host data.
// RUN: %{build} -x c++ -shared -fPIC -w %S/Inputs/plugin.cpp -o %t.so
// RUN: %{build} %{heap} %s -Wl,%t.so -o %t
// RUN: %{run} %t 2>&1 | %{check} %s
// RUN: %{run} %t free 2>&1 | %{check} %s --check-prefix=FREE
// RUN: %{run} %t grow 2>&1 | %{check} %s --check-prefix=GROW
// RUN: %{run} %t delete 2>&1 | %{check} %s --check-prefix=DELETE
// RUN: %{run} %t row 2>&1 | %{check} %s --check-prefix=ROW
#include "Inputs/plugin.h"
#include "Inputs/same.h"
#include <cstring>
#include <fcntl.h>
#include <map>
#include <sys/mman.h>
#include <vector>

struct Node {
  int Value;
  Node *Next;
};
struct Mesh {
  std::vector<int> Cells = {1, 2};
};

int Calls;
struct Fixed : Source {
  int next() const override { return 4; }
};
struct FromFile : Source {
  int next() const override { return std::fgetc(stdin); }
};
struct Counting : Source {
  int next() const override { return ++Calls; }
};
struct Precise : Source {
  long double Unused = 0;
  int Value = 3;
  int next() const override { return Value; }
};
int constant() { return 5; }
int fromFile() { return std::fgetc(stdin); }

void pointers(const char *Self) {
  auto *List = new Node{1, new Node{2, new Node{3, nullptr}}};
  auto **Rows = new int *[3]{new int, new int, new int};
  int *Large = new int[1 << 20];
  auto *File = static_cast<char *>(
      mmap(nullptr, 100, PROT_READ, MAP_PRIVATE, open(Self, O_RDONLY), 0));
  EXPECT(DEVICE(List->Next->Next->Value) == 3);
  delete List->Next->Next;
  // CHECK: 'List->Next->Next' points to memory that has been freed
  EXPECT(REFUSED(List->Next->Next->Value));
  delete Rows[1];
  // CHECK: 'Rows[1]' points to memory that has been freed
  EXPECT(REFUSED(*Rows[threadIdx.x]));
  delete[] Large;
  // CHECK: 'Large' points to memory that has been freed
  EXPECT(REFUSED(Large[5]));
  // CHECK: 'File' points into a mapping whose size Ferry cannot know
  EXPECT(REFUSED(File[threadIdx.x]));
}

void writes() {
  auto *One = new Node{1, nullptr};
  // CHECK: it left the address of a kernel's own memory in 'One[0].Next'
  EXPECT(REFUSED(One->Value = 2, One->Next = new Node, 0));
  EXPECT(One->Value == 1 && !One->Next);
  auto *Grid = new Mesh;
  // CHECK: it resized or replaced the container 'Grid[0].Cells'
  EXPECT(REFUSED(Grid->Cells.pop_back(), 0));
  EXPECT(Grid->Cells.size() == 2);
  auto *Text = const_cast<char *>("literal");
  // CHECK: it wrote 'Text[0]', which is a constant
  EXPECT(REFUSED(Text[threadIdx.x] = 'L'));
}

void code() {
  auto Draw = [](Source *From) {
    return isRefused([=] { return From->next(); });
  };
  EXPECT(!Draw(new Fixed));
  // CHECK: virtual call on the host object 'From'
  // CHECK-SAME: class 'FromFile' cannot be used there: it reaches 'fgetc'
  EXPECT(Draw(new FromFile));
  // CHECK: class 'Counting' cannot be used there: 'Counting::next' writes the host variable 'Calls'
  EXPECT(Draw(new Counting) && !Calls);
  // CHECK: class 'Precise' cannot be used there: the device would misread it
  EXPECT(Draw(new Precise));
  // CHECK: the kernel's file has not seen its class 'Foreign'
  EXPECT(Draw(makeForeign()));

  auto Call = [](Generator F) { return isRefused([=] { return F(); }); };
  EXPECT(!Call(constant));
  // CHECK: 'F' is the address of host code that the kernel cannot call: that is 'fromFile', and it reaches 'fgetc'
  EXPECT(Call(fromFile));
  // CHECK: has not seen that function, 'elsewhere()'
  EXPECT(Call(foreignFunction()));
}

template <class Body> void expectFault(Body Run) {
  each<<<1, 1>>>(Run);
  EXPECT(cudaGetLastError() != cudaSuccess);
}

int main(int Count, char **Words) {
  auto Is = [&](const char *Word) { return !std::strcmp(Words[1], Word); };
  if (Count == 1) {
    pointers(Words[0]);
    writes();
    code();
  } else if (Is("free")) {
    auto *One = new Node{1, nullptr};
    // FREE: it may have freed or resized 'One'
    expectFault([=](int) { One->Value = 2, delete One; });
    EXPECT(One->Value == 1);
  } else if (Is("grow")) {
    auto *Grid = new Mesh;
    // GROW: it may have freed or resized 'Grid->Cells'
    expectFault([=](int) { Grid->Cells.push_back(3); });
    EXPECT(Grid->Cells == (std::vector<int>{1, 2}));
  } else if (Is("delete")) {
    Source *From = new Fixed;
    // DELETE: it may have freed or resized 'From'
    expectFault([=](int) { delete From; });
    EXPECT(From->next() == 4);
  } else {
    // The last row may be one that is not in use, so the launch goes ahead.
    auto **Rows = new int *[2]{new int(0), new int[50]};
    delete[] Rows[1];
    // ROW: 'Rows[1]' points to memory that has been freed
    expectFault([=](int I) { *Rows[I] = *Rows[I + 1] + 1; });
    EXPECT(*Rows[0] == 0);
  }
  // CHECK: done
  // FREE: done
  // GROW: done
  // DELETE: done
  // ROW: done
  std::fputs("done\n", stderr);
}
