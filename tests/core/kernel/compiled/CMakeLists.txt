quern_add_tests(compiled cache.cpp compiler.cpp vectors.cpp)
