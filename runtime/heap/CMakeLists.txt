add_library(ferry_heap SHARED
  BlockTable.cpp
  DerivedHooks.cpp
  Lookup.cpp
  MallocHooks.cpp
  Mappings.cpp
  NextLibrary.cpp
  ObjectFile.cpp
  Stacks.cpp
  StartUp.cpp
  Statics.cpp
  System.cpp)
# The compiler must assume nothing of malloc and new, nor bind a call to this library's definition.
target_compile_options(ferry_heap PRIVATE -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free
                       -fsemantic-interposition -fno-plt)
target_link_libraries(ferry_heap PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Binding a symbol lazily could call malloc from within malloc. The last option undoes a default
# of some distributions, which would bind those calls too.
target_link_options(ferry_heap PRIVATE LINKER:-z,nodelete LINKER:-z,now LINKER:-Bno-symbolic)
set_target_properties(ferry_heap PROPERTIES SOVERSION 1)
install(TARGETS ferry_heap LIBRARY DESTINATION lib)
