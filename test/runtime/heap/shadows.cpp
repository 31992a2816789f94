// The host's shadow of a device variable is not static data, but its neighbors
// are.
// RUN: %{heap} %s -o %t && %t
// RUN: %{heap} %s -s -o %t && %t
// RUN: %{heap} %s -s -no-pie -fno-pic -o %t && %t
#include "extents.h"

// The linker keeps these sections in this order, with no space between them.
[[gnu::section("lower")]] char Lower[64] = {1};
[[gnu::section("ferry_shadows")]] char First[64], Second[64];
[[gnu::section("ferry_shadows_not")]] char Upper[64] = {1};

int main() {
  EXPECT(uintptr_t(Lower) + 64 == uintptr_t(First));
  EXPECT(uintptr_t(Second) + 64 == uintptr_t(Upper));
  for (char *Pointer : {First, First + 1, Second, Second + 63})
    EXPECT(is(find(Pointer), Extent::Shadow, First, 128) &&
           !find(Pointer).isLive());
  EXPECT(is(find(Lower + 63), Extent::Static, Lower, 64));
  EXPECT(is(find(Upper), Extent::Static, Upper, 64));
}
