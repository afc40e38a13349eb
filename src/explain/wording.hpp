// The phrases that an explanation's text and its drawing share. None holds a control character or ill-formed UTF-8.
#pragma once

#include <string>
#include <vector>

#include "probpath/explain.hpp"

namespace probpath {

// "ann", or with a type "user:196".
std::string node_name(const Graph& graph, NodeId id);
// The label as a pattern spells it, and the probability unless that is 1.
std::string edge_name(const Edge& edge);

// "ann to jazz by knows likes".
std::string describe_question(const Graph& graph, const Evidence& evidence);
std::string describe_estimate(const Estimate& estimate);
// The pair and its predicted class.
std::string describe_prediction(const PredictionExplanation& explanation);
// Which class is explained, and what its score means.
std::string describe_score(const PredictionExplanation& explanation);
// "+0.125".
std::string signed_share(double value);

// The shares, with the patterns that have no evidence summed up in one.
std::vector<Share> shares_to_show(const PredictionExplanation& explanation);

}  // namespace probpath
