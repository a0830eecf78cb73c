set(domains dense nbody)

add_library(quern_domain_headers INTERFACE)
target_link_libraries(quern_domain_headers INTERFACE quern_core_headers)
foreach(folder . ${domains})
  target_include_directories(quern_domain_headers INTERFACE ${folder}/include)
  install(DIRECTORY ${folder}/include/ DESTINATION include)
endforeach()
