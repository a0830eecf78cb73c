add_library(quern_sdk INTERFACE)
add_library(quern::sdk ALIAS quern_sdk)
target_include_directories(quern_sdk INTERFACE include)
target_link_libraries(quern_sdk INTERFACE quern_domain_headers)
install(DIRECTORY include/ DESTINATION include)

add_subdirectory(formats)

add_library(quern_conformance STATIC conformance/check.cpp)
add_library(quern::conformance ALIAS quern_conformance)
target_link_libraries(quern_conformance PUBLIC quern::quern quern::sdk)
install(TARGETS quern_conformance ARCHIVE DESTINATION lib)
