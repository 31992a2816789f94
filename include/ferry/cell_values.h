//===- cell_values.h - How a session prints a value -------------*- C++ -*-===//
//
// A value may be in device memory, in whole or in part. So print() is given
// only references, and reads nothing until it has asked where the object is.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_CELL_VALUES_H
#define FERRY_CELL_VALUES_H

#include <charconv>
#include <cstdlib>
#include <limits>
#include <sstream>
#include <type_traits>
#include <utility>

extern "C" {
void ferry_show_text(const char *Text, std::size_t Size);
/// The address for ferry_copy_to_host(), or null if the object is the host's.
const void *ferry_find_on_device(const void *Object);
void ferry_copy_to_host(void *To, const void *From, std::size_t Size);
bool ferry_is_readable(const void *Address);
}

namespace ferry::detail {
struct Parts {
  std::ostream &Out;
  bool Known = false;
  int Count = 0;
};
template <class T> void print(std::ostream &Out, const T &Value);
} // namespace ferry::detail

/// The session replaces the body with calls of the three functions below.
template <class T> void ferry_print_parts(ferry::detail::Parts &, const T &) {}

template <class T>
void ferry_print_enumerator(ferry::detail::Parts &To, const T &Value,
                            T Enumerator, const char *Name) {
  if (Value == Enumerator && !std::exchange(To.Known, true))
    To.Out << Name;
}
inline void ferry_print_members(ferry::detail::Parts &To) {
  To.Known = true;
  To.Out << '{';
}
template <class T>
void ferry_print_member(ferry::detail::Parts &To, const T &Member) {
  ferry::detail::print(To.Out << (To.Count++ ? ", " : ""), Member);
}

namespace ferry::detail {

/// The number that an object converts to.
#define FERRY_NUMBER(Type)                                                     \
  inline Type asNumber(Type Value) { return Value; }
FERRY_NUMBER(bool)
FERRY_NUMBER(int)
FERRY_NUMBER(unsigned)
FERRY_NUMBER(long)
FERRY_NUMBER(unsigned long)
FERRY_NUMBER(long long)
FERRY_NUMBER(unsigned long long)
FERRY_NUMBER(float)
FERRY_NUMBER(double)
FERRY_NUMBER(long double)
#undef FERRY_NUMBER

/// This operator wins over any that needs a conversion, and over no other.
namespace fallback {
struct Chosen {};
template <class T> Chosen operator<<(std::ostream &, const T &);
template <class T>
auto choose(std::ostream &Out, const T &Value) -> decltype(Out << Value);
} // namespace fallback

/// Defines Name<T>, which says whether the expression is valid for a T `Value`.
#define FERRY_TRAIT(Name, ...)                                                 \
  template <class T>                                                           \
  auto test##Name(const T &Value, std::ostream &Out)                           \
      -> decltype(void((__VA_ARGS__)));                                        \
  template <class T, class = void> constexpr bool Name = false;                \
  template <class T>                                                           \
  constexpr bool                                                               \
      Name<T, decltype(detail::test##Name(std::declval<const T &>(),           \
                                          std::declval<std::ostream &>()))> =  \
          true;
FERRY_TRAIT(Streams, Out << Value)
FERRY_TRAIT(LacksOperator, fallback::Chosen(fallback::choose(Out, Value)))
FERRY_TRAIT(ConvertsToNumber, detail::asNumber(Value))
FERRY_TRAIT(Iterates, *std::begin(Value), std::begin(Value) != std::end(Value))
FERRY_TRAIT(IsConstant, std::enable_if_t<std::is_empty_v<T>>(),
            typename T::value_type(T::value))
FERRY_TRAIT(IsAtomic, Value.is_lock_free(), Value.load())
/// An element of a `vector<bool>` or a `bitset`.
FERRY_TRAIT(IsBit, std::declval<T &>().flip(), Value.operator bool())
FERRY_TRAIT(IsTuple, std::tuple_size<T>::value)
FERRY_TRAIT(IsComplex, sizeof(typename T::value_type), Value.real(),
            Value.imag())
FERRY_TRAIT(IsOptional, Value.has_value(), *Value)
FERRY_TRAIT(IsVector, Value[0], std::enable_if_t<!std::is_class_v<T>>(),
            __builtin_vectorelements(T))
/// An element of one of Thrust's vectors.
FERRY_TRAIT(IsProxy, std::enable_if_t<std::is_class_v<decltype(&Value)>>(),
            *(&Value).get())
/// `half`, `bfloat16` and the formats of eight bits.
FERRY_TRAIT(IsNarrowFloat,
            std::enable_if_t<sizeof(T) <= 2 && !std::is_integral_v<T> &&
                             !std::is_enum_v<T> && !std::is_aggregate_v<T>>(),
            T(1.f), float(Value))
#undef FERRY_TRAIT

/// Whether there is an operator<< for the class itself or for a base.
template <class T>
constexpr bool HasOperator =
    std::is_class_v<T> && Streams<T> &&
    !(LacksOperator<T> && (ConvertsToNumber<T> || IsNarrowFloat<T>));

/// The shortest text that reads back as \p Value.
template <class T> void printReal(std::ostream &Out, T Value) {
  T Size = Value < 0 ? -Value : Value;
  char Text[64];
  char *End =
      std::to_chars(
          Text, Text + sizeof Text, Value,
          Size == 0 ||
                  (Size >= T(1e-4) &&
                   Size < T(std::numeric_limits<T>::digits10 < 9 ? 1e8 : 1e16))
              ? std::chars_format::fixed
              : std::chars_format::scientific)
          .ptr;
  Out.write(Text, End - Text);
}

template <class T> void printNarrowFloat(std::ostream &Out, const T &Value) {
  const float Exact = float(Value);
  float Shortest = Exact;
  // A small whole number is printed in full.
  bool InFull =
      Exact == __builtin_truncf(Exact) && __builtin_fabsf(Exact) < 1e5f;
  for (int Digits = 5; Digits >= 0 && !InFull; --Digits) {
    char Text[32];
    float Rounded = 0;
    std::from_chars(Text,
                    std::to_chars(Text, Text + sizeof Text, Exact,
                                  std::chars_format::scientific, Digits)
                        .ptr,
                    Rounded);
    if (float(T(Rounded)) == Exact)
      Shortest = Rounded;
  }
  printReal(Out, Shortest);
}

template <class T> void printInteger(std::ostream &Out, T Value) {
  if constexpr (sizeof(T) <= 8) {
    Out << +Value;
  } else {
    if (Value / 10)
      printInteger(Out, Value / 10);
    else if (Value < 0)
      Out << '-';
    Out << int(Value < 0 ? -(Value % 10) : Value % 10);
  }
}

/// Up to a null, or \p Most characters.
inline void printString(std::ostream &Out, const char *Text, std::size_t Most) {
  const char *OnDevice = static_cast<const char *>(ferry_find_on_device(Text));
  Out << '"';
  for (std::size_t I = 0; I < Most; ++I) {
    char Next = OnDevice ? '\0' : Text[I];
    if (OnDevice)
      ferry_copy_to_host(&Next, OnDevice + I, 1);
    if (!Next)
      break;
    Out << Next;
  }
  Out << '"';
}

/// Whether the start of the array looks like text, and not like small numbers.
inline bool isText(const char *Array, std::size_t Size) {
  char Start[32];
  Size = Size < sizeof Start ? Size : sizeof Start;
  if (const void *OnDevice = ferry_find_on_device(Array))
    ferry_copy_to_host(Start, OnDevice, Size);
  else
    __builtin_memcpy(Start, Array, Size);
  for (std::size_t I = 0; I < Size && (Start[I] || !Start[0]); ++I)
    if (Start[I] && (!Start[0] || (Start[I] > 0 && Start[I] < ' ' &&
                                   !__builtin_strchr("\n\r\t\033", Start[I]))))
      return false;
  return true;
}

template <class T> void printRange(std::ostream &Out, const T &Range) {
  constexpr int MostElements = 32;
  int Count = 0;
  Out << '{';
  for (const auto &Each : Range) {
    Out << (Count ? ", " : "");
    if (Count++ == MostElements) {
      Out << "...";
      break;
    }
    detail::print(Out, Each);
  }
  Out << '}';
}

template <class T, std::size_t... Indices>
void printTuple(std::ostream &Out, const T &Value,
                std::index_sequence<Indices...>) {
  using std::get;
  Out << '{';
  (detail::print(Out << (Indices ? ", " : ""), get<Indices>(Value)), ...);
  Out << '}';
}

/// An enumerator by its name, or a struct by its members.
template <class T> void printParts(std::ostream &Out, const T &Value) {
  Parts To = {Out};
  ::ferry_print_parts(To, Value);
  if constexpr (std::is_enum_v<T>) {
    if (!To.Known)
      printInteger(Out, std::underlying_type_t<T>(Value));
  } else if (To.Known) {
    Out << '}';
  } else {
    // A conversion to bool tells too little.
    if constexpr (ConvertsToNumber<T> && std::is_class_v<T>)
      if constexpr (!std::is_same_v<decltype(detail::asNumber(Value)), bool>)
        return detail::print(Out, detail::asNumber(Value));
    Out << "<object of " << sizeof(T) << " bytes>";
  }
}

template <class T> void printOnHost(std::ostream &Out, const T &Value) {
  if constexpr (std::is_same_v<T, char>) {
    Value < ' ' ? Out << +Value : Out << '\'' << Value << '\'';
  } else if constexpr (std::is_same_v<T, bool>) {
    Out << (Value ? "true" : "false");
  } else if constexpr (IsBit<T> && !std::is_aggregate_v<T>) {
    printOnHost(Out, bool(Value));
  } else if constexpr (IsNarrowFloat<T> && !HasOperator<T>) {
    printNarrowFloat(Out, Value);
  } else if constexpr (std::is_floating_point_v<T>) {
    printReal(Out, Value);
  } else if constexpr (__is_integral(T)) {
    printInteger(Out, Value);
  } else if constexpr (std::is_enum_v<T>) {
    printParts(Out, Value);
  } else if constexpr (std::is_null_pointer_v<T>) {
    Out << "nullptr";
  } else if constexpr (std::is_same_v<T, const char *>) {
    if (Value && (ferry_find_on_device(Value) || ferry_is_readable(Value)))
      printString(Out, Value, -1);
    else
      Value ? Out << (const void *)Value : Out << "nullptr";
  } else if constexpr (std::is_pointer_v<T>) {
    Out << (const void *)Value;
  } else if constexpr (std::is_convertible_v<const T &, std::string_view>) {
    Out << '"' << std::string_view(Value) << '"';
  } else if constexpr (IsProxy<T>) {
    detail::print(Out, *(&Value).get());
  } else if constexpr (IsComplex<T>) {
    detail::print(Out << '(', Value.real());
    detail::print(Out << ',', Value.imag());
    Out << ')';
  } else if constexpr (IsConstant<T> && !HasOperator<T>) {
    detail::print(Out, typename T::value_type(T::value));
  } else if constexpr (IsAtomic<T>) {
    detail::print(Out, Value.load());
  } else if constexpr (HasOperator<T> && !IsOptional<T>) {
    Out << Value;
  } else if constexpr (IsOptional<T>) {
    if (Value.has_value())
      detail::print(Out, *Value);
    else
      Out << "<no value>";
  } else if constexpr (Iterates<T>) {
    printRange(Out, Value);
  } else if constexpr (IsTuple<T>) {
    printTuple(Out, Value,
               std::make_index_sequence<std::tuple_size<T>::value>());
  } else if constexpr (IsVector<T>) {
    for (unsigned I = 0; I < __builtin_vectorelements(T); ++I)
      detail::print(Out << (I ? ", " : "{"), +Value[I]);
    Out << '}';
  } else {
    printParts(Out, Value);
  }
}

template <class T> void print(std::ostream &Out, const T &Value) {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_function_v<T>) {
    Out << "<function>";
  } else if constexpr (std::is_array_v<T> && !std::extent_v<T>) {
    Out << (const void *)Value;
  } else if constexpr (std::is_same_v<std::remove_extent_t<Plain>, char> &&
                       std::is_array_v<T>) {
    const char *Text = const_cast<const char *>(Value);
    isText(Text, sizeof Value) ? printString(Out, Text, sizeof Value)
                               : printRange(Out, Value);
  } else if constexpr (std::is_array_v<T>) {
    printRange(Out, Value);
  } else {
    const Plain *Object = const_cast<const Plain *>(__builtin_addressof(Value));
    const void *OnDevice = ferry_find_on_device(Object);
    if (!OnDevice)
      return printOnHost(Out, *Object);
    struct Buffer {
      void *Bytes = std::aligned_alloc(alignof(T), sizeof(T));
      ~Buffer() { std::free(Bytes); }
    } Copy;
    ferry_copy_to_host(Copy.Bytes, OnDevice, sizeof(T));
    printOnHost(Out, *static_cast<const Plain *>(Copy.Bytes));
  }
}

} // namespace ferry::detail

/// The session calls this with an expression that ends a cell without a `;`.
template <class T> void ferry_show_value(const T &Value) {
  std::ostringstream Out;
  ferry::detail::print(Out, Value);
  std::string Text = Out.str();
  ferry_show_text(Text.data(), Text.size());
}

#endif // FERRY_CELL_VALUES_H
