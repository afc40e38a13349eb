target_sources(probpath PRIVATE
  classes.cpp classifier.cpp default_patterns.cpp groundwork.cpp link_features.cpp link_graph.cpp logistic_loss.cpp
  metrics.cpp model_file.cpp predictor.cpp regression.cpp similarity.cpp train.cpp trust_region.cpp
  cross_fitting.cpp discovery.cpp forecast.cpp path_census.cpp regularisation.cpp)
target_sources(probpath PRIVATE cross_validation.cpp)
