add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(opencl)
add_subdirectory(tiled)
