// What the commands that make or use a model share.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "cli/flags.hpp"
#include "probpath/classifier.hpp"

namespace probpath::cli {

// --optimize.
Flag& declare_optimize(Flags& flags, const std::string& help, std::optional<Optimize>& optimize);

// MODEL, and the flags that override its settings: --optimize and the query options.
class ModelFlags {
 public:
  void declare(Flags& flags);
  const std::string& path() const { return path_; }
  Classifier load() const;

 private:
  std::string path_;
  std::optional<Optimize> optimize_;
  std::map<std::string, std::string> query_values_;  // As typed, by flag: what they change is not loaded yet.
};

}  // namespace probpath::cli
