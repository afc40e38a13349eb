#include "cli/path_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>
#include <tuple>
#include <utility>

#include "cli/pair_source.hpp"
#include "cli/resume.hpp"
#include "engine/tolerance.hpp"
#include "io/columns/table_spec.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

// Larger batches would share little more work, and memory would grow with the file.
constexpr std::size_t kMaxBatch = std::size_t{1} << 20;
// A pair's ids as text and its numbers on their way out, with room for their vectors to grow.
constexpr std::size_t kBytesAroundPair = 160;

struct Candidate {
  double probability;  // Of the first pattern.
  std::string_view name;
  Pair pair;
  std::size_t row;  // Among the counts that were kept, followed by those of the batch.

  friend bool operator<(const Candidate& a, const Candidate& b) {
    return std::tie(b.probability, a.name, a.pair.target) < std::tie(a.probability, b.name, b.pair.target);
  }
};

// The best candidates so far, with a row of counts each.
struct Ranking {
  std::vector<Candidate> candidates;
  Counts counts;

  // `fresh` answers the candidates added since the last call, with `width` cells each.
  void keep(std::size_t top, const Counts& fresh, std::size_t width) {
    const std::size_t size = std::min(top, candidates.size());
    std::partial_sort(candidates.begin(), candidates.begin() + static_cast<std::ptrdiff_t>(size), candidates.end());
    candidates.resize(size);
    const std::size_t earlier = counts.hits.size() / width;
    Counts kept;
    for (std::size_t place = 0; place < size; ++place) {
      const std::size_t row = std::exchange(candidates[place].row, place);
      const Counts& from = row < earlier ? counts : fresh;
      const std::size_t first = (row < earlier ? row : row - earlier) * width;
      for (std::size_t cell = first; cell < first + width; ++cell) {
        kept.hits.push_back(from.hits[cell]);
        kept.own_worlds.push_back(from.worlds_of(cell));
      }
    }
    counts = std::move(kept);
  }
};

}  // namespace

class PathCommand::Job {
 public:
  Job(const PathCommand& command, Console& console, const Graph& graph, std::span<const Pattern> patterns)
      : command_(command),
        console_(console),
        graph_(graph),
        source_(command.pairs_, graph, {.on_note = command.execution.on_note}),
        engine_(graph, patterns, command.options_, reporting_here(command.execution), {.sources = source_.set()}),
        // Each batch of --top would repeat the source's sweep.
        batch_limit_(std::min(engine_.batch_size(kBytesAroundPair), command.pairs_.top != 0 ? SIZE_MAX : kMaxBatch)),
        shows_plan_(command.shows_plan_) {}

  void write_all(OutputFile& file, const ResultColumns& columns, std::optional<Resumer>& resumer) {
    const std::uint64_t rows_done = resumer && command_.resumes_ ? resumer->resume(source_, batch_limit_, console_) : 0;
    ResultWriter writer(file, columns, rows_done);
    SlicePacer pacer(engine_, command_.options_);
    while (read_batch()) {
      for (std::size_t first = 0; first < batch_.size();) {
        const std::span<const Pair> rest = std::span(batch_.pairs).subspan(first);
        const std::span<const Pair> pairs = resumer ? rest.first(pacer.next_size(rest)) : rest;
        if (first == 0 && pairs.size() < rest.size()) engine_.expect(rest);
        const Counts counts = count(first, pairs);
        if (resumer) resumer->before_writing();
        command_.write(writer, {{&batch_.sources, &batch_.targets}, first}, {engine_, pairs, counts});
        if (resumer && (pairs.size() < rest.size() || batch_end_ < 1)) resumer->save(batch_, first, pairs.size());
        first += pairs.size();
      }
    }
    if (resumer) resumer->before_writing();
    writer.commit();
  }

  void write_top(OutputFile& file, const ResultColumns& columns, std::size_t top) {
    ResultWriter writer(file, columns);
    const Ranking best = find_best(top);
    PairBatch rows;
    for (const Candidate& candidate : best.candidates)
      rows.push_back(candidate.pair, source_.source_text(), candidate.name);
    command_.write(writer, {{&rows.sources, &rows.targets}}, {engine_, rows.pairs, best.counts});
    writer.commit();
  }

 private:
  Execution reporting_here(Execution execution) {
    execution.on_progress = [this](double share) { console_.progress(slice_start_ + share * slice_share_); };
    return execution;
  }

  bool read_batch() {
    batch_start_ = source_.share_read();
    if (!source_.read(batch_, batch_limit_)) return false;
    batch_end_ = source_.share_read();
    if (std::exchange(shows_plan_, false)) {
      console_.clear();
      const std::string plan = engine_.describe_plan(batch_.pairs);
      std::fputs((plan.ends_with('\n') ? plan : plan + '\n').c_str(), stderr);
    }
    return true;
  }

  // `pairs` are those of the batch from `first` on.
  Counts count(std::size_t first, std::span<const Pair> pairs) {
    // The length of a pipe is not known, so there the bar shows each batch in turn.
    const double batch_share = batch_end_ > 0 ? batch_end_ - batch_start_ : 1;
    const double pair_share = batch_share / static_cast<double>(batch_.size());
    slice_start_ = batch_start_ + pair_share * static_cast<double>(first);
    slice_share_ = pair_share * static_cast<double>(pairs.size());
    Counts counts = engine_.count(pairs);
    if (command_.output_.empty()) console_.clear();
    return counts;
  }

  Ranking find_best(std::size_t top) {
    Ranking best;
    while (read_batch()) {
      const Counts counts = count(0, batch_.pairs);
      const std::size_t width = counts.hits.size() / batch_.size();
      const std::size_t earlier = best.candidates.size();
      for (std::size_t row = 0; row < batch_.size(); ++row) {
        const Pair pair = batch_.pairs[row];
        best.candidates.push_back(
            {counts.probability(row * width), graph_.node(pair.target).name, pair, earlier + row});
      }
      best.keep(top, counts, width);
    }
    return best;
  }

  const PathCommand& command_;
  Console& console_;
  Graph graph_;
  double batch_start_ = 0;  // These four are shares of the whole job.
  double batch_end_ = 0;
  double slice_start_ = 0;
  double slice_share_ = 0;
  PairSource source_;
  Engine engine_;
  PairBatch batch_;
  std::size_t batch_limit_;
  bool shows_plan_;
};

void PathCommand::declare(Flags& flags) {
  flags.positional("GRAPH", "A table of edges, with any options after commas, or a packed graph", graph_table_);
  declare_patterns(flags);
  pairs_.declare(flags);
  if (takes_sets()) pairs_.declare_sets(flags);
  declare_result_output(flags, output_);
  flags.toggle("--resume", "Go on from where an interrupted run with the same -o stopped", resumes_);
  graph_.declare(flags);
  declare_query_options(flags, options_);
  flags.real("--tolerance", "E", "Go on sampling until each 95% interval is at most this wide", options_.tolerance,
             kSmallestTolerance, 1);
  flags.toggle("--hide-direct", "Hide every edge from a pair's source to its target", options_.hide_direct);
  flags.toggle("--plan", "Print the plan and its cost to standard error, then go on", shows_plan_);
  declare_execution(flags, execution);
}

int PathCommand::run(Console& console) {
  pairs_.check();
  check_not_input(output_, graph_.tables);
  check_not_input(output_, {graph_table_, pairs_.table});
  const std::vector<Pattern> patterns = load_patterns();
  ResultColumns table = columns(patterns);
  table.texts = {"source", "target"};
  OutputFile file(output_);
  check_result_file(file);
  if (pairs_.top != 0) check_ranking_file(file);
  const bool saves_work =
      !file.draft_path().empty() && !pairs_.table.empty() && result_format(output_) != ResultFormat::parquet;
  if (resumes_ && !saves_work) {
    throw InputError({.cause = "--resume continues the answers to a file of pairs in a file",
                      .remedy = "give --pairs FILE and -o FILE, in any format but Parquet"});
  }

  console.start("reading");
  const Graph graph = graph_.read(graph_table_, execution);
  console.start("searching");
  Job job(*this, console, graph, patterns);
  if (pairs_.top != 0) {
    job.write_top(file, table, pairs_.top);
    return 0;
  }
  std::optional<Resumer> resumer;
  if (saves_work) resumer.emplace(file, [&] { return identify_job(graph, patterns, table, options_, pairs_); });
  try {
    job.write_all(file, table, resumer);
  } catch (const InputError&) {
    if (resumer) resumer->finish();  // The pairs must change, so their answers cannot be resumed.
    throw;
  }
  if (resumer) resumer->finish();
  return 0;
}

}  // namespace probpath::cli
