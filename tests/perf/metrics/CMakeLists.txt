scorch_tests(metrics USES metrics PRIVATE ${CMAKE_DL_LIBS})
