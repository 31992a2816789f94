// Where [[ferry::writeback]] and [[ferry::manual]] may go.
// RUN: %{verify} %s

// expected-error@+1 {{ferry: [[ferry::writeback]] goes on a variable, a member, a kernel, or a parameter that is a reference or a view}}
[[ferry::writeback]] void function();
// expected-error@+1 {{a parameter that is a reference or a view}}
void byValue([[ferry::writeback]] int X);

namespace std {
template <class T, int Extent = -1> struct span {};
} // namespace std
namespace ferry {
template <class> struct container_traits;
}
template <class T> struct View;
// expected-error@+1 {{a parameter that is a reference or a view}}
void noView([[ferry::writeback]] View<char> X);
// expected-error@+1 {{cannot go on something const}}
void constSpan([[ferry::writeback]] std::span<const int> X);
// expected-error@+1 {{cannot go on something const}}
void constView([[ferry::writeback]] View<int *const> X);
// expected-error@+1 {{cannot go on something const}}
void constObject([[ferry::writeback]] const View<char> &X);

// expected-error@+1 {{ferry: [[ferry::writeback]] is for host data, and this is in device memory}}
__device__ int OnDevice [[ferry::writeback]];
// expected-error@+1 {{is for host data, and this is in device memory}}
__constant__ int InConstant [[ferry::writeback]];

// expected-error@+1 {{ferry: [[ferry::writeback]] cannot go on something const}}
[[ferry::writeback]] const int Table[2] = {1, 2};
// expected-error@+1 {{cannot go on something const}}
void byConstReference([[ferry::writeback]] const int &X);

// expected-error@+1 {{ferry: [[ferry::writeback]] cannot be combined with [[ferry::manual]]}}
[[ferry::manual, ferry::writeback]] int ManualFirst;
// expected-error@+1 {{ferry: [[ferry::manual]] cannot be combined with [[ferry::writeback]]}}
[[ferry::writeback, ferry::manual]] int WriteBackFirst;

// expected-error@+1 {{ferry: [[ferry::manual]] goes on a host variable with static storage}}
__device__ int ManualOnDevice [[ferry::manual]];
struct Holder {
  // expected-error@+1 {{goes on a host variable with static storage}}
  [[ferry::manual]] int Member;
};

// All that follows must be accepted.
[[ferry::writeback]] int Global, Array[4];
[[ferry::writeback]] const int *PointerToConst;
[[ferry::manual]] const int Manual = 1;
struct Accepted {
  [[ferry::writeback]] int Member;
  [[ferry::manual]] static int Static;
};
void byReference([[ferry::writeback]] int &X) {
  [[ferry::writeback]] int Local;
  [[ferry::manual]] static int Static;
}
template <class T> void dependent([[ferry::writeback]] T X);
[[ferry::writeback]] __global__ void kernel();
__global__ void spans([[ferry::writeback]] const std::span<int> A,
                      [[ferry::writeback]] const std::span<int> &B);
template <class T> void anySpan([[ferry::writeback]] const std::span<T> X);
// The traits may come after the function.
void view([[ferry::writeback]] View<int> X);
template <> struct ferry::container_traits<View<int>> {
  using element_type = int;
};
template <> struct ferry::container_traits<View<int *const>> {
  using element_type = int *const;
};
