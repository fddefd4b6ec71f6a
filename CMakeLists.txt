cmake_minimum_required(VERSION 3.25)
project(
  scorch
  VERSION 0.2.0
  DESCRIPTION "A fast CPU and PMU profiler for Linux"
  LANGUAGES C CXX)

option(SCORCH_TESTS "Build the tests" ON)
option(SCORCH_BPF "Build the BPF program (needs clang, bpftool and libbpf's headers)" ON)
option(SCORCH_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(SCORCH_WERROR "Treat compiler warnings as errors" OFF)
set(SCORCH_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)

scorch_add_folders(src)
scorch_add_folders(tools)
add_subdirectory(bench)

if(SCORCH_TESTS)
  enable_testing()
  include(GoogleTest)
  scorch_add_folders(tests)
endif()

include(cmake/Package.cmake)
