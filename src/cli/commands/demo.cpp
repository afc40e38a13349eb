#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <random>
#include <system_error>

#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"
#include "probpath/error.hpp"
#include "probpath/output.hpp"

namespace probpath::cli {
namespace {

constexpr std::uint32_t kUsers = 600;
constexpr std::uint32_t kFilms = 400;
constexpr std::size_t kTastes = 6;
constexpr std::size_t kGenres = 8;
constexpr double kShareRated = 0.15;
constexpr double kShareHeldOut = 0.2;

struct Ratings {
  Links training;
  Links held_out;
};

// Stars depend on how a user's hidden taste likes a film's hidden genre, on how generous the user is, on how good the
// film is, and on chance.
Ratings plant_ratings(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  // The standard's distributions differ between libraries; its engines do not.
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const auto within = [&](double spread) { return spread * (2 * uniform() - 1); };

  Links empty{.classes = {"1", "2", "3", "4", "5"}, .class_values = {1, 2, 3, 4, 5}};
  std::vector<double> leanings;
  for (std::uint32_t node = 0; node < kUsers + kFilms; ++node) {
    empty.names.push_back(node < kUsers ? fmt::format("user{}", node) : fmt::format("film{}", node - kUsers));
    leanings.push_back(within(0.4));
  }
  std::array<double, kTastes * kGenres> likings{};
  for (double& liking : likings) liking = within(2);

  Ratings ratings{empty, empty};
  for (std::uint32_t user = 0; user < kUsers; ++user) {
    for (std::uint32_t film = kUsers; film < kUsers + kFilms; ++film) {
      if (uniform() >= kShareRated) continue;
      const double liking = likings[user % kTastes * kGenres + film % kGenres];
      const double stars = std::clamp(std::round(3 + liking + leanings[user] + leanings[film] + within(0.7)), 1.0, 5.0);
      Links& links = uniform() < kShareHeldOut ? ratings.held_out : ratings.training;
      links.rows.push_back({user, film, static_cast<std::uint32_t>(stars) - 1});
    }
  }
  return ratings;
}

void save_table(const Links& links, const std::filesystem::path& path) {
  std::string text = "source\ttarget\tclass\n";
  for (const Link& link : links.rows) {
    text += fmt::format("{}\t{}\t{}\n", links.source(link).name, links.target(link).name, links.class_of(link));
  }
  OutputFile file(path.string());
  file.write(text);
  file.commit();
}

// The folder must be new, so that no file of the user's is replaced.
void save_tables(const Ratings& ratings, const std::filesystem::path& folder) {
  std::error_code error;
  if (!std::filesystem::create_directory(folder, error)) {
    throw InputError({.file = folder.string(),
                      .cause = "cannot create the folder: " + (error ? error.message() : "it is there already"),
                      .remedy = "name a new folder in one that exists"});
  }
  save_table(ratings.training, folder / "train.tsv");
  save_table(ratings.held_out, folder / "test.tsv");
}

std::string report(const Ratings& ratings, const Scores& scores, const Scores& baseline) {
  std::string text = fmt::format(
      "Made up star ratings of {} films by {} users, with {} hidden tastes and {} hidden genres.\n"
      "Trained on {} ratings, and predicted {} others from the paths between user and film.\n"
      "The baseline gives every film the median rating.\n\n{:<14}{:>10}{:>10}\n",
      kFilms, kUsers, kTastes, kGenres, ratings.training.rows.size(), ratings.held_out.rows.size(), "metric",
      "probpath", "baseline");
  const std::vector<Metric> ours = list_metrics(scores);
  const std::vector<Metric> trivial = list_metrics(baseline);
  for (std::size_t row = 0; row < ours.size(); ++row) {
    text += fmt::format("{:<14}{:>10.3f}{:>10.3f}\n", ours[row].name, ours[row].value, trivial[row].value);
  }
  return text + R"(
Next, the same job step by step, on these ratings or on a table of your own:
  probpath demo --save films
  probpath train films/train.tsv --bipartite --optimize mae -o films.model
  probpath evaluate films.model films/test.tsv
  probpath predict films.model --from user7 --top 5
)";
}

class Demo : public Command {
  void declare(Flags& flags) override {
    flags.text("--save", "FOLDER", "Also write the ratings to train.tsv and test.tsv in this new folder", folder_);
    declare_query_options(flags, options_.query);
    declare_execution(flags, execution);
  }

  int run(const Flags& /*flags*/) override {
    const Ratings ratings = plant_ratings(options_.query.seed);
    if (!folder_.empty()) save_tables(ratings, folder_);
    console.start("training");
    const Classifier classifier = Classifier::train(ratings.training, options_, execution);
    console.start("predicting");
    Execution silent = execution;
    silent.on_note = nullptr;  // Training has said which device runs, and the links are known to be sound.
    const Scores scores = classifier.evaluate(ratings.held_out, silent);
    open("", Content::text).write(report(ratings, scores, classifier.evaluate_baseline(ratings.held_out)));
    return 0;
  }

  std::string folder_;
  TrainOptions options_{.bipartite = true, .optimize = Optimize::mae};
};

const Registration<Demo> kDemo({.name = "demo",
                                .rank = 10,
                                .summary = "Run the whole job on generated ratings, in seconds",
                                .examples = R"(probpath demo
# Keep the ratings, to try the other commands on
probpath demo --save films)"});

}  // namespace
}  // namespace probpath::cli
