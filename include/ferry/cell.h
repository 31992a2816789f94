//===- cell.h - What every cell of a session can use ------------*- C++ -*-===//

#ifndef FERRY_CELL_H
#define FERRY_CELL_H

#include <cstdio>
#include <ferry/ferry.h>
#include <sstream>
#include <type_traits>

/// Clang ignores __managed__, so the session implements it from this
/// annotation.
#undef __managed__
#define __managed__ __device__ __attribute__((annotate("ferry::managed")))

extern "C" void ferry_show_image(const unsigned char *, int, int);

namespace ferry {

/// Shows rows of pixels in host memory, each a red, a green and a blue byte.
inline void show_image(const unsigned char *Pixels, int Width, int Height) {
  ferry_show_image(Pixels, Width, Height);
}

namespace detail {
template <class T, class = void> constexpr bool Streams = false;
template <class T>
constexpr bool Streams<T, decltype(void(std::declval<std::ostream &>()
                                        << std::declval<const T &>()))> = true;
template <class T, class = void> constexpr bool Iterates = false;
template <class T>
constexpr bool
    Iterates<T, decltype(void(*std::begin(std::declval<const T &>())))> = true;

template <class T> constexpr bool IsPair = false;
template <class A, class B> constexpr bool IsPair<std::pair<A, B>> = true;

template <class T> void print(std::ostream &Out, const T &Value) {
  constexpr int MostElements = 32;
  if constexpr (std::is_same_v<T, cudaError_t>) {
    Out << cudaGetErrorName(Value);
  } else if constexpr (std::is_same_v<T, dim3>) {
    Out << '{' << Value.x << ", " << Value.y << ", " << Value.z << '}';
  } else if constexpr (std::is_same_v<T, char>) {
    Out << '\'' << Value << '\'';
  } else if constexpr (std::is_same_v<T, bool> || std::is_floating_point_v<T>) {
    Out << std::boolalpha << Value;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    Out << +Value;
  } else if constexpr (std::is_enum_v<T>) {
    Out << +static_cast<std::underlying_type_t<T>>(Value);
  } else if constexpr (std::is_pointer_v<T> &&
                       !std::is_same_v<T, const char *>) {
    // It may point to device memory, so it is not dereferenced.
    Out << (const void *)Value;
  } else if constexpr (std::is_null_pointer_v<T>) {
    Out << "nullptr";
  } else if constexpr (std::is_convertible_v<const T &, std::string_view>) {
    if constexpr (std::is_pointer_v<T>)
      if (!Value)
        return print(Out, nullptr);
    Out << '"' << std::string_view(Value) << '"';
  } else if constexpr (Iterates<T> && (std::is_array_v<T> || !Streams<T>)) {
    int Count = 0;
    Out << '{';
    for (const auto &Each : Value) {
      Out << (Count ? ", " : "");
      if (Count++ == MostElements) {
        Out << "...";
        break;
      }
      print(Out, Each);
    }
    Out << '}';
  } else if constexpr (IsPair<T>) {
    print(Out << '{', Value.first);
    print(Out << ", ", Value.second);
    Out << '}';
  } else if constexpr (std::is_function_v<T>) {
    Out << "<function>";
  } else if constexpr (Streams<T>) {
    Out << Value;
  } else {
    Out << "<object of " << sizeof(T) << " bytes>";
  }
}
} // namespace detail
} // namespace ferry

/// The session calls this with an expression that ends a cell without a `;`.
template <class T> void ferry_show_value(const T &Value) {
  std::ostringstream Out;
  ferry::detail::print(Out, Value);
  std::puts(Out.str().c_str());
}

#endif // FERRY_CELL_H
