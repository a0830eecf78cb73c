# quern_add_plugin(<target> <source>...)
#
# Builds <target>.so, which exports quern_get_plugin and nothing else.
function(quern_add_plugin target)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.exports)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE quern::sdk)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}" "LINKER:--no-undefined")
  set_target_properties(${target} PROPERTIES
    PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden LINK_DEPENDS ${exports})
endfunction()
