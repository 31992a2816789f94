add_library(ferry_nvvm SHARED Library.cpp Options.cpp Reader.cpp ../libnvvm/Dialect.cpp)
target_link_libraries(ferry_nvvm PRIVATE ferry_passes ferry_format ${FERRY_LLVM_LIBRARY})
target_link_options(ferry_nvvm PRIVATE LINKER:-z,defs)
set_target_properties(ferry_nvvm PROPERTIES SOVERSION 1)

add_executable(ferry-nvvm Main.cpp)
target_link_libraries(ferry-nvvm PRIVATE ferry_nvvm ferry_llvm_headers ${FERRY_LLVM_LIBRARY})
install(TARGETS ferry_nvvm ferry-nvvm LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
