# A cross-build may have no manual.
if(TARGET manual)
  scorch_tests(manual USES cli)
  add_dependencies(manual_tests manual scorch)
endif()
