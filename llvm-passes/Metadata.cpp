//===- Metadata.cpp - Reading and writing the annotations -----------------===//

#include "llvm-passes/Metadata.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Metadata.h"
#include "llvm/IR/Module.h"

using namespace ferry;
using namespace llvm;

namespace {

/// Calls Key(name, member) for each member of \p X, which may be const.
template <class Qualified, class Visitor> void keys(Qualified &X, Visitor Key) {
  using T = std::remove_const_t<Qualified>;
  if constexpr (std::is_same_v<T, ModuleNote>) {
    Key("version", X.Version);
    Key("locations-only", X.LocationsOnly);
    Key("relocatable", X.Relocatable);
    Key("embed-bitcode", X.EmbedBitcode);
    Key("libdevice", X.Libdevice);
    Key("in-session", X.InSession);
    Key("cuda-version", X.CudaVersion);
    Key("heap", X.UsesHeap);
    Key("nvvm", X.BackEnd.UsesLibNVVM);
    Key("libnvvm", X.BackEnd.LibNVVM);
    Key("no-contraction", X.BackEnd.NoContraction);
    Key("flush-denormals", X.BackEnd.FlushesDenormals);
    Key("approximate", X.BackEnd.Approximates);
  } else if constexpr (std::is_same_v<T, format::FileLocation>) {
    Key("file", X.File);
    Key("line", X.Line);
    Key("column", X.Column);
  } else if constexpr (std::is_same_v<T, format::Field>) {
    Key("name", X.Name);
    Key("bit-offset", X.BitOffset);
    Key("bit-width", X.BitWidth);
    Key("type", X.Type);
    Key("tag", X.Tag);
    Key("writeback", X.WriteBack);
    Key("host-local", X.HostLocal);
    Key("parameter", X.Parameter);
    Key("specialize", X.Specialize);
  } else if constexpr (std::is_same_v<T, format::Type>) {
    Key("kind", X.Kind);
    Key("name", X.Name);
    Key("size", X.Size);
    Key("align", X.Align);
    Key("element", X.Element);
    Key("count", X.Count);
    Key("fields", X.Fields);
    Key("extent", X.Contents.How);
    Key("extent-value", X.Contents.Value);
    Key("pointers", X.Contents.Pointers);
    Key("owns", X.Contents.Owns);
    Key("on-host", X.Contents.OnHost);
    Key("selector-begin", X.Selector.Begin);
    Key("selector-end", X.Selector.End);
    Key("closure", X.Closure);
    Key("conditional", X.Conditional);
    Key("union", X.Union);
    Key("key", X.Key);
    Key("mismatch", X.Mismatch);
    Key("base-offsets", X.BaseOffsets);
  } else if constexpr (std::is_same_v<T, GlobalNote>) {
    Key("global", X.Global);
    Key("lives", X.Lives);
    Key("key", X.Info.Key);
    Key("identifier", X.Info.Identifier);
    Key("name", X.Info.Name);
    Key("recipe", X.Info.Recipe);
    Key("type", X.Info.Type);
    keys(X.Info.Place, Key);
    Key("constant", X.Info.Constant);
    Key("manual", X.Info.Manual);
    Key("writeback", X.Info.WriteBack);
    Key("specialize", X.Info.Specialize);
  } else if constexpr (std::is_same_v<T, format::Argument>) {
    Key("name", X.Name);
    Key("type", X.Type);
    Key("specialize", X.Specialize);
  } else if constexpr (std::is_same_v<T, KernelNote>) {
    Key("kernel", X.Kernel);
    keys(X.Place, Key);
    Key("arguments", X.Arguments);
    Key("writeback", X.WriteBack);
  } else if constexpr (std::is_same_v<T, ClosureNote>) {
    Key("body", X.Body);
    Key("capture", X.Capture);
    Key("by-reference", X.ByReference);
  } else if constexpr (std::is_same_v<T, ContainerNote>) {
    Key("type", X.Type);
    Key("contents", X.Contents);
  } else if constexpr (std::is_same_v<T, CodeNote>) {
    Key("global", X.Global);
    Key("clang-table", X.ClangTable);
    Key("function-slots", X.FunctionSlots);
    Key("key", X.Info.Key);
    Key("identifier", X.Info.Identifier);
    Key("name", X.Info.Name);
    Key("class", X.Info.Class);
    Key("address-point", X.Info.AddressPoint);
    Key("offset", X.Info.Offset);
  } else if constexpr (std::is_same_v<T, ManifestNote>) {
    Key("architecture", X.Architecture);
    Key("bytes", X.Bytes);
  } else if constexpr (std::is_same_v<T, OverlayNote>) {
    Key("original", X.Original);
    Key("overlay", X.Overlay);
    Key("mode", X.Mode);
  } else {
    Key("function", X.Function);
    Key("early", X.Early);
    Key("limit", X.Limit);
    Key("force", X.Force);
  }
}

constexpr const char *ModuleList = "ferry.module";

/// Calls List(name, notes) for each named metadata but !ferry.module.
template <class Qualified, class Visitor>
void lists(Qualified &A, Visitor List) {
  List("ferry.types", A.Types);
  List("ferry.globals", A.Globals);
  List("ferry.kernels", A.Kernels);
  List("ferry.closures", A.Closures);
  List("ferry.containers", A.Containers);
  List("ferry.manifests", A.Manifests);
  List("ferry.overlays", A.Overlays);
  List("ferry.inline", A.Inlines);
  List("ferry.code", A.Code);
}

template <class Enum> ArrayRef<StringRef> spellings() {
  static const SmallVector<StringRef> Words = []() -> SmallVector<StringRef> {
    if constexpr (std::is_same_v<Enum, format::TypeKind>)
      return {"scalar", "pointer", "reference", "code",     "vtable",
              "array",  "record",  "choice",    "container"};
    else if constexpr (std::is_same_v<Enum, format::ContainerLayout::Rule>)
      return {"ends", "bits", "counted", "text", "fixed", "custom"};
    else if constexpr (std::is_same_v<Enum, GlobalNote::Residence>)
      return {"host", "promoted", "thread-local"};
    else if constexpr (std::is_same_v<Enum, OverlayNote::Claim>)
      return {"taint", "equivalent", "executable"};
    else
      return {"unset", "never", "always", "limit"};
  }();
  return Words;
}

struct Writer {
  LLVMContext &Context;

  Metadata *write(const std::string &Text) {
    return MDString::get(Context, Text);
  }
  template <class T> Metadata *write(const std::vector<T> &Items) {
    SmallVector<Metadata *> Operands;
    for (const T &Item : Items)
      Operands.push_back(write(Item));
    return MDTuple::get(Context, Operands);
  }
  template <class T> Metadata *write(const T &X) {
    if constexpr (std::is_pointer_v<T>) {
      return X ? ConstantAsMetadata::get(X) : nullptr;
    } else if constexpr (std::is_enum_v<T>) {
      return MDString::get(Context, spellings<T>()[static_cast<size_t>(X)]);
    } else if constexpr (std::is_integral_v<T>) {
      return ConstantAsMetadata::get(
          ConstantInt::get(Type::getInt64Ty(Context), X));
    } else {
      SmallVector<Metadata *> Operands;
      keys(X, [&](StringRef Key, const auto &Member) {
        if (isDefault(Member))
          return;
        Operands.push_back(MDString::get(Context, Key));
        Operands.push_back(write(Member));
      });
      return MDTuple::get(Context, Operands);
    }
  }

private:
  /// Whether \p X is the default of every member of its type, and so need not
  /// be written.
  template <class T> static bool isDefault(const T &X) {
    if constexpr (std::is_class_v<T>)
      return X.empty();
    else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, int64_t>)
      return !X;
    else if constexpr (std::is_same_v<T, uint32_t>)
      return X == format::None;
    else
      return false;
  }
};

struct Reader {
  bool Failed = false;

  void read(const Metadata *From, std::string &Text) {
    if (const auto *String = dyn_cast_or_null<MDString>(From))
      Text = String->getString();
    else
      Failed = true;
  }
  template <class T> void read(const Metadata *From, std::vector<T> &Items) {
    const auto *Tuple = dyn_cast_or_null<MDTuple>(From);
    Failed |= !Tuple;
    if (Tuple)
      for (const Metadata *Operand : Tuple->operands())
        read(Operand, Items.emplace_back());
  }
  template <class T> void read(const Metadata *From, T &X) {
    if constexpr (std::is_pointer_v<T>) {
      if (auto *C = mdconst::dyn_extract_or_null<Constant>(From))
        X = dyn_cast<std::remove_pointer_t<T>>(C->stripPointerCasts());
    } else if constexpr (std::is_enum_v<T>) {
      std::string Word;
      read(From, Word);
      const StringRef *Found = find(spellings<T>(), Word);
      if (Found == spellings<T>().end())
        Failed = true;
      else
        X = static_cast<T>(Found - spellings<T>().begin());
    } else if constexpr (std::is_integral_v<T>) {
      if (auto *Number = mdconst::dyn_extract_or_null<ConstantInt>(From))
        X = static_cast<T>(Number->getLimitedValue());
      else
        Failed = true;
    } else {
      const auto *Tuple = dyn_cast_or_null<MDTuple>(From);
      Failed |= !Tuple || Tuple->getNumOperands() % 2;
      if (Failed)
        return;
      keys(X, [&](StringRef Key, auto &Member) {
        for (unsigned I = 0; I < Tuple->getNumOperands(); I += 2)
          if (Tuple->getOperand(I).equalsStr(Key))
            read(Tuple->getOperand(I + 1), Member);
      });
    }
  }
};

/// Whether the types are numbered and nested as a manifest requires.
bool hasValidTypes(const Annotations &A) {
  format::Manifest Trial, Decoded;
  Trial.Types = A.Types;
  for (const GlobalNote &Note : A.Globals)
    if (Note.Lives == GlobalNote::Host || Note.Info.Type != format::None)
      Trial.Variables.push_back(Note.Info);
  for (const KernelNote &Note : A.Kernels)
    Trial.Kernels.emplace_back().Arguments = Note.Arguments;
  for (const CodeNote &Note : A.Code)
    Trial.Code.push_back(Note.Info);
  std::string Reason;
  return format::decode(format::encode(Trial), Decoded, Reason);
}

} // namespace

bool Annotations::presentIn(const llvm::Module &M) {
  const NamedMDNode *List = M.getNamedMetadata(ModuleList);
  return List && List->getNumOperands();
}

Expected<Annotations> Annotations::read(const llvm::Module &M) {
  Annotations A;
  Reader R;
  if (presentIn(M))
    R.read(M.getNamedMetadata(ModuleList)->getOperand(0), A.Module);
  if (A.Module.Version != MetadataVersion)
    return createStringError(
        "the annotations have format version %u, but this Ferry reads "
        "version %u",
        A.Module.Version, MetadataVersion);
  lists(A, [&](StringRef Name, auto &Notes) {
    if (const NamedMDNode *List = M.getNamedMetadata(Name))
      for (const MDNode *Entry : List->operands())
        R.read(Entry, Notes.emplace_back());
  });
  erase_if(A.Globals, [](auto &Note) { return !Note.Global; });
  erase_if(A.Kernels, [](auto &Note) { return !Note.Kernel; });
  erase_if(A.Closures, [](auto &Note) { return !Note.Body; });
  erase_if(A.Containers, [](auto &Note) { return !Note.Contents; });
  erase_if(A.Overlays, [](auto &Note) { return !Note.Original; });
  erase_if(A.Inlines, [](auto &Note) { return !Note.Function; });
  erase_if(A.Code, [](auto &Note) { return !Note.Global; });
  if (R.Failed || !hasValidTypes(A))
    return createStringError("the !ferry metadata is malformed");
  return A;
}

void Annotations::write(llvm::Module &M) const {
  erase(M);
  Writer W{M.getContext()};
  auto Append = [&](StringRef Name, const auto &Note) {
    M.getOrInsertNamedMetadata(Name)->addOperand(cast<MDNode>(W.write(Note)));
  };
  Append(ModuleList, Module);
  lists(*this, [&](StringRef Name, const auto &Notes) {
    for (const auto &Note : Notes)
      Append(Name, Note);
  });
}

void Annotations::erase(llvm::Module &M) {
  auto Erase = [&](StringRef Name, const auto &...) {
    if (NamedMDNode *List = M.getNamedMetadata(Name))
      M.eraseNamedMetadata(List);
  };
  Annotations Empty;
  Erase(ModuleList);
  lists(Empty, Erase);
}
