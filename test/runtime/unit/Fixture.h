// A plan that a test writes by hand, and a launch of it on a fake device.
#pragma once

#include "runtime/capture/GraphWalker.h"
#include "runtime/capture/WriteBack.h"

#include <optional>

using namespace ferry;
using namespace ferry::rt;
using format::Interval;
using format::Route;

/// Defines a test, whose body is a member function of a new Fixture.
#define TEST(Name)                                                             \
  namespace {                                                                  \
  struct Name : Fixture {                                                      \
    void run();                                                                \
  };                                                                           \
  const bool Name##Added = addTest(#Name, [] { Name().run(); });               \
  }                                                                            \
  void Name::run()
#define EXPECT(...)                                                            \
  ((__VA_ARGS__) ? void() : fail(__FILE__, __LINE__, #__VA_ARGS__))

bool addTest(const char *Name, void (*Run)());
[[noreturn]] void fail(const char *File, int Line, const char *Condition);

template <class T> const char *bytesOf(const T *Object) {
  return reinterpret_cast<const char *>(Object);
}

class Fixture {
public:
  Fixture();

  // Each of these adds a type to the manifest, and returns its index.
  uint32_t plain(uint64_t Size, uint64_t Align = 4);
  /// A struct of these fields, each at the next free byte.
  uint32_t record(std::vector<format::Field> Fields);
  uint32_t pointerTo(uint32_t Element);
  uint32_t referenceTo(uint32_t Element);
  uint32_t vectorOf(uint32_t Element);
  /// A view: a pointer to the elements, and then their number.
  uint32_t spanOf(uint32_t Element);

  /// Adds a node for an object of \p Type, of which the kernel reads \p Bytes.
  uint32_t reads(uint32_t Type, std::optional<Interval> Bytes = {});
  /// Adds a node for an array of \p Type, whose elements the kernel indexes.
  uint32_t indexes(uint32_t Type);
  /// Says that the kernel also writes \p Bytes of \p Node, which it returns.
  uint32_t writes(uint32_t Node, std::optional<Interval> Bytes = {});
  /// Says that the pointer of \p Type at \p Offset in \p From leads to \p To.
  format::Link &link(uint32_t From, uint32_t Type, uint64_t Offset, uint32_t To,
                     const char *Path = "");
  /// Makes the host variable at \p Address a root.
  format::Variable &variable(const char *Name, const void *Address,
                             uint32_t Node, Route Kind = Route::Buffer,
                             uint32_t FrameOffset = 0);
  /// Makes \p Vector a root, whose elements the node \p Elements describes.
  format::Variable &vectorVariable(const char *Name, const void *Vector,
                                   uint32_t Elements);
  /// Makes \p Pointer a root, which leads to the node \p Pointee.
  format::Variable &pointerVariable(const char *Name, const void *Pointer,
                                    uint32_t Pointee);

  // Each of these runs the phases up to the one that it names.
  void addRoots();
  cudaError_t walk(GraphWalker::Purpose For = GraphWalker::Purpose::Launch);
  void place(size_t Prefix = 0);
  void upload(const std::string &Prefix = "");
  /// Writes back, after upload().
  cudaError_t finish();

  const CaptureGraph &graph() const { return Walker.graph(); }
  const HostRegion &region(RegionId Id) const { return graph().Regions.at(Id); }
  /// What the kernel sees in place of the root \p Id, after upload().
  template <class T> T &onDevice(RegionId Id) {
    return *reinterpret_cast<T *>(Packer.deviceAddress(Id));
  }
  bool isInBuffer(const void *Address) const;
  /// Whether \p Result is a refusal, and its message has \p Words.
  static bool isRefusal(cudaError_t Result, const char *Words);

  /// What the fake CUDA runtime reports as the program's own device memory.
  static inline int DeviceArray[8];

  format::Manifest Manifest;
  format::Kernel Kernel;
  const uint32_t Int = plain(sizeof(int));
  char Frame[64] = {};
  GraphWalker Walker;
  Placement Layout;
  BufferPacker Packer;

private:
  uint32_t addType(format::TypeKind Kind, uint64_t Size, uint32_t Element);

  std::vector<uint32_t> TypeOfNode;
  std::vector<format::VariableRecord> Records;
  format::ImageRecord Image = {};
  std::optional<Plan> ThePlan;
  DeviceContext *Context = nullptr;
  /// Exactly as long as the placement asks for, so that ASan checks its size.
  std::unique_ptr<char, void (*)(char *)> Allocation{nullptr, nullptr};
};
