// The writer makes the very bytes that NVIDIA's fatbinary does. That of CUDA 12
// drops the first line of PTX, so it is empty here.
// RUN: clang++ -I%{source} %s %{source}/runtime/format/FatbinWriter.cpp -o %t
// RUN: printf '\n.version 8.8\n.target sm_90\n.address_size 64\n.visible .entry k()\n{\nret;\n}\n\n' > %t.ptx
// DEFINE: %{sm} = 90
// DEFINE: %{same} = ptxas -arch=sm_%{sm} %t.ptx -o %t.cubin && %t sm_90 %t.ptx sm_%{sm} %t.cubin > %t.ours \
// DEFINE:   && fatbinary -64 --compress=false --create %t.theirs --image3=kind=elf,sm=%{sm},file=%t.cubin \
// DEFINE:        --image3=kind=ptx,sm=90,file=%t.ptx && cmp %t.ours %t.theirs
// RUN: %{same}
// REDEFINE: %{sm} = 90a
// RUN: %{same}
// REDEFINE: %{sm} = 100f
// RUN: %{same}
// REDEFINE: %{sm} = 120
// RUN: %{same}
#include "runtime/format/Fatbin.h"

#include <fstream>
#include <iostream>
#include <sstream>

int main(int, char **Words) {
  std::stringstream PTX, Cubin;
  PTX << std::ifstream(Words[2]).rdbuf();
  Cubin << std::ifstream(Words[4]).rdbuf();
  std::string Fatbin, Error;
  bool Fine = ferry::format::writeFatbin(
      {{Words[3], Cubin.str()}, {Words[1], PTX.str()}}, Fatbin, Error);
  std::cout << Fatbin;
  return !Fine;
}
