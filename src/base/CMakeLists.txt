find_package(ZLIB REQUIRED)
scorch_module(base PRIVATE ZLIB::ZLIB)
target_link_libraries(scorch_base PUBLIC fmt::fmt tl::expected Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(scorch_base PUBLIC SCORCH_VERSION="${PROJECT_VERSION}")
# The portable build replaces this file, which therefore needs an object of its own.
set_source_files_properties(shared_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
