// What the commands that make or use a model share.
#pragma once

#include <optional>
#include <string>

#include "cli/flags.hpp"
#include "probpath/classifier.hpp"

namespace probpath::cli {

// --optimize.
Flag& declare_optimize(Flags& flags, const std::string& help, std::optional<Optimize>& optimize);

// MODEL and --optimize.
struct ModelFlags {
  std::string path;
  std::optional<Optimize> optimize;

  void declare(Flags& flags);
  Classifier load() const;
};

}  // namespace probpath::cli
