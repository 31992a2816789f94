# Finds Clang 22, LLVM 22 and the CUDA Toolkit, and wraps each in a target.

function(_ferry_is_llvm_22 result program)
  execute_process(COMMAND ${program} --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version MATCHES "^22\\.")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# The first on PATH wins, so that an active conda environment or module comes before the system.
find_program(FERRY_LLVM_CONFIG NAMES llvm-config-22 llvm-config NAMES_PER_DIR
             PATHS /usr/lib/llvm-22/bin VALIDATOR _ferry_is_llvm_22)
if(FERRY_LLVM_CONFIG)
  execute_process(COMMAND ${FERRY_LLVM_CONFIG} --version --prefix
                  OUTPUT_VARIABLE llvm_facts OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT llvm_facts MATCHES "^(22\\.[^\n]*)\n(.*)$")
  message(FATAL_ERROR "Ferry needs Clang and LLVM 22. On Debian, install clang-22, "
                      "clang-tools-22, libclang-22-dev, llvm-22-dev and llvm-22-tools. Elsewhere, "
                      "run tools/bootstrap, or set FERRY_LLVM_CONFIG to their llvm-config.")
endif()
set(FERRY_LLVM_VERSION ${CMAKE_MATCH_1})
set(FERRY_LLVM_PREFIX ${CMAKE_MATCH_2})

# Ferry derives from Clang's classes, so it needs the symbols of their type information.
execute_process(COMMAND ${FERRY_LLVM_CONFIG} --has-rtti
                OUTPUT_VARIABLE llvm_has_rtti OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT llvm_has_rtti STREQUAL "YES")
  message(FATAL_ERROR "The LLVM at ${FERRY_LLVM_PREFIX} was built without RTTI. Use Debian's or "
                      "conda-forge's, or build it with -DLLVM_ENABLE_RTTI=ON.")
endif()

find_path(FERRY_CLANG_INCLUDE_DIR clang/Sema/Sema.h HINTS ${FERRY_LLVM_PREFIX}/include REQUIRED)
find_library(FERRY_LLVM_LIBRARY NAMES LLVM-22 LLVM HINTS ${FERRY_LLVM_PREFIX}/lib REQUIRED)
find_library(FERRY_CLANG_LIBRARY NAMES clang-cpp libclang-cpp.so.22.1
             HINTS ${FERRY_LLVM_PREFIX}/lib REQUIRED)
find_program(FERRY_CLANG clang++ HINTS ${FERRY_LLVM_PREFIX}/bin REQUIRED)

# The plugins take LLVM's code from the program that loads them. LLVM's own include folder can
# hold more, such as libc++abi's <cxxabi.h>, which would hide libstdc++'s. So the compiler gets a
# folder with links to LLVM's and Clang's headers alone.
set(llvm_headers ${PROJECT_BINARY_DIR}/llvm-headers)
file(MAKE_DIRECTORY ${llvm_headers})
foreach(folder ${FERRY_LLVM_PREFIX}/include/llvm ${FERRY_LLVM_PREFIX}/include/llvm-c
               ${FERRY_CLANG_INCLUDE_DIR}/clang ${FERRY_CLANG_INCLUDE_DIR}/clang-c)
  get_filename_component(name ${folder} NAME)
  file(CREATE_LINK ${folder} ${llvm_headers}/${name} SYMBOLIC)
endforeach()
add_library(ferry_llvm_headers INTERFACE)
target_include_directories(ferry_llvm_headers SYSTEM INTERFACE ${llvm_headers})

include(${CMAKE_CURRENT_LIST_DIR}/FerryToolkit.cmake)
# A build folder keeps its toolkit until another is named.
_ferry_find_toolkit(cuda_root ${FERRY_CUDA_ROOT})
if(NOT cuda_root)
  message(FATAL_ERROR "Ferry needs the CUDA Toolkit, ${FERRY_OLDEST_CUDA} or later, with the headers "
                      "of cuRAND. Set CUDA_PATH to one, or let tools/bootstrap install one.")
endif()
# The usual link outlives an upgrade, and is there on the machines that a package goes to.
get_filename_component(usual_cuda /usr/local/cuda REALPATH)
if(cuda_root STREQUAL usual_cuda)
  set(cuda_root /usr/local/cuda)
endif()
set(FERRY_CUDA_ROOT ${cuda_root} CACHE INTERNAL "The CUDA Toolkit of this build")
_ferry_toolkit_version(${FERRY_CUDA_ROOT} FERRY_CUDA_VERSION)
string(REGEX MATCH "^[0-9]+" FERRY_CUDA_MAJOR ${FERRY_CUDA_VERSION})
_ferry_toolkit_headers(${FERRY_CUDA_ROOT} FERRY_CUDA_TARGET_DIR)
set(FERRY_CUDA_LIBRARY_DIR ${FERRY_CUDA_TARGET_DIR}/lib64)
if(NOT EXISTS ${FERRY_CUDA_LIBRARY_DIR})
  set(FERRY_CUDA_LIBRARY_DIR ${FERRY_CUDA_TARGET_DIR}/lib)
endif()
message(STATUS "Ferry uses LLVM ${FERRY_LLVM_VERSION} at ${FERRY_LLVM_PREFIX}, and CUDA "
               "${FERRY_CUDA_VERSION} at ${FERRY_CUDA_ROOT}")
add_library(ferry_cuda_headers INTERFACE)
target_include_directories(ferry_cuda_headers SYSTEM INTERFACE ${FERRY_CUDA_TARGET_DIR}/include)

find_package(Threads REQUIRED)
# A conda environment has Boost beside LLVM.
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context
             HINTS ${BOOST_ROOT} $ENV{BOOST_ROOT} ${BOOSTROOT} $ENV{BOOSTROOT} ${FERRY_LLVM_PREFIX})

# An installation must find LLVM and Boost as well. CMake leaves a folder out of its RPATH if that
# is inside the source or build tree, where tools/bootstrap puts conda's packages, or if the
# compiler links from it unasked, as conda's does.
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
get_target_property(boost_library Boost::context LOCATION)
foreach(library ${FERRY_LLVM_LIBRARY} ${boost_library})
  get_filename_component(folder ${library} DIRECTORY)
  if(NOT folder MATCHES "^(/usr)?/lib(64|/x86_64-linux-gnu)?$")
    list(APPEND CMAKE_INSTALL_RPATH ${folder})
    list(APPEND CMAKE_BUILD_RPATH ${folder})
  endif()
endforeach()
