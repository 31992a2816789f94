//===- VariantGlue.cpp - The CUDA functions that load variants ------------===//
//
// A variant is registered as the compiler registers a file's fatbin. Unlike
// cudaLibraryLoadData, that works with every version of CUDA's runtime.
//
//===----------------------------------------------------------------------===//

#include "runtime/support/CudaApi.h"

#include <type_traits>

using ferry::rt::VariantApi;

// No header for the host declares these.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
std::remove_pointer_t<decltype(VariantApi::RegisterFatBinary)>
    __cudaRegisterFatBinary;
std::remove_pointer_t<decltype(VariantApi::RegisterFatBinaryEnd)>
    __cudaRegisterFatBinaryEnd, __cudaUnregisterFatBinary;
std::remove_pointer_t<decltype(VariantApi::RegisterFunction)>
    __cudaRegisterFunction;
std::remove_pointer_t<decltype(VariantApi::RegisterVar)> __cudaRegisterVar;
}

#define FERRY_ADDRESS(Member, Function) Function,
extern "C" const VariantApi ferry_variants__link_with_libferry_rt = {
    FERRY_VARIANT_FUNCTIONS(FERRY_ADDRESS)};
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
