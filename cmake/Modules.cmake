# Each folder of a layer under src/ is one library, and each folder under tests/ one test program.

# From the bottom up. A folder may include every layer before its own.
set(SCORCH_LAYERS base perf code model sources views apps)

# Optimising sanitized code takes three times as long as compiling it. These folders need not keep up with a live
# recording, so the sanitizers' builds leave them unoptimised.
set(SCORCH_UNHURRIED_FOLDERS "^(apps/|views/|model/analysis|perf/(kernel|metrics)|sources/(clickhouse|counting|pmclog))")

# `scorch_up_to_LAYER` links that layer's folders and all below them.
foreach(layer IN LISTS SCORCH_LAYERS)
  add_library(scorch_up_to_${layer} INTERFACE)
  if(DEFINED layer_below)
    target_link_libraries(scorch_up_to_${layer} INTERFACE scorch_up_to_${layer_below})
  endif()
  set(layer_below ${layer})
endforeach()

function(scorch_add_folders parent)
  set(root ${PROJECT_SOURCE_DIR}/${parent})
  file(GLOB lists CONFIGURE_DEPENDS ${root}/*/CMakeLists.txt ${root}/*/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# scorch_module(NAME [USES folder...] [PRIVATE library...])
#
# Builds every source of the current folder as `scorch_NAME`. USES lists the folders of its own layer that it includes.
# The build fails if a source includes any other folder of that layer, or a higher layer.
function(scorch_module name)
  cmake_parse_arguments(arg "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.h)
  list(FILTER files EXCLUDE REGEX "/main\\.cpp$")

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX MATCH "^[^/]+" layer ${folder})
  list(FIND SCORCH_LAYERS ${layer} height)
  if(height EQUAL -1)
    message(FATAL_ERROR "src/${folder} is in no layer. Move it into one of: ${SCORCH_LAYERS}")
  endif()
  list(SUBLIST SCORCH_LAYERS 0 ${height} lower_layers)
  list(TRANSFORM arg_USES PREPEND ${layer}/ OUTPUT_VARIABLE siblings)
  set(allowed ${lower_layers} ${siblings} ${folder})

  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/includes.checked)
  set(check ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
  add_custom_command(
    OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} "-DALLOWED=${allowed}" -P ${check}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${files} ${check}
    COMMENT "Checking the includes of ${folder}"
    VERBATIM)

  add_library(scorch_${name} STATIC ${files} ${stamp})
  set_target_properties(scorch_${name} PROPERTIES LINKER_LANGUAGE CXX)
  list(TRANSFORM arg_USES PREPEND scorch_)
  list(TRANSFORM lower_layers PREPEND scorch_up_to_)
  target_include_directories(scorch_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(scorch_${name} PUBLIC scorch_flags ${arg_USES} ${lower_layers} PRIVATE ${arg_PRIVATE})
  target_link_libraries(scorch_up_to_${layer} INTERFACE scorch_${name})
  if(SCORCH_SANITIZE AND folder MATCHES "${SCORCH_UNHURRIED_FOLDERS}")
    target_compile_options(scorch_${name} PRIVATE -O0)
  endif()
endfunction()

# scorch_tests(NAME [THREADED] [USES folder...] [PRIVATE library...])
#
# Builds every source of the current folder as `NAME_tests`. THREADED ones also run under ThreadSanitizer. Each file
# in a `fuzz` subfolder is a libFuzzer target, and a test that runs it on its seeds.
function(scorch_tests name)
  cmake_parse_arguments(arg "THREADED" "" "USES;PRIVATE" ${ARGN})
  list(TRANSFORM arg_USES PREPEND scorch_)
  file(GLOB files CONFIGURE_DEPENDS *.cpp)

  add_executable(${name}_tests ${files})
  target_link_libraries(${name}_tests PRIVATE scorch_test_support ${arg_USES} ${arg_PRIVATE})
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    # Optimising test bodies doubles the build and buys nothing.
    target_compile_options(${name}_tests PRIVATE -O0)
  endif()

  set(label unthreaded)
  if(arg_THREADED)
    set(label parallel)
    if(NOT TARGET threaded_tests)
      add_custom_target(threaded_tests)
    endif()
    add_dependencies(threaded_tests ${name}_tests)
  endif()
  set(properties TIMEOUT 300 LABELS ${label})

  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
  if(SCORCH_FUZZ AND fuzzers)
    # The folder's tests write the seeds, so ctest runs them before its fuzzers.
    list(APPEND properties FIXTURES_SETUP ${name}_seeds ENVIRONMENT SCORCH_FUZZ_SEEDS=${PROJECT_BINARY_DIR}/seeds)
    foreach(source IN LISTS fuzzers)
      scorch_fuzzer(${source} ${name} ${arg_USES})
    endforeach()
  endif()
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       NO_PRETTY_VALUES PROPERTIES ${properties})
endfunction()

# scorch_fuzzer(fuzz_FORMAT.cpp FOLDER library...)
#
# The seeds are what FOLDER's tests pass to `keep_as_seed`, and the files in tests/fixtures/FORMAT.
function(scorch_fuzzer source folder)
  cmake_path(GET source STEM fuzzer)
  add_executable(${fuzzer} ${source})
  add_dependencies(${fuzzer} ${folder}_tests)
  target_include_directories(${fuzzer} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${fuzzer} PRIVATE ${ARGN})
  set_target_properties(${fuzzer} PROPERTIES UNITY_BUILD OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)

  string(REGEX REPLACE "^fuzz_" "" format ${fuzzer})
  add_test(NAME ${fuzzer} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/run-seeds $<TARGET_FILE:${fuzzer}>
                                  ${PROJECT_BINARY_DIR}/seeds/${fuzzer} ${PROJECT_SOURCE_DIR}/tests/fixtures/${format})
  set_tests_properties(${fuzzer} PROPERTIES TIMEOUT 300 FIXTURES_REQUIRED ${folder}_seeds)
endfunction()

# Sources that the build writes, such as embedded files, hang on this target so that linting needs no full build.
add_custom_target(generated_sources)
