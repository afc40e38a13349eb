// Results that classifiers of links and of attributes share.
#pragma once

#include "bindings.hpp"
#include "probpath/classifier.hpp"

namespace probpath::python {

// The place of each row's class, and a row of probabilities for each.
inline nb::tuple to_arrays(Predictions predictions, std::size_t class_count) {
  const std::size_t rows = predictions.classes.size();
  return nb::make_tuple(to_array(std::move(predictions.classes)),
                        to_array<double>(std::move(predictions.probabilities), {rows, class_count}));
}

inline nb::dict to_dict(const Scores& scores) {
  nb::dict named;
  if (scores.mae) named["mae"] = *scores.mae;
  if (scores.macro_mae) named["macro_mae"] = *scores.macro_mae;
  if (scores.rmse) named["rmse"] = *scores.rmse;
  named["accuracy"] = scores.accuracy;
  named["macro_recall"] = scores.macro_recall;
  named["macro_f1"] = scores.macro_f1;
  named["log_loss"] = scores.log_loss;
  named["auc_roc"] = scores.auc_roc;
  named["auc_pr"] = scores.auc_pr;
  return named;
}

}  // namespace probpath::python
