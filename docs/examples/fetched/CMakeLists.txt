cmake_minimum_required(VERSION 3.25)
project(Heat LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(Ferry GIT_REPOSITORY ${FERRY_URL} GIT_TAG main)
FetchContent_MakeAvailable(Ferry)
include(${ferry_SOURCE_DIR}/cmake/FerryToolchain.cmake)
enable_language(CUDA)

add_executable(heat ../heat.cu)
ferry_enable(heat)
