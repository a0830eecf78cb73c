# Only toml++'s headers are used, so whoever links quern::formats needs nothing of it.
find_path(QUERN_TOML_INCLUDE_DIR toml++/toml.h)
if(NOT QUERN_TOML_INCLUDE_DIR)
  message(FATAL_ERROR "quern needs the headers of toml++ 3: install libtomlplusplus-dev, or set "
                      "QUERN_TOML_INCLUDE_DIR")
endif()

set(built_in_cases "")
foreach(name cavity channel taylor-green cylinder sphere box)
  set(path ${PROJECT_SOURCE_DIR}/sdk/cases/${name}.toml)
  configure_file(${path} ${PROJECT_BINARY_DIR}/share/quern/cases/${name}.toml COPYONLY)
  install(FILES ${path} DESTINATION share/quern/cases COMPONENT quern_runtime)
  file(READ ${path} text)
  string(APPEND built_in_cases "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
configure_file(built_in_cases.cpp.in built_in_cases.cpp @ONLY)

# The second batch holds what the command uses without any flow.
add_library(quern_flow_cases OBJECT
  bodies.cpp body_extent.cpp domain.cpp entry.cpp flow_case.cpp formula.cpp keys.cpp plain_toml.cpp
  quantities.cpp reference.cpp sides.cpp units.cpp
  ../../expression/lexer.cpp ../../expression/parser.cpp ../../expression/source.cpp
  ../../suggestion.cpp
  toml_tree.cpp ${CMAKE_CURRENT_BINARY_DIR}/built_in_cases.cpp)
target_include_directories(quern_flow_cases PRIVATE ../..)
target_include_directories(quern_flow_cases SYSTEM PRIVATE ${QUERN_TOML_INCLUDE_DIR})
target_link_libraries(quern_flow_cases PRIVATE quern::sdk)
target_compile_options(quern_flow_cases PRIVATE $<$<CONFIG:Release>:-Og>)
set_target_properties(quern_flow_cases PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
set_source_files_properties(toml_tree.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fvisibility=hidden")
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/built_in_cases.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(quern_formats PRIVATE $<TARGET_OBJECTS:quern_flow_cases>)
