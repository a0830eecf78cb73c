# One library a domain, from the kernels in providers/<domain>/kernels. Each serves every device.
add_subdirectory(tensor)
add_subdirectory(dense)
add_subdirectory(linalg)
add_subdirectory(sparse)
add_subdirectory(fft)
add_subdirectory(vision)
add_subdirectory(nbody)
add_subdirectory(lbm)
