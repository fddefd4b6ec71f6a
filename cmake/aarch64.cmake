# A toolchain file that builds for AArch64 with Debian's g++-aarch64-linux-gnu:
#
#   cmake --preset release -B build/aarch64 --toolchain cmake/aarch64.cmake -DCMAKE_SYSROOT=FOLDER -DSCORCH_TESTS=OFF
#
# FOLDER holds the target's libraries and their headers. `scripts/test guests` makes one, build/guests/root-arm64.
# Without it, they come from the host's own packages for arm64, such as libfmt-dev:arm64.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(triplet aarch64-linux-gnu)
set(CMAKE_C_COMPILER ${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${triplet}-g++)
# Otherwise GCC notes, at length, that it passes pairs differently than before version 10.1.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)

set(ENV{PKG_CONFIG_LIBDIR} "${CMAKE_SYSROOT}/usr/lib/${triplet}/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig")
if(CMAKE_SYSROOT)
  set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
  # Programs run on the host. Whatever is compiled or linked in must be the target's.
  set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
  set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
endif()
