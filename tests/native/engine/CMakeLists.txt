# Driven by test_agreement.py.
add_executable(sam2_probe sam2_probe.cpp)
target_link_libraries(sam2_probe PRIVATE herdmask::jobs herdmask::nets)
