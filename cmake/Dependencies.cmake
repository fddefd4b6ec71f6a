# Libraries that most folders use. One that a single folder needs is found in that folder's CMakeLists.txt.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
if(POLICY CMP0167)
  # Use Boost's own description of itself. Without this, CMake 3.30 and later warn.
  cmake_policy(SET CMP0167 NEW)
endif()
find_package(Boost 1.81 REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
