# An archive, so that test/fuzz/ptx.cpp can link it too.
add_library(ferry_sim_ptx STATIC
  AsyncInstructions.cpp
  BitInstructions.cpp
  ComparisonInstructions.cpp
  Emitter.cpp
  Expand.cpp
  FloatFormats.cpp
  FloatInstructions.cpp
  Forms.cpp
  IntegerInstructions.cpp
  Intrinsics.cpp
  MemoryInstructions.cpp
  Parser.cpp
  ThreadInstructions.cpp)
target_link_libraries(ferry_sim_ptx PRIVATE ferry_llvm_headers)
