//===- Manifest.cpp - The manifest's encoding -----------------------------===//
//
// The version, then each member in the order that members(),
// the functions such as membersSinceVersion2() list. Integers are LEB128;
// a string or a vector starts with its length.
//
//===----------------------------------------------------------------------===//

#include "runtime/format/Manifest.h"

#include <algorithm>
#include <tuple>
#include <type_traits>

using namespace ferry::format;

void Interval::cover(Interval Other) {
  if (empty())
    *this = Other;
  else if (!Other.empty())
    *this = {std::min(Begin, Other.Begin), std::max(End, Other.End)};
}

namespace {

/// The stored members of \p X, which may be const.
template <class Qualified> auto members(Qualified &X) {
  using T = std::remove_const_t<Qualified>;
  if constexpr (std::is_same_v<T, Interval>)
    return std::tie(X.Begin, X.End);
  else if constexpr (std::is_same_v<T, ContainerLayout>)
    return std::tie(X.How, X.Value, X.Pointers, X.Owns, X.OnHost);
  else if constexpr (std::is_same_v<T, Field>)
    return std::tie(X.Name, X.BitOffset, X.BitWidth, X.Type, X.Tag, X.WriteBack,
                    X.HostLocal);
  else if constexpr (std::is_same_v<T, Type>)
    return std::tie(X.Kind, X.Name, X.Size, X.Align, X.Element, X.Count,
                    X.Fields, X.Contents, X.Selector, X.Closure, X.Conditional);
  else if constexpr (std::is_same_v<T, FileLocation>)
    return std::tie(X.File, X.Line, X.Column);
  else if constexpr (std::is_same_v<T, Variable>)
    return std::tie(X.Key, X.Identifier, X.Name, X.Recipe, X.Type, X.Place,
                    X.Constant, X.Manual, X.WriteBack);
  else if constexpr (std::is_same_v<T, Dimension>)
    return std::tie(X.Count, X.Stride);
  else if constexpr (std::is_same_v<T, VariantCondition>)
    return std::tie(X.Selector, X.Depth, X.Tag);
  else if constexpr (std::is_same_v<T, Link>)
    return std::tie(X.Path, X.Type, X.Offset, X.Dimensions, X.Conditions,
                    X.Loaded, X.Target, X.FrameOffset, X.WriteBack,
                    X.HostLocal);
  else if constexpr (std::is_same_v<T, Node>)
    return std::tie(X.Size, X.Align, X.Accessed, X.Written, X.WriteBack,
                    X.Links, X.AddressSignificant, X.Forward, X.Backward,
                    X.AccessedOutOfObject);
  else if constexpr (std::is_same_v<T, Root>)
    return std::tie(X.Variable, X.Node, X.Kind, X.FrameOffset);
  else if constexpr (std::is_same_v<T, Argument>)
    return std::tie(X.Name, X.Type, X.Node);
  else if constexpr (std::is_same_v<T, FrameLayout>)
    return std::tie(X.PointerCount, X.DataOffset, X.Size, X.Spilled);
  else if constexpr (std::is_same_v<T, Kernel>)
    return std::tie(X.Symbol, X.Name, X.Place, X.Carrier, X.Arguments, X.Roots,
                    X.Nodes, X.Frame, X.Recurses, X.Calls, X.Key);
  else if constexpr (std::is_same_v<T, StackFrame>)
    return std::tie(X.Symbol, X.Size, X.Callees, X.Guarded, X.CallsGuarded);
  else if constexpr (std::is_same_v<T, CodeAddress>)
    return std::tie(X.Key, X.Identifier, X.Name, X.Class, X.AddressPoint,
                    X.Offset);
  else if constexpr (std::is_same_v<T, Case>)
    return std::tie(X.Code, X.View, X.Offset, X.Problem);
  else if constexpr (std::is_same_v<T, NumberRead>)
    return std::tie(X.Offset, X.Stride, X.Size, X.Within);
  else if constexpr (std::is_same_v<T, Part>)
    return std::tie(X.Type, X.Offset);
  else if constexpr (std::is_same_v<T, KernelAddress>)
    return std::tie(X.Object, X.Offset);
  else if constexpr (std::is_same_v<T, KnownPointer>)
    return std::tie(X.At, X.Target);
  else if constexpr (std::is_same_v<T, KnownValue>)
    return std::tie(X.Name, X.Root, X.Argument, X.Links, X.Offset, X.Size,
                    X.IsFunction, X.Bits, X.Addresses);
  else if constexpr (std::is_same_v<T, BackEndOptions>)
    return std::tie(X.UsesLibNVVM, X.NoContraction, X.FlushesDenormals,
                    X.Approximates, X.Libdevice, X.LibNVVM);
  else if constexpr (std::is_same_v<T, Specialization>)
    return std::tie(X.Kernel, X.Values, X.Pointers, X.Bitcode, X.BitcodeSize,
                    X.Options, X.Digest);
  else if constexpr (std::is_same_v<T, CompiledVariant>)
    return std::tie(X.Fatbin, X.Symbol, X.Imports, X.Manifest, X.Tools);
  else
    return std::tie(X.Types, X.Variables, X.Kernels, X.Exports);
}

template <class Qualified> auto membersSinceVersion2(Qualified &X) {
  using T = std::remove_const_t<Qualified>;
  if constexpr (std::is_same_v<T, Field>)
    return std::tie(X.Parameter);
  else if constexpr (std::is_same_v<T, Type>)
    return std::tie(X.Union, X.Key, X.Mismatch);
  else if constexpr (std::is_same_v<T, Link>)
    return std::tie(X.InUnion, X.ByValue, X.Parameter);
  else if constexpr (std::is_same_v<T, Node>)
    return std::tie(X.MayOverrun, X.Escapes, X.HoldsAddresses,
                    X.HoldsDeviceAddresses, X.HidesPointers, X.WriteUnit,
                    X.Casts);
  else if constexpr (std::is_same_v<T, Kernel>)
    return std::tie(X.WriteBack, X.AddsSharedMemory, X.WritesLog, X.Frames);
  else if constexpr (std::is_same_v<T, Manifest>)
    return std::tie(X.Frames, X.HasSetUpKernel);
  else
    return std::tie();
}

template <class Qualified> auto membersSinceVersion3(Qualified &X) {
  using T = std::remove_const_t<Qualified>;
  if constexpr (std::is_same_v<T, Type>)
    return std::tie(X.BaseOffsets);
  else if constexpr (std::is_same_v<T, Link>)
    return std::tie(X.Stride, X.Doubtful, X.Stored, X.Unused, X.MayBeNumber);
  else if constexpr (std::is_same_v<T, Variable>)
    return std::tie(X.Mismatch);
  else if constexpr (std::is_same_v<T, Node>)
    return std::tie(X.InBlock, X.Freed, X.Kept, X.Ordered, X.Hashed,
                    X.MayBeCode, X.Called, X.Cases, X.IsView, X.Type, X.Numbers,
                    X.Variants);
  else if constexpr (std::is_same_v<T, Root>)
    return std::tie(X.ReadBy);
  else if constexpr (std::is_same_v<T, Kernel>)
    return std::tie(X.UsesHeap);
  else if constexpr (std::is_same_v<T, Manifest>)
    return std::tie(X.Code, X.CodeKernel);
  else
    return std::tie();
}

template <class Qualified> auto membersSinceVersion4(Qualified &X) {
  if constexpr (std::is_same_v<std::remove_const_t<Qualified>, Kernel>)
    return std::tie(X.Offloaded, X.OnHost, X.Warned);
  else
    return std::tie();
}

template <class Qualified> auto membersSinceVersion5(Qualified &X) {
  if constexpr (std::is_same_v<std::remove_const_t<Qualified>, Manifest>)
    return std::tie(X.Specializations, X.SymbolKernel, X.SymbolCount);
  else
    return std::tie();
}

struct Writer {
  std::string Bytes;
  uint32_t Version = ManifestVersion;

  void write(const std::string &Text) {
    write(Text.size());
    Bytes += Text;
  }
  template <class T> void write(const std::vector<T> &Items) {
    write(Items.size());
    for (const T &Item : Items)
      write(Item);
  }
  template <class T> void write(const T &X) {
    if constexpr (std::is_class_v<T>) {
      auto WriteAll = [&](auto &...Member) { (write(Member), ...); };
      std::apply(WriteAll, std::tuple_cat(members(X), membersSinceVersion2(X),
                                          membersSinceVersion3(X),
                                          membersSinceVersion4(X)));
      if (Version >= 5)
        std::apply(WriteAll, membersSinceVersion5(X));
    } else {
      auto Rest = static_cast<uint64_t>(X);
      for (; Rest >= 0x80; Rest >>= 7)
        Bytes += static_cast<char>(Rest | 0x80);
      Bytes += static_cast<char>(Rest);
    }
  }
};

struct Reader {
  std::string_view Rest;
  bool Failed = false;
  uint32_t Version = 0;

  uint64_t number(uint64_t Most) {
    uint64_t Value = 0;
    for (unsigned Shift = 0; Shift < 64 && !Rest.empty(); Shift += 7) {
      auto Byte = static_cast<uint8_t>(Rest.front());
      Rest.remove_prefix(1);
      Value |= static_cast<uint64_t>(Byte & 0x7f) << Shift;
      if (Byte < 0x80 && Value <= Most)
        return Value;
      if (Byte < 0x80)
        break;
    }
    Failed = true;
    Rest = {};
    return 0;
  }
  void read(std::string &Text) {
    uint64_t Size = number(Rest.size());
    Failed |= Size > Rest.size();
    Text = Rest.substr(0, Size);
    Rest.remove_prefix(Text.size());
  }
  template <class T> void read(std::vector<T> &Items) {
    for (uint64_t Count = number(Rest.size()); Count && !Failed; --Count)
      read(Items.emplace_back());
  }
  template <class T> void read(T &X) {
    if constexpr (std::is_class_v<T>) {
      auto ReadAll = [&](auto &...Member) { (read(Member), ...); };
      std::apply(ReadAll, members(X));
      if (Version >= 2)
        std::apply(ReadAll, membersSinceVersion2(X));
      if (Version >= 3)
        std::apply(ReadAll, membersSinceVersion3(X));
      // No host code had a counterpart then, whatever a kernel did with it.
      else if constexpr (std::is_same_v<T, Node>)
        X.Called = true;
      if (Version >= 4)
        std::apply(ReadAll, membersSinceVersion4(X));
      if (Version >= 5)
        std::apply(ReadAll, membersSinceVersion5(X));
    } else if constexpr (std::is_enum_v<T>) {
      X = static_cast<T>(number(static_cast<uint64_t>(T::Last)));
    } else if constexpr (std::is_same_v<T, bool>) {
      X = number(1) != 0;
    } else {
      X = static_cast<T>(number(~0ULL >> (64 - 8 * sizeof(T))));
    }
  }
};

template <class Items, class Test> bool all(const Items &X, Test Holds) {
  return std::all_of(X.begin(), X.end(), Holds);
}

template <class Items> bool absentOrIn(uint32_t Index, const Items &X) {
  return Index == None || Index < X.size();
}

bool isAlignment(uint64_t Align) { return Align && !(Align & (Align - 1)); }

bool isSelector(Interval Bytes) {
  return Bytes.Begin >= 0 && Bytes.End > Bytes.Begin && Bytes.size() <= 8;
}

bool isValid(const Type &T, const Manifest &M) {
  if (T.Kind == TypeKind::Container &&
      T.Contents.Pointers.size() <
          (T.Contents.How == ContainerLayout::Ends ||
                   T.Contents.How == ContainerLayout::Bits
               ? 2U
               : 1U))
    return false;
  return isAlignment(T.Align) && absentOrIn(T.Element, M.Types) &&
         all(T.Fields, [&](const Field &F) { return F.Type < M.Types.size(); });
}

bool isValid(const Link &L, const Kernel &K, const Manifest &M) {
  return L.Type < M.Types.size() && L.Target < K.Nodes.size() &&
         (L.FrameOffset == None ||
          K.Frame.contains(L.FrameOffset, K.Nodes[L.Target].Accessed.size())) &&
         all(
             L.Conditions,
             [&](const VariantCondition &G) {
               return isSelector(G.Selector) && G.Depth <= L.Dimensions.size();
             });
}

bool isValid(const Root &R, const Kernel &K, const Manifest &M) {
  return R.Variable < M.Variables.size() && R.Node < K.Nodes.size() &&
         all(
             R.ReadBy, [&](uint32_t Code) { return Code < M.Code.size(); }) &&
         K.Frame.contains(R.FrameOffset, R.Kind == Route::Param
                                             ? K.Nodes[R.Node].Accessed.size()
                                             : FrameLayout::PointerSize);
}

bool isValid(const Kernel &K, const Manifest &M) {
  auto IsValidNode = [&](const Node &N) {
    return isAlignment(N.Align) && isAlignment(N.WriteUnit) &&
           N.WriteUnit <= 8 && absentOrIn(N.Type, M.Types) &&
           all(N.Cases,
               [&](const Case &C) {
                 return absentOrIn(C.Code, M.Code) &&
                        absentOrIn(C.View, K.Nodes);
               }) &&
           all(N.Casts, [&](uint32_t T) { return T < M.Types.size(); }) &&
           all(N.Variants, [&](Part P) { return P.Type < M.Types.size(); }) &&
           all(N.Links, [&](const Link &L) { return isValid(L, K, M); });
  };
  auto IsValidArgument = [&](const Argument &A) {
    return absentOrIn(A.Type, M.Types) && absentOrIn(A.Node, K.Nodes);
  };
  return K.Frame.isValid() && all(K.Nodes, IsValidNode) &&
         all(K.Arguments, IsValidArgument) &&
         all(K.Frames, [&](uint32_t F) { return F < M.Frames.size(); }) &&
         all(K.Roots, [&](const Root &R) { return isValid(R, K, M); });
}

bool isValid(const KnownValue &V, const Kernel &K) {
  if (!V.Size || V.Size > MaxSpecializedSize ||
      (V.IsFunction && V.Size != FrameLayout::PointerSize) ||
      (V.Root == None ? V.Argument >= K.Arguments.size()
                      : V.Root >= K.Roots.size()))
    return false;
  uint32_t Node =
      V.Root == None ? K.Arguments[V.Argument].Node : K.Roots[V.Root].Node;
  for (uint32_t Link : V.Links) {
    if (Node == None || Link >= K.Nodes[Node].Links.size())
      return false;
    Node = K.Nodes[Node].Links[Link].Target;
  }
  if (V.isInOwnArgument())
    return V.Offset >= 0;
  const Interval Accessed = K.Nodes[Node].Accessed;
  return Accessed.Begin <= V.Offset && V.Offset < Accessed.End &&
         V.Size <= uint64_t(Accessed.End) - uint64_t(V.Offset);
}

bool isValid(const Specialization &S, const Manifest &M) {
  return S.Kernel < M.Kernels.size() &&
         all(
             S.Values,
             [&](const KnownValue &V) {
               return isValid(V, M.Kernels[S.Kernel]);
             });
}

bool isValid(const Manifest &M) {
  for (size_t I = 0; I < M.Frames.size(); ++I)
    if (!all(M.Frames[I].Callees, [&](uint32_t Callee) { return Callee < I; }))
      return false;
  return all(M.Types, [&](const Type &T) { return isValid(T, M); }) &&
         all(M.Code,
             [&](const CodeAddress &C) {
               return absentOrIn(C.Class, M.Types);
             }) &&
         all(M.Variables,
             [&](const Variable &V) { return V.Type < M.Types.size(); }) &&
         all(M.Kernels,
             [&](const Kernel &K) {
               return isValid(K, M) &&
                      (K.Calls.empty() || K.Frame.PointerCount);
             }) &&
         all(M.Exports,
             [&](const Kernel &K) {
               return isValid(K, M) && (K.Roots.empty() || K.Key);
             }) &&
         all(M.Specializations,
             [&](const Specialization &S) { return isValid(S, M); });
}

} // namespace

bool ferry::format::summarize(std::vector<Type> &Types) {
  // Each type is done after all that it contains, with no recursion.
  std::vector<std::vector<uint32_t>> Holders(Types.size());
  std::vector<uint32_t> Waiting(Types.size()), Done;
  for (uint32_t I = 0; I < Types.size(); ++I) {
    Type &T = Types[I];
    auto Holds = [&](uint32_t Part) {
      Holders[Part].push_back(I);
      ++Waiting[I];
    };
    T.HasPointers = T.Kind == TypeKind::Pointer ||
                    T.Kind == TypeKind::Reference ||
                    T.Kind == TypeKind::VTable || T.Kind == TypeKind::Container;
    T.HasMarks = false;
    for (const Field &F : T.Fields) {
      T.HasMarks |= F.WriteBack;
      Holds(F.Type);
    }
    if (T.Kind == TypeKind::Array && T.Element != None)
      Holds(T.Element);
    if (!Waiting[I])
      Done.push_back(I);
  }
  for (size_t Next = 0; Next < Done.size(); ++Next) {
    const Type &Part = Types[Done[Next]];
    for (uint32_t Holder : Holders[Done[Next]]) {
      Types[Holder].HasPointers |= Part.HasPointers;
      Types[Holder].HasMarks |= Part.HasMarks;
      if (!--Waiting[Holder])
        Done.push_back(Holder);
    }
  }
  return Done.size() == Types.size();
}

std::string ferry::format::encode(const Manifest &M) {
  Writer W;
  if (M.Specializations.empty())
    W.Version = 4;
  W.write(W.Version);
  W.write(M);
  return std::move(W.Bytes);
}

std::string ferry::format::encode(const Specialization &S) {
  Writer W;
  W.write(S);
  return std::move(W.Bytes);
}

std::string ferry::format::encode(const CompiledVariant &V) {
  Writer W;
  W.write(V);
  return std::move(W.Bytes);
}

bool ferry::format::decode(std::string_view Bytes, CompiledVariant &V) {
  Reader R{Bytes};
  R.read(V = {});
  return !R.Failed && R.Rest.empty();
}

bool ferry::format::decode(std::string_view Bytes, Manifest &M,
                           std::string &Error) {
  Reader R{Bytes};
  R.read(R.Version);
  if (!R.Failed && (!R.Version || R.Version > ManifestVersion)) {
    Error = "the manifest has format version " + std::to_string(R.Version) +
            ", but this Ferry reads versions up to " +
            std::to_string(ManifestVersion);
    return false;
  }
  M = {};
  R.read(M);
  if (R.Failed || !R.Rest.empty() || !isValid(M) || !summarize(M.Types)) {
    Error = "the manifest is damaged";
    return false;
  }
  return true;
}
