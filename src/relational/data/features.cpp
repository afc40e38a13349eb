#include "relational/data/features.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "pattern/syntax.hpp"
#include "probpath/error.hpp"
#include "support/execution.hpp"
#include "support/text.hpp"

namespace probpath::relational {
namespace {

// Two steps can cost the square of a degree, so by default they are taken only where the walks are few, for each first
// step or in all. Links have no nearer peers, and are allowed more. These bound the work, and are not known to be tuned
// on any data set.
constexpr double kWalksPerStep = 32;
constexpr double kFewWalks = 1 << 21;
constexpr double kFewWalksOfLinks = 1 << 25;
constexpr std::size_t kMostMixedBridges = 4;

class FeatureChooser {
 public:
  FeatureChooser(const Contents& contents, const Schema& schema, std::uint32_t target, Neighbourhoods& neighbourhoods,
                 const Execution& execution)
      : contents_(contents),
        schema_(schema),
        type_(schema.attributes[target].type),
        neighbourhoods_(neighbourhoods),
        execution_(execution),
        is_peer_(contents.graph.node_count()) {
    for (const std::uint32_t node : contents.rows_of(type_)) is_peer_[node] = true;
    for (std::uint32_t at = 0; at < schema.attributes.size(); ++at) {
      if (at != target && schema.attributes[at].type == type_) add("", at, false);
    }
  }

  void add_asked(NeighbourRequest& asked) {
    if (asked.attribute.empty()) return add_all(asked.pattern, Which::all, false);
    const Column* column = contents_.find_column(asked.attribute);
    std::vector<std::string> names;
    for (const Attribute& attribute : schema_.attributes) names.push_back(attribute.name);
    auto found = std::ranges::find(names, asked.attribute);
    if (found == names.end() && column != nullptr) found = std::ranges::find(names, column->name);
    if (found == names.end()) {
      throw InputError({.cause = fmt::format("`neighbours` asks for {}, which is no attribute with two or more values",
                                             quote(asked.attribute)),
                        .remedy = "the attributes are " + list_names(names)});
    }
    const auto attribute = static_cast<std::uint32_t>(found - names.begin());
    if (!reaches(of(asked.pattern), schema_.attributes[attribute].type)) return;
    add(asked.pattern, attribute, false);
    asked.is_reached = true;
  }

  void add_defaults() {
    std::vector<std::string> to_peers;
    std::vector<std::string> bridges;
    for (const std::string& label : contents_.graph.labels()) {
      for (const std::string& step : steps_by(label)) {
        if (!is_new(step)) continue;
        add_all(step, Which::all, false);
        (meets_peer(step) ? to_peers : bridges).push_back(step);
      }
    }
    for (const std::string& out : bridges) {
      for (const std::string& back : bridges) {
        if (out == back || bridges.size() <= kMostMixedBridges) add_bridge(out, back);
      }
    }
    if (to_peers.empty()) return;
    // Pooling all ways of being linked lets each learn from the others.
    const std::string any = join(to_peers, "|");
    if (is_new(any)) {
      for (Feature& feature : features_) feature.is_pooled = std::ranges::count(to_peers, feature.pattern) != 0;
      add_all(any, Which::all, true);
    }
    const Neighbourhood& near = of(any);
    double walks = 0;
    for (const Neighbour one : near.members)
      walks += is_peer_[one.node] ? static_cast<double>(near.of(one.node).size()) : 0;
    const std::string far = fmt::format("({}){{2}}", any);
    if (walks <= std::min(kWalksPerStep * static_cast<double>(near.members.size()), kFewWalks) && is_new(far)) {
      add_all(far, Which::targets, true);
    }
  }

  std::vector<Feature> take() && { return std::move(features_); }

 private:
  enum class Which : std::uint8_t { all, singles, targets };

  const Neighbourhood& of(const std::string& pattern) { return neighbourhoods_.get(pattern, type_); }

  bool reaches(const Neighbourhood& neighbourhood, const std::string& type) const {
    const NodeRange nodes = contents_.nodes_of(type);
    return std::ranges::any_of(neighbourhood.members, [&](Neighbour one) { return nodes.contains(one.node); });
  }

  // What is learned from links that go both ways holds for either, also where a later graph lists each link once.
  std::vector<std::string> steps_by(const std::string& label) {
    const std::string out = spell_label(label);
    const std::string back = '^' + out;
    if (of(out) == of(back) && meets_peer(out)) return {out + '|' + back};
    return {out, back};
  }

  bool meets_peer(const std::string& pattern) {
    return std::ranges::any_of(of(pattern).members, [&](Neighbour one) { return is_peer_[one.node]; });
  }

  // Links that go both ways would otherwise count twice.
  bool is_new(const std::string& pattern) {
    const Neighbourhood& found = of(pattern);
    if (found.members.empty() || std::ranges::any_of(taken_, [&](const auto* other) { return *other == found; }))
      return false;
    taken_.push_back(&found);
    return true;
  }

  bool has_set_of_names(const std::string& step) const {
    return std::ranges::any_of(schema_.attributes, [&](const Attribute& one) {
      return one.kind == Attribute::Kind::ends && one.type == type_ &&
             step == fmt::format("{}{}", one.is_backward() ? "^" : "", spell_label(one.label()));
    });
  }

  // Out to a node of another kind, such as an author, and back to a peer.
  void add_bridge(const std::string& out, const std::string& back) {
    std::vector<std::uint32_t> arrivals(contents_.graph.node_count());
    for (const Neighbour one : of(back).members) ++arrivals[one.node];
    double walks = 0;
    for (const Neighbour one : of(out).members) walks += arrivals[one.node];
    const std::string pattern = out + ' ' + (back.starts_with('^') ? back.substr(1) : '^' + back);
    // If the hub's name is already a feature, its many peers would only repeat what that says.
    const double few = type_.starts_with(kLinkTypePrefix) ? kFewWalksOfLinks : has_set_of_names(out) ? 0 : kFewWalks;
    if (walks <= std::max(kWalksPerStep * static_cast<double>(of(out).members.size()), few)) {
      if (walks != 0 && is_new(pattern)) add_all(pattern, Which::singles, false);
    } else {
      send_note(execution_,
                fmt::format("the neighbours by {} are too many to take by default; `neighbours` can name them",
                            quote(pattern)));
    }
  }

  void add_all(const std::string& pattern, Which which, bool overlaps) {
    std::map<std::string, bool> reached;
    for (std::uint32_t at = 0; at < schema_.attributes.size(); ++at) {
      const Attribute& attribute = schema_.attributes[at];
      if (!reached.contains(attribute.type)) reached[attribute.type] = reaches(of(pattern), attribute.type);
      const bool wanted =
          which == Which::all ||
          (which == Which::singles ? !attribute.is_set() : std::ranges::count(schema_.targets, at) != 0);
      if (wanted && reached[attribute.type]) add(pattern, at, overlaps);
    }
    features_.push_back({pattern, Feature::kDegree, 1, true});
  }

  void add(const std::string& pattern, std::uint32_t attribute, bool overlaps) {
    features_.push_back({pattern, attribute, schema_.attributes[attribute].size(), overlaps});
  }

  const Contents& contents_;
  const Schema& schema_;
  const std::string& type_;
  Neighbourhoods& neighbourhoods_;
  const Execution& execution_;
  std::vector<bool> is_peer_;  // Whether a node is a row of the target's type.
  std::vector<const Neighbourhood*> taken_;
  std::vector<Feature> features_;
};

}  // namespace

NeighbourRequest parse_neighbours(const std::string& text) {
  std::size_t at = 0;
  for (bool quoted = false; at < text.size() && (quoted || text[at] != '@'); ++at) {
    if (text[at] == '"') quoted = !quoted;
    if (quoted && text[at] == '\\' && at + 1 < text.size()) ++at;
  }
  const Pattern pattern(trim(std::string_view(text).substr(0, at)));
  return {pattern.text(), at < text.size() ? std::string(trim(std::string_view(text).substr(at + 1))) : ""};
}

std::string feature_name(const Feature& feature, const Schema& schema) {
  if (feature.is_degree()) return feature.pattern;
  const std::string& name = schema.attributes[feature.attribute].name;
  if (feature.is_own()) return name;
  const bool is_one_step = feature.pattern.find_first_of(" |") == std::string::npos;
  return is_one_step ? feature.pattern + '@' + name : fmt::format("({})@{}", feature.pattern, name);
}

std::vector<Feature> choose_features(const Contents& contents, const Schema& schema, std::uint32_t target,
                                     std::span<NeighbourRequest> asked, Neighbourhoods& neighbourhoods,
                                     const Execution& execution) {
  FeatureChooser chooser(contents, schema, target, neighbourhoods, execution);
  for (NeighbourRequest& one : asked) chooser.add_asked(one);
  if (asked.empty()) chooser.add_defaults();
  return std::move(chooser).take();
}

}  // namespace probpath::relational
