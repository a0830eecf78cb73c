quern_add_kernel_tests(language groups.cpp launches.cpp memory.cpp misuse.cpp optimiser.cpp values.cpp)
