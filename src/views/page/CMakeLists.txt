scorch_module(page)

set(web ${PROJECT_SOURCE_DIR}/web)
set(assets ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
file(GLOB sources CONFIGURE_DEPENDS ${web}/*.js ${web}/*.css ${web}/*.html)
add_custom_command(
  OUTPUT ${assets}
  COMMAND ${CMAKE_COMMAND} -DWEB=${web} -DOUTPUT=${assets} -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS ${sources} Embed.cmake
  COMMENT "Embedding the flame graph page"
  VERBATIM)
add_custom_target(page_assets DEPENDS ${assets})
add_dependencies(generated_sources page_assets)
add_dependencies(scorch_page page_assets)
target_sources(scorch_page PRIVATE ${assets})
