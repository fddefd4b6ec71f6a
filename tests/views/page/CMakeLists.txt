scorch_tests(page USES page)
add_dependencies(page_tests scorch)
