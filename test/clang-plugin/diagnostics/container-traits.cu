// The traits of a container are checked once a kernel can read one.
// RUN: %{verify} --cuda-device-only %s

namespace ferry {
template <class> struct container_traits;
}
template <int> struct List {
  int *Data;
};

// expected-error@+1 {{ferry: this container_traits needs a complete type named element_type}}
template <> struct ferry::container_traits<List<0>> {};
// expected-error@+1 {{needs a complete type named element_type}}
template <> struct ferry::container_traits<List<1>> {
  using element_type = struct Incomplete;
};
List<0> Missing;
List<1> OfIncomplete;

// These must be accepted: valid traits, no traits, and traits that no kernel needs.
template <> struct ferry::container_traits<List<2>> {
  using element_type = int;
};
template <> struct ferry::container_traits<List<4>> {};
List<2> Valid;
List<3> Plain;
List<4> Unread;

__global__ void kernel(int *Out) {
  *Out = *Missing.Data + *OfIncomplete.Data + *Valid.Data + *Plain.Data;
}
