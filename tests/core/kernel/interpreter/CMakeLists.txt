quern_add_kernel_tests(interpreter checked.cpp running.cpp)
