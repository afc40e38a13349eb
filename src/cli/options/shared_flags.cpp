#include "cli/options/shared_flags.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "engine/engine.hpp"
#include "io/columns/table_spec.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

Shard parse_shard(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, '/');
  if (parts.size() != 2)
    throw InputError({.cause = "--shard cannot be " + quote(text), .remedy = "give I/N, such as 1/4"});
  const std::uint64_t count = parse_whole("the N of --shard I/N", parts[1], 1, UINT32_MAX);
  return {.index = parse_whole("the I of --shard I/N", parts[0], 1, count) - 1, .count = count};
}

}  // namespace

void declare_query_options(Flags& flags, QueryOptions& options) {
  flags.whole("--worlds", "N", "Worlds to sample; more give less error", options.worlds, 1, kMostWorlds);
  flags.whole("--seed", "N", "The seed of the worlds", options.seed, 0);
  flags.choice("--paths", "Whether a path may pass a node twice: only a walk may", options.paths,
               {{"simple", Paths::simple}, {"walk", Paths::walk}});
  flags.choice("--sampling", "How worlds are drawn; both are unbiased", options.sampling,
               {{"stratified", Sampling::stratified}, {"independent", Sampling::independent}});
  flags.whole("--max-steps", "N", "Steps of a search for simple paths before it is refused", options.max_steps, 1);
}

void declare_memory(Flags& flags, Execution& execution) {
  flags.custom("--memory", "SIZE", "Memory to stay within, such as 8G (default: most of the machine's)",
               [&execution](const std::string& text) { execution.memory = parse_size("--memory", text); });
}

void declare_resources(Flags& flags, Execution& execution) {
  flags.whole("--threads", "N", "Threads to use; 0 for all cores", execution.threads, 0);
  declare_memory(flags, execution);
}

void declare_execution(Flags& flags, Execution& execution) {
  flags.text("--device", "DEVICE", "auto, cpu, cuda, cuda:N or cuda:0,1", execution.device);
  declare_resources(flags, execution);
}

void declare_result_output(Flags& flags, std::string& path) {
  flags.text("-o,--output", "FILE", "Write to a file; .csv, .parquet, .npy and .svm choose the format", path);
}

void declare_max_classes(Flags& flags, std::size_t& max_classes) {
  flags.whole("--max-classes", "N", "Refuse links with more classes, as a sign of wrong columns", max_classes, 1);
}

void check_not_input(const std::string& output, const std::vector<std::string>& tables, const std::string& flag) {
  for (const std::string& table : tables) {
    const std::string path = table_path(table);
    std::error_code error;
    if (std::filesystem::is_regular_file(output, error) &&
        std::filesystem::equivalent(output, path == "-" ? "/dev/stdin" : path, error)) {
      throw InputError(
          {.file = output, .cause = "the output would replace an input", .remedy = "give " + flag + " another name"});
    }
  }
}

void GraphFlags::declare(Flags& flags, const std::string& help) {
  flags.texts("--graph", "FILE", help + "; may be given many times", tables);
  flags.toggle("--undirected", "Read every graph file as undirected", undirected);
  flags.choice("--duplicates", "What to do with an edge that is repeated with another probability", duplicates,
               {{"error", Duplicates::error},
                {"independent", Duplicates::independent},
                {"max", Duplicates::max},
                {"last", Duplicates::last}});
}

ReadOptions GraphFlags::read_options(const Execution& execution) const {
  return {.undirected = undirected,
          .duplicates = duplicates,
          .memory = execution.memory,
          .on_note = execution.on_note,
          .on_progress = execution.on_progress};
}

Graph GraphFlags::read(const std::string& first, const Execution& execution) const {
  std::vector<std::string> all = {first};
  all.insert(all.end(), tables.begin(), tables.end());
  return read_graph(all, read_options(execution));
}

void PairFlags::declare(Flags& flags) {
  flags.text("--pairs", "FILE", "A table of sources and targets; - for standard input", table);
  flags.text("--from", "U", "One source, in place of --pairs", from);
  flags.text("--to", "V", "Its target", to);
  flags.whole("--top", "K", "Its K best targets, in place of --to", top, 1);
  flags.custom("--from-type", "TYPE", "The node type of --from", [this](const std::string& type) { from_type = type; });
  flags.custom("--to-type", "TYPE", "The node type of --to or --top",
               [this](const std::string& type) { to_type = type; });
  flags.custom("--shard", "I/N", "Answer only the Ith of N equal runs of --pairs, counting from 1",
               [this](const std::string& text) { shard = parse_shard(text); });
}

void PairFlags::declare_sets(Flags& flags) {
  for (const bool all : {false, true}) {
    const auto add = [this, all](const std::string& names) {
      if (!set.empty() && all != all_of_set)
        throw InputError({.cause = "--from-any and --from-all do not go together"});
      all_of_set = all;
      set.push_back(names);
    };
    flags
        .custom(all ? "--from-all" : "--from-any", "U,W",
                all ? "The same, of which every one needs a path"
                    : "In place of --from: sources of which any one needs a path",
                add)
        .is_repeatable = true;
  }
}

void PairFlags::check() const {
  if (!set.empty() && !(from.empty() && table.empty() && to.empty() != (top == 0))) {
    throw InputError(
        {.cause = "a set of sources takes the place of --from", .remedy = "give it with --to V or --top K"});
  }
  const bool has_one_source = !(from.empty() && set.empty()) && to.empty() != (top == 0);
  const bool has_no_source = from.empty() && to.empty() && top == 0;
  if (table.empty() ? !has_one_source : !has_no_source) {
    throw InputError({.cause = has_no_source ? "no pairs were given" : "cannot tell which pairs are meant",
                      .remedy = "give one of --pairs FILE, --from U --to V, and --from U --top K"});
  }
  if (table.empty()) {
    if (shard.count > 1) throw InputError({.cause = "--shard divides a file of pairs", .remedy = "give --pairs FILE"});
    return;
  }
  if (from_type || to_type) {
    throw InputError({.cause = "--from-type and --to-type go with --from",
                      .remedy = "for a file write --pairs FILE,from=TYPE,to=TYPE"});
  }
  // A slip here should not wait until a large graph has been read.
  const std::string path = parse_table_spec(table, TableKind::pairs).path;
  std::error_code error;
  if (path != "-" && !std::filesystem::exists(path, error) && !error) {
    throw InputError({.file = path, .cause = "there is no such file", .remedy = "check the name and the folder"});
  }
}

}  // namespace probpath::cli
