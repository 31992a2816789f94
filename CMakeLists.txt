cmake_minimum_required(VERSION 3.25)
project(Ferry VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Host variables and ordinary functions in CUDA kernels")

option(FERRY_WERROR "Treat warnings as errors" OFF)
option(FERRY_ASSERTIONS "Keep assertions in an optimized build" OFF)

if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/Subproject.cmake)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(cmake/Dependencies.cmake)

# The build tree is laid out like an installation, so the tests can use either. The expression
# keeps a generator with several configurations from adding a folder for each.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)

add_compile_options(-Wall -Wextra $<$<BOOL:${FERRY_WERROR}>:-Werror>
                    $<$<BOOL:${FERRY_ASSERTIONS}>:-UNDEBUG>)
# GCC finds these in Clang's headers once it has inlined them.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull;-Wno-uninitialized>")
# Without inlining, GCC 12 takes LLVM's placement new and delete for a mismatched pair.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
add_compile_definitions(FERRY_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

add_subdirectory(runtime)
add_subdirectory(llvm-passes)
add_subdirectory(runtime/jit)
add_subdirectory(clang-plugin)
add_subdirectory(tools/ferry-manifest)
add_subdirectory(tools/ferry-nvvm)
add_subdirectory(tools/libnvvm)
add_subdirectory(tools/session)
add_subdirectory(tools/ferry-repl)
add_subdirectory(tools/ferry-kernel)
add_subdirectory(tools/ferry-doctor)
include(cmake/Package.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Archives.cmake)
else()
  include(${PROJECT_BINARY_DIR}/lib/cmake/Ferry/FerryConfig.cmake)
endif()
