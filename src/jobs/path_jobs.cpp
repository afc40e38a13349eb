// Streams pairs through the engine into a table of estimates or features.
#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "jobs/resume.hpp"
#include "probpath/jobs.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// Larger batches would share little more work, and memory would grow with the file.
constexpr std::size_t kMaxBatch = std::size_t{1} << 20;
// A pair's ids as text and its numbers on their way out, with room for their vectors to grow.
constexpr std::size_t kBytesAroundPair = 160;

struct Target {
  double probability;  // Of the first pattern.
  std::string_view name;
  Pair pair;
  std::size_t row;  // Among the counts that were kept, followed by those of the batch.

  friend bool operator<(const Target& a, const Target& b) {
    return std::tie(b.probability, a.name, a.pair.target) < std::tie(a.probability, b.name, b.pair.target);
  }
};

// The best candidates so far, with a row of counts each.
struct BestTargets {
  std::vector<Target> candidates;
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

// Whether the job writes checkpoints.
bool saves_work(const PairSelection& pairs, const OutputFile& file) {
  return !file.draft_path().empty() && !pairs.table.empty() && file.ending() != ".parquet";
}

class PathJob {
 public:
  PathJob(const Graph& graph, std::span<const Pattern> patterns, const PairSelection& selection,
          const JobOptions& options, const Execution& execution)
      : graph_(graph),
        patterns_(patterns),
        selection_(selection),
        options_(options),
        execution_(execution),
        source_(selection, graph, {.on_note = execution.on_note}),
        engine_(graph, patterns, options.query, reporting_here(execution), {.sources = source_.set()}),
        // Each batch of candidates for the top would repeat the source's sweep.
        batch_limit_(std::min(engine_.batch_size(kBytesAroundPair), selection.top != 0 ? SIZE_MAX : kMaxBatch)),
        shows_plan_(options.on_plan != nullptr) {}

  void write(OutputFile& file, ResultColumns columns) {
    options_.check(selection_, file);
    columns.texts = {"source", "target"};
    has_intervals_ = columns.digits == Digits::interval;
    if (selection_.top != 0) return write_top(file, columns);
    std::optional<Resumer> resumer;
    if (saves_work(selection_, file))
      resumer.emplace(file, [&] { return identify_job(graph_, patterns_, columns, options_.query, selection_); });
    try {
      write_all(file, columns, resumer);
    } catch (const InputError&) {
      if (resumer) resumer->finish();  // The pairs must change, so their answers cannot be resumed.
      throw;
    }
    if (resumer) resumer->finish();
  }

  std::vector<RankedEstimate> top() {
    const BestTargets best = find_best();
    const PairBatch rows = rows_of(best);
    std::vector<RankedEstimate> ranked(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row)
      ranked[row] = {rows.pairs[row], engine_.estimate(best.counts, rows.pairs, row)};
    return ranked;
  }

 private:
  void write_all(OutputFile& file, const ResultColumns& columns, std::optional<Resumer>& resumer) {
    const std::uint64_t rows_done = resumer && options_.resume ? resumer->resume(source_, batch_limit_, execution_) : 0;
    ResultWriter writer(file, columns, rows_done);
    SlicePacer pacer(engine_, options_.query);
    while (read_batch()) {
      for (std::size_t first = 0; first < batch_.size();) {
        const std::span<const Pair> rest = std::span(batch_.pairs).subspan(first);
        const std::span<const Pair> pairs = resumer ? rest.first(pacer.next_size(rest)) : rest;
        if (first == 0 && pairs.size() < rest.size()) engine_.expect(rest);
        const Counts counts = count(first, pairs);
        if (resumer) resumer->before_writing();
        write_rows(writer, {{&batch_.sources, &batch_.targets}, first}, pairs, counts);
        if (resumer && (pairs.size() < rest.size() || batch_end_ < 1)) resumer->save(batch_, first, pairs.size());
        first += pairs.size();
      }
    }
    if (resumer) resumer->before_writing();
    writer.commit();
  }

  void write_top(OutputFile& file, const ResultColumns& columns) {
    const BestTargets best = find_best();
    const PairBatch rows = rows_of(best);
    ResultWriter writer(file, columns);
    write_rows(writer, {{&rows.sources, &rows.targets}}, rows.pairs, best.counts);
    writer.commit();
  }

  void write_rows(ResultWriter& writer, const RowTexts& ends, std::span<const Pair> pairs, const Counts& counts) const {
    if (!has_intervals_ && counts.own_worlds.empty()) return writer.write_shares(ends, counts.hits, counts.worlds);
    LargeVector<double> numbers((has_intervals_ ? 3 : 1) * counts.hits.size());
    parallel_for(counts.hits.size(), 4096, [&](std::size_t begin, std::size_t end) {
      for (std::size_t cell = begin; cell < end; ++cell) {
        if (!has_intervals_) {
          numbers[cell] = counts.probability(cell);
          continue;
        }
        const Estimate estimate = engine_.estimate(counts, pairs, cell);
        std::ranges::copy(std::array{estimate.probability, estimate.low, estimate.high}, &numbers[3 * cell]);
      }
    });
    writer.write(ends, numbers);
  }

  PairBatch rows_of(const BestTargets& best) const {
    PairBatch rows;
    for (const Target& target : best.candidates) rows.push_back(target.pair, source_.source_text(), target.name);
    return rows;
  }

  Execution reporting_here(Execution execution) {
    if (!execution.on_progress) return execution;
    execution.on_progress = [this](double share) { execution_.on_progress(slice_start_ + share * slice_share_); };
    return execution;
  }

  bool read_batch() {
    batch_start_ = source_.share_read();
    if (!source_.read(batch_, batch_limit_)) return false;
    batch_end_ = source_.share_read();
    if (std::exchange(shows_plan_, false)) options_.on_plan(engine_.describe_plan(batch_.pairs));
    return true;
  }

  // `pairs` are those of the batch from `first` on.
  Counts count(std::size_t first, std::span<const Pair> pairs) {
    // The length of a pipe is not known, so there progress goes through each batch in turn.
    const double batch_share = batch_end_ > 0 ? batch_end_ - batch_start_ : 1;
    const double pair_share = batch_share / static_cast<double>(batch_.size());
    slice_start_ = batch_start_ + pair_share * static_cast<double>(first);
    slice_share_ = pair_share * static_cast<double>(pairs.size());
    return engine_.count(pairs);
  }

  // The best targets, with their counts.
  BestTargets find_best() {
    BestTargets best;
    while (read_batch()) {
      const Counts counts = count(0, batch_.pairs);
      const std::size_t width = counts.hits.size() / batch_.size();
      const std::size_t earlier = best.candidates.size();
      for (std::size_t row = 0; row < batch_.size(); ++row) {
        const Pair pair = batch_.pairs[row];
        best.candidates.push_back(
            {counts.probability(row * width), graph_.node(pair.target).name, pair, earlier + row});
      }
      best.keep(selection_.top, counts, width);
    }
    return best;
  }

  const Graph& graph_;
  std::span<const Pattern> patterns_;
  const PairSelection& selection_;
  const JobOptions& options_;
  const Execution& execution_;
  double batch_start_ = 0;  // These four are shares of the whole job.
  double batch_end_ = 0;
  double slice_start_ = 0;
  double slice_share_ = 0;
  PairSource source_;
  Engine engine_;
  PairBatch batch_;
  std::size_t batch_limit_;
  bool shows_plan_;
  bool has_intervals_ = false;
};

}  // namespace

void JobOptions::check(const PairSelection& pairs, const OutputFile& file) const {
  if (!resume || saves_work(pairs, file)) return;
  throw InputError({.cause = "`resume` continues the answers to a file of pairs in a file",
                    .remedy = "give `pairs=FILE` and `output=FILE`, in any format but Parquet"});
}

void write_estimates(const Graph& graph, const Pattern& pattern, const PairSelection& pairs, OutputFile& file,
                     const JobOptions& options, const Execution& execution) {
  pairs.check();
  const ResultColumns columns{.numbers = {"probability", "low", "high"}, .digits = Digits::interval};
  with_threads(execution.threads,
               [&] { PathJob(graph, {&pattern, 1}, pairs, options, execution).write(file, columns); });
}

void write_features(const Graph& graph, std::span<const Pattern> patterns, const PairSelection& pairs, OutputFile& file,
                    const JobOptions& options, const Execution& execution) {
  pairs.check();
  if (patterns.empty() || (patterns.size() > 1 && !pairs.from_set.empty()))
    throw InputError({.cause = "features need a pattern, and a set of sources takes only one"});
  ResultColumns columns{.digits = Digits::probability};
  for (const Pattern& pattern : patterns) columns.numbers.push_back(pattern.name());
  with_threads(execution.threads, [&] { PathJob(graph, patterns, pairs, options, execution).write(file, columns); });
}

std::vector<RankedEstimate> top_targets(const Graph& graph, const Pattern& pattern, const PairSelection& pairs,
                                        const QueryOptions& options, const Execution& execution) {
  if (pairs.top == 0) throw InputError({.cause = "`top` must be at least 1"});
  pairs.check();
  return PathJob(graph, {&pattern, 1}, pairs, {.query = options}, execution).top();
}

}  // namespace probpath
