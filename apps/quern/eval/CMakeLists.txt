add_library(quern-eval OBJECT
  call.cpp conversions.cpp evaluator.cpp functions.cpp names.cpp numbers.cpp object.cpp
  subscripts.cpp
  functions/elementwise.cpp functions/making.cpp functions/ordering.cpp functions/reducing.cpp
  functions/shaping.cpp inputs.cpp placement.cpp results.cpp ../subcommands/eval.cpp
  functions/algebra.cpp functions/fourier.cpp functions/signals.cpp)
target_include_directories(quern-eval PRIVATE ..)
target_link_libraries(quern-eval PRIVATE quern::formats fmt::fmt-header-only
  nlohmann_json::nlohmann_json)
target_compile_options(quern-eval PRIVATE $<$<CONFIG:Release>:-Og>)
set_target_properties(quern-eval PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
