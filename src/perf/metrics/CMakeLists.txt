scorch_module(metrics USES kernel records)

# The data files become one table in the program. CMake runs again when one of them changes.
file(GLOB families CONFIGURE_DEPENDS families/*.metrics)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${families})
foreach(family IN LISTS families)
  cmake_path(GET family STEM name)
  file(READ ${family} text)
  string(APPEND rows "{\"${name}\", R\"data(${text})data\"},\n")
endforeach()
file(CONFIGURE OUTPUT family_files.inc CONTENT "@rows@" @ONLY)
target_include_directories(scorch_metrics PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
