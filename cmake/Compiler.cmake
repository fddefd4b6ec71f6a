set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

# The flags of scorch's own code. Workloads do not link this, so sanitizers leave their stacks alone.
add_library(scorch_flags INTERFACE)
target_compile_options(
  scorch_flags
  INTERFACE -Wall
            -Wextra
            -Wconversion
            -Wno-sign-conversion
            -Wshadow
            # Designated initialisers leave members at their defaults on purpose.
            -Wno-missing-field-initializers
            -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
            $<$<BOOL:${SCORCH_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # -Wshadow=local matches clang's -Wshadow. The others misfire inside libstdc++ 12 (GCC bugs 105329 and 80635), and
  # on local types in a unity build.
  target_compile_options(scorch_flags INTERFACE -Wno-shadow -Wshadow=local -Wno-restrict -Wno-maybe-uninitialized
                                                -Wno-subobject-linkage)
endif()
target_link_options(scorch_flags INTERFACE LINKER:--as-needed)

if(SCORCH_SANITIZE)
  target_compile_options(scorch_flags INTERFACE -fsanitize=${SCORCH_SANITIZE} -fno-sanitize-recover=all
                                                -fno-omit-frame-pointer)
  target_compile_definitions(scorch_flags INTERFACE SCORCH_SANITIZED _GLIBCXX_ASSERTIONS)
  # GNU ld takes minutes over all the sanitized test programs.
  target_link_options(scorch_flags INTERFACE -fsanitize=${SCORCH_SANITIZE} -fuse-ld=lld)
endif()
