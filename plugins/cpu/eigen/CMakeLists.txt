find_package(Eigen3 3.4 QUIET NO_MODULE)
quern_optional_part(eigen FOUND Eigen3_FOUND NEEDS "Eigen 3.4 (libeigen3-dev)")

quern_bundled_plugin(eigen packed_product.cpp plugin.cpp)
target_link_libraries(quern-eigen PRIVATE Eigen3::Eigen)
target_compile_definitions(quern-eigen PRIVATE EIGEN_DONT_PARALLELIZE EIGEN_NO_DEBUG)
