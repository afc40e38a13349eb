#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"

namespace probpath::cli {
namespace {

class PackCommand : public Command {
  void declare(Flags& flags) override {
    declare_output(flags, "The packed graph", output_)->required();
    graph_.declare_with_first(flags);
    declare_resources(flags, execution);
  }

  int run(const Flags& /*flags*/) override {
    OutputFile file = open(output_, Content::packed_graph);
    console.start("reading");
    write_graph(graph_.read(execution), file, execution);
    return 0;
  }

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
