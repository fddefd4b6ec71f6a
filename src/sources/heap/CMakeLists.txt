scorch_module(heap)

# The library that is preloaded into the program. It names no version of the C library, so it loads beside any.
add_library(scorch_preload MODULE preload/allocators.c preload/next_allocator.c preload/sampler.c preload/sender.c)
target_include_directories(scorch_preload PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(scorch_preload PRIVATE _GNU_SOURCE)
target_compile_options(
  scorch_preload PRIVATE -O2 -g0 -Wall -Wextra -fvisibility=hidden -fno-builtin -fno-stack-protector -U_FORTIFY_SOURCE
                         -fasynchronous-unwind-tables -fno-plt $<$<BOOL:${SCORCH_WERROR}>:-Werror>)
# Any other model of thread-local storage is slower, and may allocate at its first use.
target_compile_options(scorch_preload PRIVATE -ftls-model=initial-exec)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  target_compile_options(scorch_preload PRIVATE -mno-outline-atomics)
endif()
target_link_options(scorch_preload PRIVATE -nostdlib LINKER:-z,now,--build-id)
# The library edits its own symbol table. That needs pages apart from its code, and the count in the older hash table.
target_link_options(scorch_preload PRIVATE LINKER:--hash-style=both "LINKER:SHELL:-z separate-code")

add_library(scorch_preload_bytes OBJECT embedded.c)
add_dependencies(scorch_preload_bytes scorch_preload)
target_compile_definitions(scorch_preload_bytes PRIVATE PRELOAD_FILE="$<TARGET_FILE:scorch_preload>")
set_target_properties(scorch_preload_bytes PROPERTIES UNITY_BUILD OFF)
set_source_files_properties(embedded.c PROPERTIES OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/libscorch_preload.so)
target_sources(scorch_heap PRIVATE $<TARGET_OBJECTS:scorch_preload_bytes>)
