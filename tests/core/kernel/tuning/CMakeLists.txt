quern_add_kernel_tests(tuning variants.cpp)
