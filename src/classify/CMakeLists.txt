target_sources(probpath PRIVATE
  choice_loss.cpp classes.cpp classifier.cpp cross_fitting.cpp cross_validation.cpp default_patterns.cpp discovery.cpp
  exported_features.cpp focus.cpp forecast.cpp groundwork.cpp levels.cpp link_features.cpp link_graph.cpp
  logistic_loss.cpp metrics.cpp new_links.cpp path_census.cpp predictor.cpp ranker.cpp ranking_graph.cpp
  ranking_patterns.cpp ranking_scores.cpp reach.cpp read_model.cpp regression.cpp regularisation.cpp rivals.cpp
  similarity.cpp train.cpp train_ranking.cpp trust_region.cpp write_model.cpp)
