scorch_tests(doctor USES doctor)
add_dependencies(doctor_tests scorch)
