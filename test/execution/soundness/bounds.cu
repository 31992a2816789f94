// The declared type of an object is no bound on what a kernel reaches from it.
// RUN: %{build} %s -o %t
// RUN: %{run} %t
#include "expect.h"
#include <cstddef>
#include <vector>

struct Header {
  int Count;
};
struct Packet : Header {
  short Payload[6];
};
double payload(const Header &H, int I) {
  return evaluate(
      [&H, I] { return static_cast<const Packet &>(H).Payload[I] + H.Count; });
}

template <class Derived> struct Polynomial {
  double at(double X) const {
    return evaluate([this, X] {
      double Sum = 0;
      for (double C : static_cast<const Derived *>(this)->Coefficients)
        Sum = Sum * X + C;
      return Sum;
    });
  }
};
struct Cubic : Polynomial<Cubic> {
  double Coefficients[4] = {1, 2, 3, 4};
};

struct Hook {
  int Tag;
};
struct Item {
  long Weight;
  Hook Link;
};
double weightOf(const Hook &H) {
  return evaluate([&H] {
    const char *Start =
        reinterpret_cast<const char *>(&H) - offsetof(Item, Link);
    return reinterpret_cast<const Item *>(Start)->Weight;
  });
}

// Nothing says how long the array is, so the launch cannot copy it.
struct Message {
  int Length;
  char Text[];
};
bool refusesText(const Message &M, int I) {
  return isRefused([&M, I] { return M.Text[I]; });
}

struct {
  char Tag = 1;
  long Slots[3] = {10, 20, 30};
  long Used = 3;
} Ring;
long newest(int Back) {
  const long *End = &Ring.Slots[Ring.Used];
  return End[-Back];
}

struct {
  int Cells[3][2] = {{1, 2}, {3, 4}, {5, 6}};
} Grid;
int flat(int I) {
  const int *First = Grid.Cells[0];
  return First[I];
}

struct Vertex {
  float Position[2], Normal[2];
};
std::vector<Vertex> Vertices = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}};
float asFloats(int I) {
  return reinterpret_cast<const float *>(Vertices.data())[I];
}

struct Box {
  double Low[3] = {1, 2, 3}, High[3] = {4, 5, 6};
  const char *Unread = "box";
} Bounds;
double Matrix[3][4] = {{}, {}, {0, 0, 0, 7}};
struct {
  int Pad[100], Table[4] = {1, 2, 3, 4};
} Years;

double lastOfRows(const double Rows[][4], int Count) {
  double Flat[12];
  memcpy(Flat, Rows[0], Count * sizeof(double));
  return Flat[Count - 1];
}
template <class T> int ofYear(const T &All, int Year) {
  return *(All.Table + Year - 1900);
}

void pointersThatLeaveTheirArray(int Five) {
  SAME((&Bounds.Low[0])[Five]);
  SAME([] {
    double Both[6];
    memcpy(Both, Bounds.Low, sizeof Both);
    return Both[5];
  }());
  SAME(lastOfRows(Matrix, Five + 7));
  SAME(ofYear(Years, 1898 + Five));
}

int main(int One, char **) {
  pointersThatLeaveTheirArray(5);
  Packet P{{3}, {10, 20, 30, 40, 50, 60}};
  EXPECT(payload(P, 5 * One) == 63);
  EXPECT(Cubic().at(10) == 1234);
  Item Heavy{1L << 40, {0}};
  EXPECT(weightOf(Heavy.Link) == 1L << 40);
  alignas(Message) char Storage[16] = {};
  EXPECT(refusesText(*reinterpret_cast<Message *>(Storage), 8 * One));
  SAME(newest(One) + 100 * newest(3 * One));
  SAME(flat(5 * One));
  SAME(asFloats(7 * One));
}
