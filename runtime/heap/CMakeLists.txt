add_library(ferry_heap_objects OBJECT
  BlockTable.cpp
  CudaCalls.cpp
  DeferredSignals.cpp
  DerivedHooks.cpp
  Guards.cpp
  Holds.cpp
  HostCall.cpp
  LargeBlocks.cpp
  Lookup.cpp
  MallocHooks.cpp
  Mappings.cpp
  MpiCalls.cpp
  NextLibrary.cpp
  ObjectFile.cpp
  Pins.cpp
  Protection.cpp
  ServiceThreads.cpp
  Signals.cpp
  Stacks.cpp
  StartUp.cpp
  Statics.cpp
  System.cpp
  SystemCalls.cpp)
# The compiler must not remove a call of malloc, or turn one into a call of another hook.
target_compile_options(ferry_heap_objects PUBLIC -fno-builtin-malloc -fno-builtin-calloc
                       -fno-builtin-free -fno-builtin-realloc -fno-plt)
# These functions call each other, and the program may have replaced any of them.
set_source_files_properties(DerivedHooks.cpp PROPERTIES COMPILE_OPTIONS -fsemantic-interposition)
target_link_libraries(ferry_heap_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
# Binding a symbol lazily could call malloc from within malloc. The last option undoes a default
# of some distributions, which would bind those calls too.
target_link_options(ferry_heap_objects PUBLIC LINKER:-z,nodelete LINKER:-z,now
                    LINKER:-Bno-symbolic)

add_library(ferry_heap SHARED CallHooks.cpp)
target_link_libraries(ferry_heap PRIVATE ferry_heap_objects)
set_target_properties(ferry_heap PROPERTIES SOVERSION 1)
install(TARGETS ferry_heap LIBRARY DESTINATION lib)

# Programs link against this, and load the other. CallHooks.cpp says why.
add_library(ferry_heap_link MODULE)
target_link_libraries(ferry_heap_link PRIVATE ferry_heap_objects)
target_link_options(ferry_heap_link PRIVATE LINKER:-soname,libferry_heap.so.1)
set_target_properties(ferry_heap_link PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ferry)
add_dependencies(ferry_heap ferry_heap_link)
install(TARGETS ferry_heap_link LIBRARY DESTINATION lib/ferry)
