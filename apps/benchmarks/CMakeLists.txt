find_package(OpenBLASLibrary QUIET)

add_executable(quern-benchmarks main.cpp comparison.cpp process.cpp peers/plain_gravity.cpp
               rows/dispatch.cpp rows/interpreter.cpp rows/matmul.cpp rows/nbody.cpp rows/startup.cpp)
target_sources(quern-benchmarks PRIVATE gravity_race.cpp rows/portable_nbody.cpp rows/samples.cpp)
target_sources(quern-benchmarks PRIVATE rows/portable_dense.cpp rows/portable_sparse.cpp)
target_include_directories(quern-benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(quern-benchmarks PRIVATE quern::quern)
target_compile_definitions(quern-benchmarks PRIVATE
  QUERN_PEERS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/peers")

# The peer gets its best settings. They stay off the link line, where -ffast-math would make the
# whole process flush small numbers to zero.
set_source_files_properties(peers/plain_gravity.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-ffast-math" SKIP_UNITY_BUILD_INCLUSION ON)

target_sources(quern-benchmarks PRIVATE peers/clfft_plan.cpp rows/portable_fft.cpp)
set_source_files_properties(peers/clfft_plan.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
find_package(clFFT CONFIG QUIET)
if(clFFT_FOUND AND TARGET quern_opencl_api)
  set_source_files_properties(peers/clfft_plan.cpp PROPERTIES
    COMPILE_DEFINITIONS QUERN_HAS_CLFFT)
  target_include_directories(quern-benchmarks SYSTEM PRIVATE ${CLFFT_INCLUDE_DIRS})
  target_link_libraries(quern-benchmarks PRIVATE ${CLFFT_LIBRARIES} quern_opencl_api)
endif()

find_package(Eigen3 3.4 QUIET NO_MODULE)
if(Eigen3_FOUND AND NOT CMAKE_CROSSCOMPILING)
  # g++ 12 warns of its own AVX-512 intrinsics.
  target_sources(quern-benchmarks PRIVATE peers/eigen_arrays.cpp peers/eigen_reductions.cpp)
  set_source_files_properties(peers/eigen_arrays.cpp peers/eigen_reductions.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "-O3;-march=native;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
  target_link_libraries(quern-benchmarks PRIVATE Eigen3::Eigen)
  target_compile_definitions(quern-benchmarks PRIVATE QUERN_HAS_EIGEN)
endif()

target_sources(quern-benchmarks PRIVATE rows/sparse_operations.cpp)
if(Eigen3_FOUND AND NOT CMAKE_CROSSCOMPILING)
  # Eigen's threads are OpenMP's. Only this file is compiled with it.
  find_package(OpenMP QUIET COMPONENTS CXX)
  target_sources(quern-benchmarks PRIVATE peers/eigen_sparse.cpp)
  set_source_files_properties(peers/eigen_sparse.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_FLAGS "${OpenMP_CXX_FLAGS}"
    COMPILE_OPTIONS "-O3;-march=native;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
  target_link_libraries(quern-benchmarks PRIVATE ${OpenMP_CXX_LIBRARIES})
endif()

target_sources(quern-benchmarks PRIVATE rows/fftw_provider.cpp)
if(TARGET quern-fftw)
  target_link_libraries(quern-benchmarks PRIVATE ${CMAKE_DL_LIBS})
  set_source_files_properties(rows/fftw_provider.cpp PROPERTIES
    COMPILE_DEFINITIONS QUERN_HAS_FFTW_PROVIDER)
  target_include_directories(quern-benchmarks SYSTEM PRIVATE ${QUERN_FFTW_INCLUDE_DIR})
endif()

if(OpenBLASLibrary_FOUND)
  target_link_libraries(quern-benchmarks PRIVATE OpenBLASLibrary::OpenBLASLibrary)
  target_compile_definitions(quern-benchmarks PRIVATE QUERN_HAS_OPENBLAS)

  add_executable(quern-counted-calls counted_calls.cpp)
  target_link_libraries(quern-counted-calls PRIVATE quern::quern OpenBLASLibrary::OpenBLASLibrary)
  add_dependencies(quern-benchmarks quern-counted-calls)
endif()

target_sources(quern-benchmarks PRIVATE peers/plain_loops.cpp rows/cpu_kernels.cpp
               rows/expressions.cpp rows/reductions.cpp)
set(for_this_processor -O3 -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND for_this_processor -march=native -mprefer-vector-width=512)
endif()
set_source_files_properties(peers/plain_loops.cpp PROPERTIES
  COMPILE_OPTIONS "${for_this_processor}" SKIP_UNITY_BUILD_INCLUSION ON)

target_sources(quern-benchmarks PRIVATE peers/plain_forces.cpp rows/nbody_forces.cpp)
set_source_files_properties(peers/plain_forces.cpp PROPERTIES
  COMPILE_OPTIONS "${for_this_processor};-ffast-math" SKIP_UNITY_BUILD_INCLUSION ON)

target_sources(quern-benchmarks PRIVATE rows/ordering.cpp rows/reading.cpp rows/solving.cpp)
target_link_libraries(quern-benchmarks PRIVATE quern::formats)
target_sources(quern-benchmarks PRIVATE rows/dense.cpp rows/modes.cpp)

target_sources(quern-benchmarks PRIVATE rows/planets.cpp)
target_sources(quern-benchmarks PRIVATE rows/lbm.cpp)
target_include_directories(quern-benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/providers)
target_sources(quern-benchmarks PRIVATE rows/signals.cpp)
target_sources(quern-benchmarks PRIVATE rows/tree.cpp)
target_sources(quern-benchmarks PRIVATE rows/fft.cpp)
find_path(QUERN_FFTW_PEER_INCLUDE_DIR fftw3.h)
foreach(name fftw3_threads fftw3f_threads fftw3 fftw3f)
  find_library(QUERN_FFTW_PEER_${name} ${name})
  list(APPEND fftw_peer_libraries ${QUERN_FFTW_PEER_${name}})
endforeach()
if(QUERN_WITH_GPL AND QUERN_FFTW_PEER_INCLUDE_DIR AND NOT fftw_peer_libraries MATCHES NOTFOUND)
  add_executable(quern-fftw-peer peers/fftw_direct.cpp comparison.cpp)
  target_include_directories(quern-fftw-peer PRIVATE ${PROJECT_SOURCE_DIR}/apps)
  target_include_directories(quern-fftw-peer SYSTEM PRIVATE ${QUERN_FFTW_PEER_INCLUDE_DIR})
  target_link_libraries(quern-fftw-peer PRIVATE quern::formats ${fftw_peer_libraries})
  target_compile_options(quern-fftw-peer PRIVATE -O1)
  add_dependencies(quern-benchmarks quern-fftw-peer)
endif()

add_library(quern-benchmarks-vision OBJECT
  rows/layers.cpp
  rows/vision.cpp
  rows/vision_features.cpp
  rows/vision_filters.cpp
  rows/vision_regions.cpp
  rows/vision_geometry.cpp
)
target_include_directories(quern-benchmarks-vision PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(quern-benchmarks-vision PRIVATE quern::quern quern::formats)
target_compile_definitions(quern-benchmarks-vision PRIVATE
  QUERN_PEERS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/peers")
target_compile_options(quern-benchmarks-vision PRIVATE -O0)
target_link_libraries(quern-benchmarks PRIVATE quern-benchmarks-vision)

add_subdirectory(cuda)
