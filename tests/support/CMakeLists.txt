find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(scorch_test_support STATIC ${sources})
target_include_directories(scorch_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(scorch_test_support PUBLIC scorch_base scorch_profile GTest::gmock GTest::gtest_main ${RAPIDCHECK}
                                                 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_property(SOURCE paths.cpp PROPERTY COMPILE_DEFINITIONS SCORCH_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                       SCORCH_BUILD_FOLDER="${PROJECT_BINARY_DIR}")
