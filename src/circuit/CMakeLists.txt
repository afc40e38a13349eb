target_sources(probpath PRIVATE circuit_builder.cpp circuit_graph.cpp)
