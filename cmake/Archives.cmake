# `cpack` makes a Debian package, which installs under /usr, and a tarball for any folder.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME ferry)
set(CPACK_PACKAGE_FILE_NAME ferry-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Ferry project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A plugin for Clang 22, with its runtime, a simulator and an interactive session.
It needs version ${FERRY_CUDA_MAJOR} of NVIDIA's CUDA Toolkit. ferry-doctor checks an installation.")
# Clang links a CUDA program with clang-linker-wrapper, which is in clang-tools-22.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, clang-tools-22, python3")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
