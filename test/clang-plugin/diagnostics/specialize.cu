// What [[ferry::specialize]] takes.
// RUN: %{verify} %s

enum Mode { Fast };
struct Base {
  double Table[3][2];
};
struct Settings : Base {
  Mode Chosen;
  unsigned Bits : 2;
  float (*Apply)(float);
  _Complex float Phase;
};
[[ferry::specialize]] Settings Good;
[[ferry::specialize]] auto Deduced = 1.5;
[[ferry::specialize]] char Largest[4096];
[[ferry::specialize]] extern int Unbounded[];

// expected-error@+1 {{ferry: [[ferry::specialize]] takes at most 4096 bytes, but 'Large' has 4097}}
[[ferry::specialize]] char Large[4097];
// expected-error@+1 {{takes numbers, enumerations, function pointers, and arrays and structs of those, but 'Pointer' is a pointer}}
[[ferry::specialize]] auto Pointer = &Deduced;
// expected-error@+1 {{'Reference' is a reference}}
[[ferry::specialize]] double &Reference = Deduced;
struct Holder {
  struct {
    int *Data;
  } Inner;
};
// expected-error@+1 {{'Nested.Inner.Data' is a pointer}}
[[ferry::specialize]] Holder Nested;
union Either {
  int Whole;
  // expected-error@+1 {{cannot go on a member of a union}}
  [[ferry::specialize]] float Real;
};
// expected-error@+1 {{'Overlaid' is a union}}
[[ferry::specialize]] Either Overlaid;
struct Dynamic {
  virtual void call();
};
// expected-error@+1 {{'Object' is of a class with virtual functions or bases}}
[[ferry::specialize]] Dynamic Object;
// expected-error@+1 {{'Flag' is volatile}}
[[ferry::specialize]] volatile int Flag;
// expected-error@+1 {{'Wide' is a long double}}
[[ferry::specialize]] long double Wide;

// expected-error@+1 {{cannot be combined with [[ferry::writeback]]}}
[[ferry::specialize, ferry::writeback]] int Written;
[[ferry::specialize]] extern int Twice;
// expected-error@-1 {{cannot be combined with [[ferry::writeback]]}}
[[ferry::writeback]] int Twice;
struct Results {
  [[ferry::writeback]] int Sum;
};
// expected-error@+1 {{cannot be combined with the [[ferry::writeback]] on 'Mixed.Sum'}}
[[ferry::specialize]] Results Mixed;
// expected-error@+1 {{cannot be combined with [[ferry::manual]]}}
[[ferry::manual, ferry::specialize]] int Manual;
// expected-error@+1 {{is for host data, and this is in device memory}}
[[ferry::specialize]] __attribute__((constant)) int OnDevice;

// expected-error@+1 {{goes on a host variable, a member or a kernel parameter}}
[[ferry::specialize]] void function();
// expected-error@+1 {{goes on a host variable, a member or a kernel parameter}}
__attribute__((device)) void helper([[ferry::specialize]] int N);
__attribute__((global)) void kernel([[ferry::specialize]] int N) {
  // expected-error@+1 {{goes on a host variable, a member or a kernel parameter}}
  [[ferry::specialize]] int Local = N;
}
