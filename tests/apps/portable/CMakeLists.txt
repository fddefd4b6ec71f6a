scorch_tests(portable)
add_dependencies(portable_tests scorch)
get_target_property(kind portable TYPE)
if(kind STREQUAL "EXECUTABLE")
  add_dependencies(portable_tests portable)
endif()

# The disassembler's tests, linked once more with the portable build's stand-ins. The others test Zydis's spelling.
add_executable(portable_disassembly_tests $<TARGET_OBJECTS:disassembly_tests>)
target_link_libraries(portable_disassembly_tests PRIVATE scorch_stand_ins scorch_test_support scorch_up_to_code)
set_target_properties(portable_disassembly_tests PROPERTIES LINKER_LANGUAGE CXX)
gtest_discover_tests(portable_disassembly_tests TEST_PREFIX portable. TEST_FILTER "*.AgreesWithObjdump*"
                     DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300 LABELS unthreaded)
