// Patterns, pairs and links, from files or from columns.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "classify/link_graph.hpp"
#include "classify/model.hpp"
#include "io/column_names.hpp"
#include "io/link_collector.hpp"
#include "io/node_finder.hpp"
#include "io/pair_reader.hpp"
#include "io/read_options.hpp"
#include "io/text.hpp"
#include "job.hpp"
#include "names.hpp"

namespace probpath::python {
namespace {

using Type = std::optional<std::string>;

// Fills in one end of each pair. Returns the first row whose node is unknown, or the number of rows.
std::size_t find_ends(const NodeFinder& finder, const Names& names, NodeId Pair::* end, std::vector<Pair>& pairs) {
  std::size_t first_unknown = pairs.size();
  for (std::size_t row = 0; row < pairs.size(); ++row) {
    const std::optional<NodeId> node = finder.find(names[row]);
    if (!node) {
      throw InputError({.file = names.argument(),
                        .cause = finder.describe_clash(names[row]),
                        .remedy = "say which with source_type= and target_type="});
    }
    pairs[row].*end = *node;
    if (*node == kUnknownNode) first_unknown = std::min(first_unknown, row);
  }
  return first_unknown;
}

// With no targets, each source stands for a pair with itself. `layout` gives the types that are not given.
Pairs find_pairs(const Graph& graph, const Names& sources, const std::optional<Names>& targets, const Type& source_type,
                 const Type& target_type, const Layout& layout, const Control& control) {
  if (targets) targets->expect(sources.size());
  const TableKind kind = targets ? TableKind::pairs : TableKind::nodes;
  const NodeFinder of_sources(graph, end_type(graph, source_type, layout.source_type, "source_type", kind));
  const NodeFinder of_targets(graph, end_type(graph, target_type, layout.target_type, "target_type"));
  return run(control, [=](const Execution& execution) {
    std::vector<Pair> pairs(sources.size());
    const std::size_t source_row = find_ends(of_sources, sources, &Pair::source, pairs);
    const std::size_t target_row =
        find_ends(targets ? of_targets : of_sources, targets.value_or(sources), &Pair::target, pairs);
    const auto unknown =
        std::ranges::count_if(pairs, [](Pair pair) { return std::max(pair.source, pair.target) == kUnknownNode; });
    if (unknown != 0) {
      const std::string_view first =
          source_row <= target_row ? sources[source_row] : targets.value_or(sources)[target_row];
      execution.on_note(fmt::format("warning: {}: {} an unknown node, such as {}; no path joins it", sources.argument(),
                                    counted(unknown, "row names", "rows name"), quote(first)));
    }
    return Pairs{std::move(pairs)};
  });
}

Pairs read_all_pairs(const Graph& graph, const std::string& table, bool of_nodes, const Layout& layout,
                     const Control& control) {
  return run(control, [=](const Execution& execution) {
    constexpr std::size_t kBatch = 4096;
    PairReader reader(table, graph, reading_within(execution, layout), {},
                      of_nodes ? TableKind::nodes : TableKind::pairs);
    Pairs pairs;
    for (PairBatch batch; reader.read(batch, kBatch); execution.on_progress(reader.share_read()))
      pairs.all.insert(pairs.all.end(), batch.pairs.begin(), batch.pairs.end());
    return pairs;
  });
}

nb::tuple read_weighted(const Graph& graph, const std::string& table, const Layout& layout, const Control& control) {
  ValuedPairs found = run(control, [=](const Execution& execution) {
    return read_weighted_pairs(table, graph, reading_within(execution, layout));
  });
  return nb::make_tuple(Pairs{std::move(found.pairs)}, to_array(std::move(found.values)));
}

Links collect_links(const Names& sources, const Names& targets, const std::optional<Names>& classes,
                    ReadOptions options, const Control& control) {
  targets.expect(sources.size());
  if (classes) classes->expect(sources.size());
  if (sources.size() == 0) throw InputError({.cause = sources.argument() + " has no rows"});
  return run(control, [=](const Execution& execution) mutable {
    LinkCollector collector(sources.argument(), options.layout);
    for (std::size_t row = 0; row < sources.size(); ++row)
      collector.add(sources[row], targets[row], classes ? (*classes)[row] : kOnlyClass, row + 1);
    options.on_note = execution.on_note;
    Links links = std::move(collector).finish(options);
    if (options.max_classes != 0 && links.classes.size() > options.max_classes) {
      throw InputError(
          {.file = links.file,
           .cause = fmt::format("there are {} classes, more than {}", links.classes.size(), options.max_classes),
           .remedy = "check the columns, group numbers with bins=, or raise max_classes="});
    }
    return links;
  });
}

Links read_all_links(const std::string& table, ReadOptions options, const Control& control) {
  return run(control, [=](const Execution& execution) mutable {
    options.memory = execution.memory;
    options.on_note = execution.on_note;
    return read_links(table, options);
  });
}

// So that a frame's columns mean what they would in a file.
void bind_column_names(nb::module_& module) {
  nb::enum_<TableKind>(module, "TableKind")
      .value("graph", TableKind::graph)
      .value("pairs", TableKind::pairs)
      .value("links", TableKind::links)
      .value("weighted_pairs", TableKind::weighted_pairs);
  nb::enum_<Role>(module, "Role")
      .value("source", Role::source)
      .value("target", Role::target)
      .value("label", Role::label)
      .value("probability", Role::probability)
      .value("skipped", Role::skipped)
      .value("unknown", Role::unknown);
  nb::class_<ColumnNames>(module, "ColumnNames")
      .def(nb::init<TableKind, std::string_view>())
      .def("role", &ColumnNames::role)
      .def("record", [](const ColumnNames& names, const std::vector<Role>& roles,
                        const std::vector<std::string>& header) { return names.record(roles, header); });
}

}  // namespace

void bind_inputs(nb::module_& module) {
  nb::class_<Names>(module, "Names")
      .def(nb::init<const Column<std::int64_t>&, std::string>())
      .def(nb::init<const nb::list&, std::string, bool>())
      .def("__len__", &Names::size);
  nb::class_<Pattern>(module, "Pattern")
      .def(nb::init<std::string_view, std::string>())
      .def_prop_ro("name", &Pattern::name)
      .def_prop_ro("text", &Pattern::text);
  nb::class_<Pairs>(module, "Pairs").def("__len__", [](const Pairs& pairs) { return pairs.all.size(); });
  nb::class_<Links>(module, "Links").def_ro("layout", &Links::layout);
  module.def("read_patterns", read_patterns);
  module.def("find_pairs", find_pairs);
  module.def("read_pairs", read_all_pairs);
  module.def("read_weighted_pairs", read_weighted);
  module.def("parse_number", [](std::string_view text) { return parse_number(text); });
  bind_column_names(module);
  module.def("collect_links", collect_links);
  module.def("read_links", read_all_links);
  module.def("settle_layout", settle_layout);
  module.def("classifies_nodes", classifies_nodes);
}

}  // namespace probpath::python
