# interfaces.py compares each interface with this.
add_executable(core_benchmark core.cpp)
target_link_libraries(core_benchmark PRIVATE herdmask::core)
