set(domains tensor dense sparse fft vision nbody lbm)

add_library(quern_domain_headers INTERFACE)
target_link_libraries(quern_domain_headers INTERFACE quern_core_headers)
foreach(folder . ${domains})
  quern_public_headers(quern_domain_headers ${folder}/include)
endforeach()
quern_public_target(quern_domain_headers domain_headers)

target_link_libraries(quern PUBLIC quern_domain_headers)

# quern_domain_part(<name> <level> <source>...) adds sources to libquern as the target quern_<name>.
# Code that runs once, such as a contract or a list of cases, compiles sooner at -Og or -O1.
function(quern_domain_part name level)
  add_library(quern_${name} OBJECT ${ARGN})
  target_include_directories(quern_${name} PRIVATE ${PROJECT_SOURCE_DIR}/providers)
  target_link_libraries(quern_${name} PRIVATE quern_domain_headers)
  target_compile_options(quern_${name} PRIVATE -fno-semantic-interposition $<$<CONFIG:Release>:${level}>)
  set_target_properties(quern_${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
  target_link_libraries(quern PRIVATE quern_${name})
endfunction()

quern_domain_part(domains -O1 domains.cpp)
target_include_directories(quern_domains PRIVATE ${PROJECT_SOURCE_DIR}/core/src)
foreach(domain IN LISTS domains)
  add_subdirectory(${domain})
endforeach()
