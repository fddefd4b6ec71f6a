scorch_module(page USES annotate)

find_program(ESBUILD esbuild REQUIRED)
set(web ${PROJECT_SOURCE_DIR}/web)
set(assets ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
file(GLOB sources CONFIGURE_DEPENDS ${web}/*.js ${web}/*.html ${web}/logic/*.js ${web}/ui/*.js ${web}/style/*.css)
add_custom_command(
  OUTPUT ${assets}
  COMMAND ${ESBUILD} script=${web}/main.js style=${web}/style/page.css --bundle --minify --format=esm --charset=utf8
          --target=es2022 --log-level=warning --outdir=${CMAKE_CURRENT_BINARY_DIR}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${web}/page.html -DFOLDER=${CMAKE_CURRENT_BINARY_DIR} -P
          ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS ${sources} Embed.cmake
  COMMENT "Bundling the page"
  VERBATIM)
add_custom_target(page_assets DEPENDS ${assets})
add_dependencies(generated_sources page_assets)
add_dependencies(scorch_page page_assets)
target_sources(scorch_page PRIVATE ${assets})
