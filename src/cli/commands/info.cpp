#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"

namespace probpath::cli {
namespace {

class InfoCommand : public Command {
  void declare(Flags& flags) override {
    graph_.declare_with_first(flags);
    declare_resources(flags, execution);
  }

  int run(const Flags& /*flags*/) override {
    console.start("reading");
    open("", Content::text).write(describe_graph(graph_.read(execution)));
    return 0;
  }

  GraphFlags graph_;
};

const Registration<InfoCommand> kInfo({
    .name = "info",
    .rank = 101,
    .summary = "Describe a graph: its nodes, labels, probabilities and degrees",
    .examples = R"(
probpath info examples/graph.tsv

# Check how a file is read before a long job
probpath info citations.txt,columns=target:source,label=cites
)",
});

}  // namespace
}  // namespace probpath::cli
