target_sources(probpath PRIVATE circuit_store.cpp devices.cpp differentiator.cpp gradient.cpp weights.cpp)
