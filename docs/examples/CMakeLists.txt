cmake_minimum_required(VERSION 3.25)
project(Heat LANGUAGES CUDA)

find_package(Ferry REQUIRED)
add_executable(heat heat.cu)
ferry_enable(heat)
