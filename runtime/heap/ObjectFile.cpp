//===- ObjectFile.cpp - The variables of a program or library -------------===//
//
// The loader maps neither the section headers nor .symtab, so they are read
// from the file. That may have been replaced since, or be damaged.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/ObjectFile.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace ferry::heap;

namespace {

/// The contents of a file, which are empty if it cannot be read.
class MappedFile {
public:
  explicit MappedFile(const char *Path) {
    int Descriptor = open(Path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (Descriptor < 0)
      return;
    struct stat Status;
    if (fstat(Descriptor, &Status) == 0 && S_ISREG(Status.st_mode))
      Data = static_cast<char *>(mapRawFile(Descriptor, Status.st_size));
    if (Data)
      Size = Status.st_size;
    close(Descriptor);
  }
  ~MappedFile() {
    if (Data)
      unmapRaw(Data, Size);
  }
  MappedFile(const MappedFile &) = delete;
  MappedFile &operator=(const MappedFile &) = delete;

  /// The array is empty if the file does not hold all of it.
  template <typename T> ArrayView<T> array(size_t Offset, size_t Count) const {
    if (Offset >= Size || Count > (Size - Offset) / sizeof(T) ||
        Offset % alignof(T))
      return {};
    return {reinterpret_cast<const T *>(Data + Offset), Count};
  }

  bool holds(size_t Offset, const void *Bytes, size_t Count) const {
    const char *Stored = array<char>(Offset, Count).Data;
    return Stored && std::memcmp(Stored, Bytes, Count) == 0;
  }

private:
  char *Data = nullptr;
  size_t Size = 0;
};

} // namespace

static bool hasBuildId(Range Notes, size_t Alignment) {
  for (Address At = Notes.Begin; At + sizeof(Elf64_Nhdr) <= Notes.End;) {
    const auto &Note = *pointerTo<const Elf64_Nhdr>(At);
    if (Note.n_type == NT_GNU_BUILD_ID && Note.n_namesz == sizeof "GNU")
      return true;
    At = alignUp(At + sizeof Note + Note.n_namesz, Alignment);
    At = alignUp(At + Note.n_descsz, Alignment);
  }
  return false;
}

/// Compares the build IDs or, if there is none, all that is read-only.
static bool isFileOf(const MappedFile &File, const Elf64_Ehdr &Header,
                     const dl_phdr_info &Object) {
  if (!File.holds(Header.e_phoff, Object.dlpi_phdr,
                  Object.dlpi_phnum * sizeof(Elf64_Phdr)))
    return false;
  auto IsSame = [&](const Elf64_Phdr &Segment) {
    return File.holds(Segment.p_offset,
                      pointerTo(segmentRange(Object, Segment).Begin),
                      Segment.p_filesz);
  };
  for (const Elf64_Phdr &Segment : segmentsOf(Object))
    if (Segment.p_type == PT_NOTE &&
        hasBuildId(segmentRange(Object, Segment), Segment.p_align == 8 ? 8 : 4))
      return IsSame(Segment);
  for (const Elf64_Phdr &Segment : segmentsOf(Object))
    if (Segment.p_type == PT_LOAD &&
        (Segment.p_flags & (PF_R | PF_W)) == PF_R && !IsSame(Segment))
      return false;
  return true;
}

static ArrayView<Elf64_Shdr> sectionsOf(const MappedFile &File,
                                        const dl_phdr_info &Object) {
  const Elf64_Ehdr *Header = File.array<Elf64_Ehdr>(0, 1).Data;
  if (!Header || Header->e_shentsize != sizeof(Elf64_Shdr) ||
      !isFileOf(File, *Header, Object))
    return {};
  return File.array<Elf64_Shdr>(Header->e_shoff, Header->e_shnum);
}

/// The sections with shadows of device variables. Stripping a file leaves the
/// names of its sections.
static std::vector<Range> shadowsOf(const MappedFile &File,
                                    ArrayView<Elf64_Shdr> Sections,
                                    Address Base) {
  using ferry::format::ShadowSection;
  if (!Sections.Size)
    return {};
  size_t Names = File.array<Elf64_Ehdr>(0, 1).Data->e_shstrndx;
  if (Names >= Sections.Size)
    return {};
  std::vector<Range> Shadows;
  for (const Elf64_Shdr &Section : Sections) {
    Address Begin = Base + Section.sh_addr;
    if (Section.sh_flags & SHF_ALLOC &&
        File.holds(Sections.Data[Names].sh_offset + Section.sh_name,
                   ShadowSection, sizeof ShadowSection))
      Shadows.push_back({Begin, Begin + Section.sh_size});
  }
  return Shadows;
}

/// Sorts \p Ranges, and joins those that overlap.
static void makeDisjoint(std::vector<Range> &Ranges) {
  std::sort(Ranges.begin(), Ranges.end(),
            [](Range A, Range B) { return A.Begin < B.Begin; });
  size_t Kept = 0;
  for (Range Bytes : Ranges) {
    if (Bytes.Begin >= Bytes.End)
      continue;
    if (Kept && Bytes.Begin < Ranges[Kept - 1].End)
      Ranges[Kept - 1].End = std::max(Ranges[Kept - 1].End, Bytes.End);
    else
      Ranges[Kept++] = Bytes;
  }
  Ranges.resize(Kept);
}

static std::vector<Range> variablesOf(const MappedFile &File,
                                      ArrayView<Elf64_Shdr> Sections,
                                      Address Base) {
  std::vector<Range> Variables;
  for (const Elf64_Shdr &Table : Sections) {
    if (Table.sh_type != SHT_SYMTAB && Table.sh_type != SHT_DYNSYM)
      continue;
    for (const Elf64_Sym &Symbol : File.array<Elf64_Sym>(
             Table.sh_offset, Table.sh_size / sizeof(Elf64_Sym))) {
      Address Begin = Base + Symbol.st_value;
      if (ELF64_ST_TYPE(Symbol.st_info) == STT_OBJECT &&
          Symbol.st_shndx != SHN_UNDEF && Symbol.st_shndx != SHN_ABS)
        Variables.push_back({Begin, Begin + Symbol.st_size});
    }
  }
  makeDisjoint(Variables);
  return Variables;
}

/// The sections that hold data, or else the segments that may.
static std::vector<Range> dataAreas(const dl_phdr_info &Object,
                                    ArrayView<Elf64_Shdr> Sections) {
  std::vector<Range> Areas;
  for (const Elf64_Shdr &Section : Sections) {
    Address Begin = Object.dlpi_addr + Section.sh_addr;
    if ((Section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR | SHF_TLS)) == SHF_ALLOC)
      Areas.push_back({Begin, Begin + Section.sh_size});
  }
  if (Areas.empty()) {
    // Without a read-only segment of their own, constants lie with the code.
    ArrayView<Elf64_Phdr> Segments = segmentsOf(Object);
    bool CodeIsApart =
        std::any_of(Segments.begin(), Segments.end(), [](const Elf64_Phdr &S) {
          return S.p_type == PT_LOAD && S.p_flags == PF_R;
        });
    for (const Elf64_Phdr &Segment : Segments)
      if (Segment.p_type == PT_LOAD &&
          !(CodeIsApart && Segment.p_flags == (PF_R | PF_X)))
        Areas.push_back(segmentRange(Object, Segment));
  }
  makeDisjoint(Areas);
  return Areas;
}

/// The readable segments, divided where the loader has made them read-only.
static std::vector<DataPiece> readableParts(const dl_phdr_info &Object) {
  Range Relro;
  for (const Elf64_Phdr &Segment : segmentsOf(Object))
    if (Segment.p_type == PT_GNU_RELRO)
      Relro = segmentRange(Object, Segment);
  std::vector<DataPiece> Parts;
  for (const Elf64_Phdr &Segment : segmentsOf(Object)) {
    if (Segment.p_type != PT_LOAD || !(Segment.p_flags & PF_R))
      continue;
    auto [Begin, End] = segmentRange(Object, Segment);
    Address First = std::clamp(Relro.Begin, Begin, End);
    Address Last = std::clamp(Relro.End, Begin, End);
    bool Writable = Segment.p_flags & PF_W;
    Parts.insert(Parts.end(), {{{Begin, First}, Writable},
                               {{First, Last}, false},
                               {{Last, End}, Writable}});
  }
  return Parts;
}

/// Appends the variables in \p Area, and the gaps around them.
static void divide(DataPiece Area, const std::vector<Range> &Variables,
                   std::vector<DataPiece> &Pieces) {
  auto Variable =
      std::partition_point(Variables.begin(), Variables.end(),
                           [&](Range V) { return V.End <= Area.Begin; });
  Address At = Area.Begin;
  auto CutAt = [&](Address End, bool IsNamed = false) {
    End = std::min(End, Area.End);
    if (End <= At)
      return;
    Pieces.push_back({{At, End}, Area.Writable, /*IsShadow=*/false, IsNamed});
    At = End;
  };
  for (; Variable != Variables.end() && Variable->Begin < Area.End;
       ++Variable) {
    // The linker may store a named string as the tail of a literal. Then the
    // gap before it does not end with a null.
    if (Area.Writable || Variable->Begin <= At ||
        *pointerTo(Variable->Begin - 1) == 0)
      CutAt(Variable->Begin);
    CutAt(Variable->End, /*IsNamed=*/true);
  }
  CutAt(Area.End);
}

std::vector<DataPiece> ferry::heap::readDataPieces(const dl_phdr_info &Object) {
  MappedFile File(*Object.dlpi_name ? Object.dlpi_name : "/proc/self/exe");
  ArrayView<Elf64_Shdr> Sections = sectionsOf(File, Object);
  std::vector<Range> Variables = variablesOf(File, Sections, Object.dlpi_addr);
  std::vector<Range> Areas = dataAreas(Object, Sections);
  std::vector<Range> Shadows = shadowsOf(File, Sections, Object.dlpi_addr);

  std::vector<DataPiece> Pieces;
  for (DataPiece Part : readableParts(Object))
    for (Range Area : Areas) {
      Range Common = {std::max(Part.Begin, Area.Begin),
                      std::min(Part.End, Area.End)};
      if (Common.Begin >= Common.End)
        continue;
      if (std::any_of(Shadows.begin(), Shadows.end(),
                      [&](Range S) { return S.contains(Common.Begin); }))
        Pieces.push_back({Common, Part.Writable, /*IsShadow=*/true});
      else
        divide({Common, Part.Writable}, Variables, Pieces);
    }
  return Pieces;
}
