# libcurl is loaded on first use, so only its headers are needed here.
pkg_check_modules(curl REQUIRED libcurl)
scorch_module(clickhouse PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(scorch_clickhouse SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
install(FILES ${PROJECT_SOURCE_DIR}/packaging/scorch-record.service DESTINATION lib/systemd/system)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/scripts/local-cluster DESTINATION ${CMAKE_INSTALL_DATADIR}/scorch)
