#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"
#include "io/store/packed_graph.hpp"
#include "io/write/file_endings.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

class PackCommand : public Command {
  void declare(Flags& flags) override {
    flags.positional("GRAPH", "A table of edges, with any options after commas", table_);
    flags.text("-o,--output", "FILE", "The packed graph", output_).required();
    graph_.declare(flags);
    declare_resources(flags, execution);
  }

  int run(Console& console) override {
    check_not_input(output_, graph_.tables);
    check_not_input(output_, {table_});
    check_ending(output_, {".pack"}, "a packed graph", "name a .pack file");
    OutputFile file(output_);
    console.start("reading");
    const Graph graph = graph_.read(table_, execution);
    const std::size_t budget = memory_budget(execution.memory);
    if (const std::size_t needed = bytes_to_pack(graph); needed > budget) throw MemoryShortfall(needed, budget);
    write_packed_graph(graph, file);
    file.commit();
    console.note(fmt::format("{}: {} and {}", file.path(), counted(graph.node_count(), "node"),
                             counted(graph.edge_count(), "edge")));
    return 0;
  }

  std::string table_;
  std::string output_;
  GraphFlags graph_;
};

const Registration<PackCommand> kPack({
    .name = "pack",
    .rank = 100,
    .summary = "Store a graph in a binary file that every command opens without parsing",
    .examples = R"(
probpath pack examples/graph.tsv -o graph.pack
probpath query graph.pack --pattern 'knows+' --from ann --top 3
)",
});

}  // namespace
}  // namespace probpath::cli
