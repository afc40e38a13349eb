target_sources(probpath PRIVATE descent.cpp edge_weights.cpp learn.cpp learned_edges.cpp node_classes.cpp saved_run.cpp)
