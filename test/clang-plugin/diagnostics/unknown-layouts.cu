// A standard container whose members Ferry does not know is an error only if a
// kernel may follow its pointers. These classes have the members of libc++ and
// of libstdc++'s old string.
// DEFINE: %{compile} = not %{minimal} -c %s -o %t.o
// RUN: %{compile} -D_LIBCPP_VERSION 2>&1 | FileCheck %s --implicit-check-not=error: -DLIBRARY=libc++
// RUN: %{compile} 2>&1 | FileCheck %s --check-prefixes=CHECK,OLD --implicit-check-not=error: -DLIBRARY='an unknown version'

namespace std {
template <class T> struct allocator {};
template <class T, class A = allocator<T>> struct vector {
  T *__begin_, *__end_;
};
template <class T, class Traits = void, class A = allocator<T>>
struct basic_string {
  T *_M_p;
};
} // namespace std

// CHECK: error: {{.*}} a standard container whose layout Ferry does not know: 'Global' is a std::vector of [[LIBRARY]]
std::vector<int> Global;
__global__ void global(int *Out) { *Out = *Global.__begin_; }

struct Person {
  std::basic_string<char> Name;
  int Age;
};
// CHECK: error: {{.*}} in kernel 'byValue', 'Who.Name' is a std::basic_string of
// OLD-SAME: the old ABI of libstdc++ (_GLIBCXX_USE_CXX11_ABI=0)
__global__ void byValue(int *Out, Person Who) { *Out = *Who.Name._M_p; }
// CHECK: error: {{.*}} in kernel 'byReference', 'Who.Name' is a std::basic_string
__global__ void byReference(int *Out, Person &Who) { *Out = *Who.Name._M_p; }

// These must be accepted: an unread field, an object of the kernel's own, and
// an allocator whose memory may be the device's.
Person Someone;
std::vector<int, struct Managed> Elsewhere;
__global__ void accepted(int *Out) {
  std::vector<int> Own = {Out, Out + 1};
  *Out = Someone.Age + *Own.__begin_ + *Elsewhere.__begin_;
}
