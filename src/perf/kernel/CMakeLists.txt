# libpfm4 is loaded on demand, so the build needs only its header.
find_path(PFM_INCLUDE_DIR perfmon/pfmlib.h REQUIRED)

scorch_module(kernel USES records PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(scorch_kernel SYSTEM PRIVATE ${PFM_INCLUDE_DIR})
