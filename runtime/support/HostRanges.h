//===- HostRanges.h - Sets of host bytes ------------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_SUPPORT_HOSTRANGES_H
#define FERRY_RUNTIME_SUPPORT_HOSTRANGES_H

#include <algorithm>
#include <cstring>
#include <vector>

namespace ferry::rt {

/// Reads a \p T that may not be aligned.
template <class T> T readAs(const char *From) {
  T Value;
  std::memcpy(&Value, From, sizeof Value);
  return Value;
}

template <class T> void storeAs(char *To, T Value) {
  std::memcpy(To, &Value, sizeof Value);
}

/// The host's bytes from Begin up to End.
struct HostRange {
  const char *Begin = nullptr, *End = nullptr;

  bool empty() const { return End <= Begin; }
  size_t size() const { return empty() ? 0 : End - Begin; }
  bool contains(HostRange Other) const {
    return Begin <= Other.Begin && Other.End <= End;
  }
  HostRange intersect(HostRange Other) const {
    return {std::max(Begin, Other.Begin), std::min(End, Other.End)};
  }
  bool overlaps(HostRange Other) const { return !intersect(Other).empty(); }
};

/// Calls \p Visit with each element of \p Sorted that overlaps \p Range, and
/// with the bytes that they share. The elements are disjoint HostRanges.
template <class Ranges, class Visitor>
void forEachOverlap(Ranges &Sorted, HostRange Range, Visitor Visit) {
  auto At = std::partition_point(
      Sorted.begin(), Sorted.end(),
      [&](const HostRange &Each) { return Each.End <= Range.Begin; });
  for (; At != Sorted.end() && At->Begin < Range.End; ++At)
    if (At->overlaps(Range))
      Visit(*At, At->intersect(Range));
}

/// Call add() any number of times, and then sort() before any query.
class RangeSet {
public:
  void clear() { Ranges.clear(); }
  void add(HostRange Added) {
    if (Added.empty())
      return;
    if (Ranges.empty() || Added.Begin < Ranges.back().Begin ||
        Added.Begin > Ranges.back().End)
      Ranges.push_back(Added);
    else
      Ranges.back().End = std::max(Ranges.back().End, Added.End);
  }
  /// Also joins the ranges that overlap or are adjacent.
  void sort() {
    std::sort(Ranges.begin(), Ranges.end(),
              [](HostRange A, HostRange B) { return A.Begin < B.Begin; });
    size_t Kept = 0;
    for (HostRange Next : Ranges) {
      if (Kept && Next.Begin <= Ranges[Kept - 1].End)
        Ranges[Kept - 1].End = std::max(Ranges[Kept - 1].End, Next.End);
      else
        Ranges[Kept++] = Next;
    }
    Ranges.resize(Kept);
  }

  const std::vector<HostRange> &ranges() const { return Ranges; }
  bool empty() const { return Ranges.empty(); }
  bool contains(HostRange Range) const {
    return firstAfter(Range.Begin).contains(Range);
  }
  bool overlaps(HostRange Range) const {
    return firstAfter(Range.Begin).overlaps(Range);
  }
  /// Calls \p Visit with the parts of \p Range in order, and with whether each
  /// is in the set.
  template <class Visitor> void split(HostRange Range, Visitor Visit) const {
    const char *Next = Range.Begin;
    forEachOverlap(Ranges, Range, [&](HostRange, HostRange Inside) {
      if (Next < Inside.Begin)
        Visit(HostRange{Next, Inside.Begin}, false);
      Visit(Inside, true);
      Next = Inside.End;
    });
    if (Next < Range.End)
      Visit(HostRange{Next, Range.End}, false);
  }

private:
  /// The first range that ends after \p Address, or an empty one.
  HostRange firstAfter(const char *Address) const {
    auto At =
        std::partition_point(Ranges.begin(), Ranges.end(), [&](HostRange Each) {
          return Each.End <= Address;
        });
    return At == Ranges.end() ? HostRange() : *At;
  }

  std::vector<HostRange> Ranges;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_SUPPORT_HOSTRANGES_H
