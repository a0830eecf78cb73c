quern_add_kernel_tests(language fast_roots.cpp groups.cpp launches.cpp memory.cpp misuse.cpp optimiser.cpp values.cpp)
