//===- Archive.h - Plain data as bytes, and back ----------------*- C++ -*-===//
//
// Both ends are forks of one program, so this is no stored format.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_TOOLS_SESSION_ARCHIVE_H
#define FERRY_TOOLS_SESSION_ARCHIVE_H

#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstring>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

namespace ferry::repl {

/// Walks a value, and either appends its bytes or fills it from those that
/// remain. A struct that is not trivially copyable lists its members in
/// fields().
class Archive {
public:
  template <class T> static std::string write(const T &Value) {
    Archive Out;
    Out.walk(const_cast<T &>(Value));
    return std::move(Out.Written);
  }
  template <class T> static T read(llvm::StringRef Bytes) {
    Archive In;
    In.Unread = Bytes.data();
    T Value{};
    In.walk(Value);
    return Value;
  }

private:
  void copy(void *Bytes, size_t Size) {
    if (Unread)
      std::memcpy(Bytes, std::exchange(Unread, Unread + Size), Size);
    else
      Written.append(static_cast<char *>(Bytes), Size);
  }
  size_t count(size_t Number) {
    walk(Number);
    return Number;
  }

  template <class T> void walk(T &Value) {
    if constexpr (std::is_trivially_copyable_v<T>)
      copy(&Value, sizeof Value);
    else
      std::apply([&](auto &...Each) { (walk(Each), ...); }, Value.fields());
  }
  void walk(std::string &Text) {
    Text.resize(count(Text.size()));
    copy(Text.data(), Text.size());
  }
  template <class T> void walk(std::vector<T> &List) {
    List.resize(count(List.size()));
    for (T &Each : List)
      walk(Each);
  }
  template <class T> void walk(std::optional<T> &Maybe) {
    if (count(Maybe.has_value()))
      walk(Maybe ? *Maybe : Maybe.emplace());
  }
  template <class... Ts> void walk(std::variant<Ts...> &Either) {
    size_t Index = count(Either.index());
    if (Unread)
      Either = std::move(
          std::array<std::variant<Ts...>, sizeof...(Ts)>{Ts{}...}[Index]);
    std::visit([&](auto &Each) { walk(Each); }, Either);
  }

  std::string Written;
  const char *Unread = nullptr;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_ARCHIVE_H
