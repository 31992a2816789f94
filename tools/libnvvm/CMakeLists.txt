# The library has no LLVM in it. What needs LLVM runs in the program beside it.
add_library(ferry_libnvvm SHARED Api.cpp Dialect.cpp Lowered.cpp RealLibrary.cpp)
target_compile_definitions(ferry_libnvvm PRIVATE FERRY_CUDA_ROOT="${FERRY_CUDA_ROOT}")
target_link_libraries(ferry_libnvvm PRIVATE ${CMAKE_DL_LIBS})
target_link_options(ferry_libnvvm PRIVATE LINKER:-z,defs LINKER:-Bsymbolic
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(ferry_libnvvm PROPERTIES OUTPUT_NAME nvvm SOVERSION 4
                      LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/ferry>)

add_executable(ferry-nvvm-worker Worker.cpp)
target_link_libraries(ferry-nvvm-worker PRIVATE ferry_nvvm)
set_target_properties(ferry-nvvm-worker PROPERTIES INSTALL_RPATH "$ORIGIN/..;${CMAKE_INSTALL_RPATH}"
                      RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/ferry>)
install(TARGETS ferry_libnvvm ferry-nvvm-worker LIBRARY DESTINATION lib/ferry
        RUNTIME DESTINATION lib/ferry)
