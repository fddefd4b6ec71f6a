find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_builder.hpp REQUIRED)

scorch_module(formats USES analysis profile symbols PRIVATE ZLIB::ZLIB)
target_include_directories(scorch_formats SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
