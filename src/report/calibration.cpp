#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "engine/engine.hpp"
#include "report/html.hpp"
#include "report/report.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

constexpr std::size_t kRanges = 10;

// The probabilities that fell in one tenth of [0, 1].
struct Range {
  std::size_t cases = 0;
  std::size_t hits = 0;
  double total = 0;

  double given() const { return total / static_cast<double>(cases); }
  double observed() const { return static_cast<double>(hits) / static_cast<double>(cases); }
};

using Ranges = std::array<Range, kRanges>;

void add_case(Ranges& ranges, double probability, bool hit) {
  Range& range = ranges[std::min(static_cast<std::size_t>(probability * kRanges), kRanges - 1)];
  ++range.cases;
  range.hits += hit ? 1 : 0;
  range.total += probability;
}

// Known as the expected calibration error.
double mean_gap(const Ranges& ranges) {
  double gaps = 0;
  double cases = 0;
  for (const Range& range : ranges) {
    gaps += std::abs(range.total - static_cast<double>(range.hits));
    cases += static_cast<double>(range.cases);
  }
  return gaps / cases;
}

std::string chart(const Ranges& ranges) {
  constexpr double kSide = 300;
  const auto x = [](double share) { return 52 + kSide * share; };
  const auto y = [](double share) { return 12 + kSide * (1 - share); };
  const auto line = [&](std::string_view css_class, double x0, double y0, double x1, double y1) {
    return fmt::format("<path class=\"{}\" d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\"/>\n", css_class, x(x0), y(y0), x(x1),
                       y(y1));
  };
  std::string svg = R"(<svg width="366" height="358" viewBox="0 0 366 358" role="img" aria-label="The table below">)";
  for (int step = 0; step <= 5; ++step) {
    const double share = step / 5.0;
    svg += line("rule", share, 0, share, 1) + line("rule", 0, share, 1, share);
    svg += fmt::format(R"(<text x="{0:.0f}" y="{1:.0f}">{4}</text><text x="{2:.0f}" y="{3:.0f}">{4}</text>)", x(share),
                       y(0) + 17, x(0) - 16, y(share) + 4, share);
  }
  svg += fmt::format(R"(<text x="{}" y="{}">Probability given</text>)", x(0.5), y(0) + 36);
  svg += fmt::format(R"svg(<text transform="translate(13 {}) rotate(-90)">Share true</text>)svg", y(0.5));
  svg += line("ideal", 0, 0, 1, 1);
  for (const Range& range : ranges) {
    if (range.cases == 0) continue;
    if (range.cases <= std::numeric_limits<std::uint32_t>::max()) {  // Beyond that the dot would cover it.
      const Estimate share =
          interval_of(static_cast<std::uint32_t>(range.hits), static_cast<std::uint32_t>(range.cases));
      svg += line("interval", range.given(), share.low, range.given(), share.high);
    }
    svg += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3.5\"/>\n", x(range.given()), y(range.observed()));
  }
  return svg + "</svg>\n";
}

std::string panel(std::string_view id, std::string_view title, const Ranges& ranges) {
  std::string rows;
  for (std::size_t index = 0; index < kRanges; ++index) {
    const Range& range = ranges[index];
    if (range.cases == 0) continue;
    const double low = static_cast<double>(index) / kRanges;
    rows += html::row(html::row_head(fmt::format("{:.1f} to {:.1f}", low, low + 1.0 / kRanges)) +
                      html::cell(with_commas(range.cases)) + html::cell(html::probability(range.given())) +
                      html::cell(html::probability(range.observed())));
  }
  const std::string heads = html::column_heads({{"Probability", "Cases", "Mean given", "Share true"}});
  return fmt::format(
      "<figure>\n<figcaption>{}: mean gap {}</figcaption>\n{}"
      "<details><summary>The numbers</summary>\n{}</details></figure>\n",
      title, html::number(mean_gap(ranges)), chart(ranges), html::table(id, html::row(heads), rows));
}

}  // namespace

std::string calibration_section(const Classes& classes, const Links& links, const Predictions& predictions) {
  const std::vector<std::uint32_t> places = match_classes(classes, links);
  Ranges likeliest;
  Ranges every;
  for (std::size_t row = 0; row < links.rows.size(); ++row) {
    const std::uint32_t truth = places[links.rows[row].class_index];
    const auto probabilities = std::span(predictions.probabilities).subspan(row * classes.size(), classes.size());
    const std::uint32_t top = choose_class(Optimize::accuracy, probabilities, {});
    add_case(likeliest, probabilities[top], top == truth);
    for (std::size_t own = 0; own < classes.size(); ++own) add_case(every, probabilities[own], own == truth);
  }
  return html::section(
      "Calibration",
      "Of the classes given a probability of 0.7, seven in ten should be true. Dots below the diagonal promise too "
      "much, and dots above it too little. Their lines are 95% intervals, and the mean gap weighs each dot by its "
      "cases.",
      fmt::format("<div class=\"panels\">\n{}{}</div>\n", panel("likeliest", "The likeliest class", likeliest),
                  panel("every", "Every class", every)));
}

}  // namespace probpath
