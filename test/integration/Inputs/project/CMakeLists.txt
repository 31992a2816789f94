cmake_minimum_required(VERSION 3.25)
project(User LANGUAGES CXX CUDA)
find_package(Ferry REQUIRED)

add_library(kernels ${KIND} kernels.cu scale.cu)
set_target_properties(kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(kernels PRIVATE -Wall -Werror)
ferry_enable(kernels ${OPTIONS})
if(SEPARABLE)
  set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON
                                           CUDA_RESOLVE_DEVICE_SYMBOLS ON)
  target_compile_definitions(kernels PRIVATE SEPARABLE)
endif()

add_executable(user main.cpp)
target_link_libraries(user kernels)
