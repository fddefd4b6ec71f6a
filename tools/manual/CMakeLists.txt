# The man page and the shell completions, written at build time from the commands' own definitions.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(NOTICE "The man page and the completions are left out: the program that writes them cannot run here. "
                 "To have them, set CMAKE_CROSSCOMPILING_EMULATOR.")
  return()
endif()

add_executable(scorch_manual bash_completion.cpp completion.cpp main.cpp man_page.cpp zsh_completion.cpp)
target_include_directories(scorch_manual PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_compile_definitions(scorch_manual PRIVATE MANUAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(scorch_manual PRIVATE scorch_cli)

set(folder ${PROJECT_BINARY_DIR}/manual)
set(files ${folder}/scorch.1 ${folder}/scorch.bash ${folder}/_scorch)
add_custom_command(
  OUTPUT ${files}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
  COMMAND scorch_manual ${files}
  DEPENDS scorch_manual
  COMMENT "Writing the man page and the completions"
  VERBATIM)
add_custom_target(manual ALL DEPENDS ${files})

install(FILES ${folder}/scorch.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
file(GENERATE OUTPUT ${folder}/pmcstat.1 CONTENT ".so man1/scorch.1\n")
install(FILES ${folder}/pmcstat.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
foreach(program scorch pmcstat)
  install(FILES ${folder}/scorch.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${program})
endforeach()
# Debian's zsh looks in one folder under /usr and in another under /usr/local.
foreach(zsh_folder site-functions vendor-completions)
  install(FILES ${folder}/_scorch DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${zsh_folder})
endforeach()
