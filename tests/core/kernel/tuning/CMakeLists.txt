find_package(nlohmann_json 3.9 REQUIRED)
quern_add_kernel_tests(tuning binaries.cpp own_kernels.cpp profiles.cpp providers.cpp variants.cpp)
target_link_libraries(test-tuning PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(test-tuning new-operations)
