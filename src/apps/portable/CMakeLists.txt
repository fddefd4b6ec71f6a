# The target `portable` links the ordinary build's objects into one static file, portable/scorch. The sources here stand
# in for what cannot be linked statically. They come before the modules' archives on the linker's command line, so the
# linker never takes the members that they replace.

add_library(scorch_stand_ins OBJECT EXCLUDE_FROM_ALL built_in_libraries.cpp disassemble_x86_64.cpp)
target_link_libraries(scorch_stand_ins PUBLIC scorch_unwind capstone pfm)

set(archives)
foreach(name IN ITEMS c capstone deflate iberty lzma ncursesw pfm tinfo traceevent z zstd)
  find_library(SCORCH_STATIC_${name} lib${name}.a)
  list(APPEND archives ${SCORCH_STATIC_${name}})
  if(NOT SCORCH_STATIC_${name})
    set(obstacle "The portable build needs lib${name}.a. Install the static version of that library.")
  endif()
endforeach()
if(SCORCH_SANITIZE)
  set(obstacle "Sanitizers cannot be linked statically. Use the release preset.")
endif()
if(obstacle)
  add_custom_target(portable COMMAND ${CMAKE_COMMAND} -E echo ${obstacle} COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
  return()
endif()

add_library(scorch_static_runtime OBJECT EXCLUDE_FROM_ALL c_library.cpp fmt_library.cpp)
target_link_libraries(scorch_static_runtime PRIVATE scorch_base)

add_executable(portable EXCLUDE_FROM_ALL $<TARGET_OBJECTS:scorch> $<TARGET_OBJECTS:scorch_static_runtime>
                                         $<TARGET_OBJECTS:scorch_stand_ins>)
set_target_properties(portable PROPERTIES OUTPUT_NAME scorch RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/portable
                                          LINKER_LANGUAGE CXX STATIC_ARCHIVES "${archives}")
target_link_options(portable PRIVATE -static-pie LINKER:--wrap=setlocale)

# Names the modules' archives as files, because their targets would bring shared libraries along.
function(scorch_link_portable)
  set(modules)
  foreach(layer IN LISTS SCORCH_LAYERS)
    get_target_property(members scorch_up_to_${layer} INTERFACE_LINK_LIBRARIES)
    list(FILTER members INCLUDE REGEX "^scorch_")
    list(FILTER members EXCLUDE REGEX "^scorch_up_to_")
    list(APPEND modules ${members})
  endforeach()
  add_dependencies(portable ${modules})
  list(TRANSFORM modules REPLACE ".+" "$<TARGET_FILE:\\0>")
  set_property(TARGET portable PROPERTY LINK_DEPENDS ${modules})
  get_target_property(archives portable STATIC_ARCHIVES)
  target_link_libraries(portable PRIVATE -Wl,--start-group ${modules} ${archives} -Wl,--end-group)
endfunction()
# Not all modules exist yet.
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL scorch_link_portable)
