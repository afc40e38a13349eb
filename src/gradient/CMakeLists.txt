target_sources(probpath PRIVATE circuit_store.cpp devices.cpp differentiator.cpp gradient.cpp partial_sums.cpp weights.cpp)
