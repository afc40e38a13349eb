target_sources(probpath PRIVATE
  classes.cpp classifier.cpp default_patterns.cpp groundwork.cpp link_features.cpp link_graph.cpp logistic_loss.cpp
  metrics.cpp model_file.cpp predictor.cpp regression.cpp similarity.cpp train.cpp trust_region.cpp
  cross_fitting.cpp discovery.cpp exported_features.cpp forecast.cpp levels.cpp path_census.cpp regularisation.cpp)
target_sources(probpath PRIVATE cross_validation.cpp)
target_sources(probpath PRIVATE
  choice_loss.cpp focus.cpp new_links.cpp ranker.cpp ranking_graph.cpp ranking_patterns.cpp
  ranking_scores.cpp reach.cpp rivals.cpp train_ranking.cpp)
