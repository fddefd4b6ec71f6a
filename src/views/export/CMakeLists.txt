find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_builder.hpp REQUIRED)
scorch_module(export)
target_include_directories(scorch_export SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
