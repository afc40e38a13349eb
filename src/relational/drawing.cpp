// The model graph in the DOT language: a box for each type, and an arrow from each attribute to the targets that
// depend on it. A user's text goes only into quoted labels.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "relational/model.hpp"
#include "support/text.hpp"
#include "support/visible.hpp"

namespace probpath::relational {
namespace {

std::string line(std::string_view text) { return dot_line(visible(text)); }

std::string draw_attribute(const NetworkModel& model, std::uint32_t place) {
  const Attribute& attribute = model.schema.attributes[place];
  std::string label = line(attribute.name);
  if (attribute.is_set()) label += fmt::format("\\na set of {}", attribute.size());
  const auto own = std::ranges::find(model.conditionals, place, &Conditional::target);
  if (own == model.conditionals.end()) return fmt::format("    a{} [label=\"{}\"];\n", place, label);
  label += fmt::format("\\n({})", learner_name(own->learner));
  for (const std::string& pair : pair_names(*own, model.schema)) label += "\\n" + line(pair);
  return fmt::format("    a{} [label=\"{}\", fillcolor=\"#dce8f5\"];\n", place, label);
}

// Solid within a row, and dashed from its neighbours, with their patterns.
std::string draw_arrows(const Conditional& conditional) {
  std::string text;
  std::map<std::uint32_t, std::vector<std::string>> patterns;
  for (const Feature& feature : conditional.features) {
    if (feature.is_own()) {
      text += fmt::format("  a{} -> a{};\n", feature.attribute, conditional.target);
    } else {
      patterns[feature.attribute].push_back(line(feature.pattern));
    }
  }
  for (const auto& [attribute, names] : patterns) {
    const bool is_degree = attribute == Feature::kDegree;
    if (is_degree) text += "  degree [label=\"number of neighbours\", shape=plaintext];\n";
    text += fmt::format("  {} -> a{} [style=dashed, label=\"{}\"];\n",
                        is_degree ? "degree" : fmt::format("a{}", attribute), conditional.target, join(names, "\\n"));
  }
  return text;
}

}  // namespace

std::vector<std::string> pair_names(const Conditional& model, const Schema& schema) {
  std::vector<std::string> names;
  for (const Term& term : model.terms) {
    if (term.kind != Term::Kind::pair) continue;
    names.push_back(feature_name(model.features[term.feature], schema) + " x " +
                    feature_name(model.features[term.partner], schema));
  }
  return names;
}

std::string Network::graphviz() const {
  const NetworkModel& model = *model_;
  std::map<std::string, std::set<std::uint32_t>> by_type;
  const auto show = [&](std::uint32_t attribute) {
    by_type[model.schema.attributes[attribute].type].insert(attribute);
  };
  std::string arrows;
  for (const Conditional& conditional : model.conditionals) {
    show(conditional.target);
    for (const Feature& feature : conditional.features) {
      if (!feature.is_degree()) show(feature.attribute);
    }
    arrows += draw_arrows(conditional);
  }
  std::string text =
      "digraph network {\n"
      "  graph [rankdir=LR, fontname=Helvetica];\n"
      "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica];\n"
      "  edge [fontname=Helvetica, fontsize=11];\n";
  for (const auto& [type, attributes] : by_type) {
    text += fmt::format("  subgraph cluster{} {{\n    label=\"{}\";\n", *attributes.begin(),
                        type.empty() ? "node" : line(type));
    for (const std::uint32_t attribute : attributes) text += draw_attribute(model, attribute);
    text += "  }\n";
  }
  return text + arrows + "}\n";
}

}  // namespace probpath::relational
