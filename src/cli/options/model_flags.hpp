// What the commands that make or use a model share.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "cli/options/flags.hpp"
#include "cli/options/shared_flags.hpp"
#include "probpath/learn.hpp"

namespace probpath::cli {

// --optimize.
Flag& declare_optimize(Flags& flags, const std::string& help, std::optional<Optimize>& optimize);

// How training links become a graph: --bipartite, --optimize, --bins, --max-classes, the similarities and --graph.
class LinkFlags {
 public:
  void declare(Flags& flags);
  // Whether any but those of `graph` differs from its default.
  bool any_set() const;
  Links read_links(const std::string& table, const Execution& execution) const;
  // Reads the graph files.
  LinkOptions read_options(const Execution& execution) const;
  std::size_t max_classes() const { return options_.bins == 0 ? max_classes_ : 0; }

  GraphFlags graph;

 private:
  LinkOptions options_;
  std::optional<Optimize> optimize_;
  std::size_t max_classes_ = ReadOptions{}.max_classes;
};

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
