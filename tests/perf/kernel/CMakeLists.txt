scorch_tests(kernel USES kernel)
add_dependencies(kernel_tests scorch)
