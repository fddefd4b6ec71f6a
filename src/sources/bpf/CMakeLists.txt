scorch_module(bpf USES runtimes waits)

# Each program is compiled for the kernel, and bpftool wraps it in a header with the steps that load it. Those run in the
# kernel too, so that scorch need not parse the kernel's types at every start, which takes libbpf 20 ms.
add_library(scorch_bpf_loader OBJECT loader.c)
target_include_directories(scorch_bpf_loader PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_sources(scorch_bpf PRIVATE $<TARGET_OBJECTS:scorch_bpf_loader>)

if(NOT SCORCH_BPF OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  target_compile_definitions(scorch_bpf_loader PRIVATE SCORCH_WITHOUT_BPF)
  return()
endif()

find_program(SCORCH_BPF_CLANG clang)
# Ubuntu's /usr/sbin/bpftool only looks for the one that matches the running kernel.
file(GLOB kernel_tools /usr/lib/linux-tools/*)
find_program(SCORCH_BPFTOOL bpftool HINTS ${kernel_tools} PATHS /usr/sbin)
find_path(SCORCH_LIBBPF_HEADERS bpf/skel_internal.h)
if(NOT SCORCH_BPF_CLANG OR NOT SCORCH_BPFTOOL OR NOT SCORCH_LIBBPF_HEADERS)
  message(FATAL_ERROR "The BPF program needs clang, bpftool and libbpf's headers. "
                      "Run scripts/install-dependencies build, or go without it: -DSCORCH_BPF=OFF")
endif()

set(flags -target bpf -mcpu=v3 -O2 -g -D__${CMAKE_SYSTEM_PROCESSOR}__ -Wall -Wextra -Wno-unused-parameter
          -I${PROJECT_SOURCE_DIR}/src -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -fdebug-compilation-dir=.)
foreach(folder IN LISTS CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES)
  list(APPEND flags -idirafter${folder})
endforeach()
if(SCORCH_WERROR)
  list(APPEND flags -Werror)
endif()
# clang-tidy finds this file.
list(JOIN flags "\n" flag_lines)
file(CONFIGURE OUTPUT program/compile_flags.txt CONTENT "${flag_lines}\n")

file(GLOB headers CONFIGURE_DEPENDS program/*.h shared.h ../waits/thread_clock.h
     ../runtimes/python/frame_walk.h ../runtimes/python/layout.h)
foreach(name IN ITEMS sampler waits)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/program/${name}.c)
  set(skeleton ${CMAKE_CURRENT_BINARY_DIR}/${name}.skel.h)
  add_custom_command(
    OUTPUT ${skeleton}
    COMMAND ${SCORCH_BPF_CLANG} ${flags} -c ${source} -o ${name}.o
    COMMAND ${SCORCH_BPFTOOL} gen skeleton --use-loader ${name}.o name ${name} > ${name}.skel.h
    DEPENDS ${source} ${headers}
    BYPRODUCTS ${name}.o
    COMMENT "Compiling the BPF program ${name}"
    VERBATIM)
  list(APPEND skeletons ${skeleton})
endforeach()
add_custom_target(bpf_program DEPENDS ${skeletons})
add_dependencies(generated_sources bpf_program)
add_dependencies(scorch_bpf_loader bpf_program)
target_include_directories(scorch_bpf_loader SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${SCORCH_LIBBPF_HEADERS})
