target_sources(probpath PRIVATE
  attributes.cpp bayes.cpp cell_checks.cpp conditional.cpp contents.cpp design.cpp drawing.cpp encoding.cpp features.cpp gibbs.cpp
  logistic.cpp multisets.cpp neighbourhoods.cpp network.cpp network_file.cpp pair_cover.cpp read_data.cpp
  softmax_loss.cpp train.cpp tree.cpp)
