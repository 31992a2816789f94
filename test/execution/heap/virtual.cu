// Virtual calls on host objects. They need no heap.cfg behind a reference or a
// unique_ptr.
// RUN: %{build} %s -o %t && %{run} %t
// RUN: %{build} %{heap} %s -o %t.heap && %{run} %t.heap
#include "Inputs/same.h"
#include <memory>
#include <string>
#include <vector>

double Scale = 2;

struct Expr {
  virtual ~Expr() = default;
  virtual double value(double X) const = 0;
  virtual const Expr *self() const { return this; }
};
struct Number : Expr {
  long Value;
  explicit Number(long Value) : Value(Value) {}
  double value(double) const override { return Value; }
};
/// Its virtual table is made as soon as its key function is defined.
struct Polynomial : Expr {
  std::vector<double> Terms = {1, 2, 3};
  double value(double X) const override;
};
double Polynomial::value(double X) const {
  return Scale * (Terms[0] + X * (Terms[1] + X * Terms[2]));
}
template <int Sign> struct Sum final : Expr {
  std::unique_ptr<Expr> Left, Right;
  Sum(Expr *Left, Expr *Right) : Left(Left), Right(Right) {}
  double value(double X) const override {
    return Left->value(X) + Sign * Right->value(X);
  }
};

struct Named {
  std::string Name = "a name that is too long to be inline";
  virtual int letter(int I) const { return Name[I]; }
};
namespace {
struct Variable : Named, Expr {
  char Large[5000] = {};
  double value(double X) const override { return X + Large[int(X)]; }
  int letter(int I) const override { return -Named::letter(I); }
  const Variable *self() const override { return this; }
};
} // namespace

struct Counter {
  long Count = 1;
  virtual void add(int More) { Count += More; }
};
struct Reader : virtual Counter {
  int Read = 10;
  void add(int More) override { Count += More * Read; }
};
struct Writer : virtual Counter {
  int Written = 100;
};
struct Both : Writer, Reader {
  double Pad[3] = {};
};

double at(const Expr &E, double X) {
  return evaluate([&E, X] { return E.value(X); });
}
void bump([[ferry::writeback]] Writer &W) {
  forEach(1, [&W](int) { W.add(W.Written + W.Count); });
}
__global__ void byValue(Number N, double *Out) {
  *Out = static_cast<Expr *volatile>(&N)->value(0);
}
__global__ void construct(Expr **Out) { *Out = new Number(8); }

int main() {
  auto *X = new Variable;
  X->Large[3] = 4;
  // The number looks like the address of host memory, and must stay as it is.
  long Address = reinterpret_cast<long>(X);
  Sum<1> Tree(new Sum<-1>(new Polynomial, X), new Number(Address));
  EXPECT(at(Tree, 3) == Tree.value(3));
  Scale = 5;
  EXPECT(at(*Tree.Left, 3) == Tree.Left->value(3));
  struct Local : Expr {
    double value(double X) const override { return -X; }
  };
  EXPECT(at(Local(), 3) == -3);

  const Expr &AsExpr = *X;
  const Named &AsNamed = *X;
  AGREE(return AsNamed.letter(2) + AsExpr.self()->value(3));
  AGREE(return AsExpr.self() == &AsExpr);

  Both Diamond;
  Writer Plain;
  bump(Diamond);
  bump(Plain);
  EXPECT(Diamond.Count == 1011 && Plain.Count == 102);

  double *Out = onDevice<double>();
  byValue<<<1, 1>>>(Number(7), Out);
  EXPECT(result(Out) == 7);
  // The same call works on an object that a kernel has made.
  Expr **Made = onDevice<Expr *>();
  construct<<<1, 1>>>(Made);
  EXPECT(at(*result(Made), 0) == 8);
}
