scorch_module(cli USES doctor pmcstat top)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
foreach(command IN LISTS commands)
  cmake_path(GET command STEM name)
  string(APPEND declarations "Command ${name}_command();\n")
  string(APPEND calls "${name}_command(), ")
endforeach()
configure_file(all_commands.cpp.in all_commands.cpp @ONLY)
target_sources(scorch_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/all_commands.cpp)

add_executable(scorch main.cpp)
target_link_libraries(scorch PRIVATE scorch_cli)
set_target_properties(scorch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS scorch)

# Under this name the program runs `scorch pmcstat`.
file(CREATE_LINK scorch ${PROJECT_BINARY_DIR}/pmcstat SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/pmcstat TYPE BIN)
