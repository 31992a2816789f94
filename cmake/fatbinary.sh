#!/usr/bin/env bash
# fatbinary.sh FATBINARY ARGUMENT...
#
# When CMake links Clang's device code, it names each image with -im, which CUDA 13 has dropped.
arguments=()
for argument in "$@"; do
  arguments+=("${argument/#-im=profile=sm_/--image3=kind=elf,sm=}")
done
exec "${arguments[@]}"
