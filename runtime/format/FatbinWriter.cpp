//===- FatbinWriter.cpp - Put device images in a fatbin -------------------===//

#include "runtime/format/Fatbin.h"

#include "runtime/format/FatbinLayout.h"

#include <charconv>
#include <elf.h>

using namespace ferry::format;

namespace {

/// Takes a number off the start of \p Text. Gives 0 if there is none.
uint32_t takeNumber(std::string_view &Text) {
  uint32_t Number = 0;
  Text.remove_prefix(
      std::from_chars(Text.data(), Text.data() + Text.size(), Number).ptr -
      Text.data());
  return Number;
}

/// What follows the first line of PTX that starts with \p Directive.
std::string_view after(std::string_view PTX, std::string_view Directive) {
  auto Trim = [](std::string_view &Text) {
    Text.remove_prefix(
        std::min(Text.find_first_not_of(" \t\r\n"), Text.size()));
  };
  for (Trim(PTX); !PTX.empty(); Trim(PTX)) {
    if (PTX.substr(0, Directive.size()) == Directive) {
      PTX.remove_prefix(Directive.size());
      Trim(PTX);
      break;
    }
    PTX.remove_prefix(std::min(PTX.find('\n'), PTX.size()));
  }
  return PTX;
}

/// Checks that all the sections of a cubin are in it, and finds the one that
/// says which later GPUs can run it.
bool readCubin(std::string_view Bytes, uint32_t &Architecture,
               std::string_view &Compatibility) {
  constexpr uint32_t CompatibilitySection = SHT_LOPROC + 0x86;
  auto Holds = [&](uint64_t Offset, uint64_t Size) {
    return Offset <= Bytes.size() && Size <= Bytes.size() - Offset;
  };
  Elf64_Ehdr File;
  if (!peek(Bytes, File) || File.e_ident[EI_CLASS] != ELFCLASS64 ||
      File.e_machine != EM_CUDA ||
      !Holds(File.e_shoff, File.e_shnum * sizeof(Elf64_Shdr)) ||
      !Holds(File.e_phoff, File.e_phnum * sizeof(Elf64_Phdr)))
    return false;
  Architecture =
      File.e_flags >> (File.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
  for (size_t I = 0; I < File.e_shnum; ++I) {
    Elf64_Shdr Section = {};
    peek(Bytes.substr(File.e_shoff + I * sizeof Section), Section);
    // NVIDIA's own kinds of section may have a size and no bytes.
    bool HasBytes =
        Section.sh_type == CompatibilitySection ||
        (Section.sh_type != SHT_NOBITS && Section.sh_type < SHT_LOPROC);
    if (HasBytes && !Holds(Section.sh_offset, Section.sh_size))
      return false;
    if (Section.sh_type == CompatibilitySection)
      Compatibility = Bytes.substr(Section.sh_offset, Section.sh_size);
  }
  return true;
}

template <class T> void append(std::string &To, const T &Value) {
  To.append(reinterpret_cast<const char *>(&Value), sizeof Value);
}

void pad(std::string &Bytes) { Bytes.resize((Bytes.size() + 7) / 8 * 8); }

bool isELF(std::string_view Bytes) {
  return Bytes.substr(0, SELFMAG) == ELFMAG;
}

/// \returns what is wrong with \p Given, or null.
const char *addEntry(const NewImage &Given, std::string &To) {
  std::string_view Name = Given.Architecture;
  if (Name.substr(0, 3) != "sm_")
    return "names no architecture such as sm_90";
  Name.remove_prefix(3);
  EntryHeader Entry = {};
  Entry.Version = 0x101;
  Entry.Architecture = takeNumber(Name);
  if (!Name.empty() && Name != "a" && Name != "f")
    return "names no architecture such as sm_90";
  Entry.Flags = For64BitLinux | (Name == "a"   ? uint64_t(OneArchitecture)
                                 : Name == "f" ? uint64_t(OneFamily)
                                               : 0);

  std::string Payload(Given.Bytes), Options;
  auto AddOptions = [&](std::string_view Text) {
    Entry.OptionsOffset = sizeof Entry;
    append(Options, uint32_t(sizeof Entry + 8));
    append(Options, uint32_t(Text.size()));
    (Options += '\0') += Text;
    pad(Options);
  };
  uint32_t Actual = 0;
  if (isELF(Given.Bytes)) {
    std::string_view Compatibility;
    if (!readCubin(Given.Bytes, Actual, Compatibility))
      return "is a truncated cubin, or another kind of ELF file";
    Entry.Kind = CubinEntry;
    Entry.ToolVersion = 1 << 16 | uint8_t(Given.Bytes[EI_ABIVERSION]);
    if (Actual >= 100 && !Compatibility.empty()) {
      Entry.Flags |= HasCompatibility;
      AddOptions(Compatibility);
    }
  } else {
    std::string_view Version = after(Given.Bytes, ".version"),
                     Target = after(Given.Bytes, ".target");
    if (Version.empty() || Target.substr(0, 3) != "sm_")
      return "is neither a cubin nor PTX";
    Target.remove_prefix(3);
    Actual = takeNumber(Target);
    Entry.Kind = PTXEntry;
    Entry.ToolVersion = takeNumber(Version) << 16;
    Version.remove_prefix(!Version.empty());
    Entry.ToolVersion |= takeNumber(Version);
    AddOptions("");
    // The driver reads up to a zero, whatever the length.
    Payload += '\0';
  }
  if (!Actual || Actual != Entry.Architecture)
    return "is compiled for another architecture";

  pad(Payload);
  Entry.HeaderSize = sizeof Entry + Options.size();
  Entry.PaddedSize = Payload.size();
  append(To, Entry);
  (To += Options) += Payload;
  return nullptr;
}

} // namespace

bool ferry::format::writeFatbin(const std::vector<NewImage> &Images,
                                std::string &Fatbin, std::string &Error) {
  std::string Entries;
  for (size_t I = 0; I < Images.size(); ++I) {
    if (const char *Problem = addEntry(Images[I], Entries)) {
      Error = "image " + std::to_string(I) + " ('" +
              std::string(Images[I].Architecture) + "') " + Problem;
      return false;
    }
  }
  if (Images.empty()) {
    Error = "a fatbin needs an image";
    return false;
  }
  Fatbin.clear();
  append(Fatbin,
         FatbinHeader{FatbinMagic, 1, sizeof(FatbinHeader), Entries.size()});
  Fatbin += Entries;
  return true;
}

bool ferry::format::isWholeImage(std::string_view Bytes, bool IsPTX) {
  uint32_t Architecture = 0;
  std::string_view Compatibility;
  return IsPTX ? Bytes.find('\0') != std::string_view::npos
               : isELF(Bytes) && readCubin(Bytes, Architecture, Compatibility);
}
