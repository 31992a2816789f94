add_library(ferry_heap SHARED
  BlockTable.cpp
  DerivedHooks.cpp
  Holds.cpp
  Lookup.cpp
  MallocHooks.cpp
  Mappings.cpp
  NextLibrary.cpp
  ObjectFile.cpp
  Protection.cpp
  Stacks.cpp
  StartUp.cpp
  Statics.cpp
  System.cpp)
# The compiler must not remove a call of malloc, or turn one into a call of another hook.
target_compile_options(ferry_heap PRIVATE -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free
                       -fno-builtin-realloc -fno-plt)
# These functions call each other, and the program may have replaced any of them.
set_source_files_properties(DerivedHooks.cpp PROPERTIES COMPILE_OPTIONS -fsemantic-interposition)
target_link_libraries(ferry_heap PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Binding a symbol lazily could call malloc from within malloc. The last option undoes a default
# of some distributions, which would bind those calls too.
target_link_options(ferry_heap PRIVATE LINKER:-z,nodelete LINKER:-z,now LINKER:-Bno-symbolic)
set_target_properties(ferry_heap PROPERTIES SOVERSION 1)
install(TARGETS ferry_heap LIBRARY DESTINATION lib)
