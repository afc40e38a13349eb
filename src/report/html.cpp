#include "report/html.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/decimals.hpp"
#include "support/visible.hpp"

namespace probpath::html {
namespace {

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --ink: #1c2126; --faint: #59636c; --rule: #e0e4e9; --paper: #fff; --desk: #f3f5f8;
  --blue: 38, 120, 214; --orange: 226, 114, 22 }
@media screen and (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ec; --faint: #a0a9b2; --rule: #333b43; --paper: #1b1f24; --desk: #111417 } }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem; font: 15px/1.45 system-ui, sans-serif;
  color: var(--ink); background: var(--desk); print-color-adjust: exact; -webkit-print-color-adjust: exact }
h1 { font-size: 1.7rem; margin: 0 0 .75rem }
h2 { font-size: 1.15rem; margin: 0; break-after: avoid }
h1, p, dd, li { overflow-wrap: anywhere }
section, .tiles div { box-sizing: border-box; margin-top: 1rem; padding: 1rem 1.25rem; background: var(--paper);
  border: 1px solid var(--rule); border-radius: .5rem }
section > p { margin: .25rem 0 .9rem; font-size: .9rem; contain: inline-size }
section > p, footer, dt, .words, .zero, summary, .tiles { color: var(--faint) }
.beside, .tiles { display: flex; flex-wrap: wrap; gap: 0 1rem }
.beside section { flex: 1 1 auto; min-width: 0 }
.tiles div { flex: 1 1 13rem; padding: .75rem 1rem; font-size: .85rem; border-top: 3px solid rgb(var(--blue)) }
.tiles .fails { border-top-color: rgb(var(--orange)) }
.tiles b { display: block; font-size: 1.9rem; line-height: 1.25; color: var(--ink) }
footer { margin-top: 1.5rem; font-size: .85rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1.25rem; margin: 0 0 1rem }
dd { margin: 0 }
ul { margin: 0; padding: .5rem 1rem; list-style: none; border-radius: .5rem; background: rgba(var(--orange), .14) }
bdi { white-space: pre-wrap }
.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .55rem; text-align: right; border-bottom: 1px solid var(--rule) }
td { white-space: nowrap }
thead th { vertical-align: bottom; font-weight: 600 }
tbody th { font-weight: 400 }
tbody th, thead tr:last-child th:first-child { text-align: left; padding-left: 0 }
tbody th bdi { display: block; width: max-content; max-width: min(22rem, 45vw); overflow-wrap: anywhere }
th small { display: block; color: var(--faint) }
td.words { text-align: left; padding-left: 2rem; min-width: 10rem; white-space: normal }
.best { font-weight: 700 }
th[colspan] { font-weight: 400; color: var(--faint) }
.grid td, .grid thead th { text-align: center; min-width: 2.2rem }
.dense { font-size: .78rem }
.dense td, .dense thead th { min-width: 1.4rem; padding: .2rem .15rem }
.turned bdi { display: inline-block; max-height: 12rem; writing-mode: vertical-rl; transform: rotate(180deg);
  overflow: hidden; text-overflow: ellipsis; white-space: pre; text-align: left; vertical-align: bottom }
.right { outline: 1px solid var(--ink); outline-offset: -1px }
td:has(.bar) { width: 1%; padding-left: 0 }
.bar { display: inline-block; width: 3.5rem; height: .55rem; background: rgba(var(--blue), .13) }
.bar i { display: block; height: 100%; background: rgb(var(--blue)) }
summary { margin: .75rem 0; cursor: pointer }
.panels { display: flex; flex-wrap: wrap; justify-content: space-evenly; gap: 1rem 4rem }
figure { margin: 0; max-width: 100%; break-inside: avoid }
figcaption { font-weight: 600; text-align: center }
figure table { font-size: .85rem }
svg { display: block; margin: auto; max-width: 100%; height: auto; font-size: 12px }
svg text { fill: var(--faint); text-anchor: middle }
svg path { fill: none; stroke: var(--rule) }
svg .ideal { stroke: var(--faint); stroke-dasharray: 4 4 }
svg .interval { stroke: rgb(var(--blue)); stroke-width: 1.5 }
svg circle { fill: rgb(var(--blue)) }
)";

std::string class_attribute(std::string_view css_class) {
  return css_class.empty() ? "" : fmt::format(" class=\"{}\"", css_class);
}

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : visible(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

std::string name(std::string_view text) {
  constexpr std::size_t kShown = 160;
  const std::string_view shown = first_characters(text, kShown);
  if (shown.size() == text.size()) return fmt::format("<bdi>{}</bdi>", escape(text));
  return fmt::format("<bdi title=\"{}\">{}&hellip;</bdi>", escape(text), escape(shown));
}

std::string number(double value, int decimals) {
  if (std::isnan(value)) return "&ndash;";
  const std::string digits = fmt::format("{:.{}f}", std::abs(value), decimals);
  return value < 0 && digits.find_first_not_of("0.") != std::string::npos ? "&minus;" + digits : digits;
}

std::string probability(double value) {
  const double distance = std::min(value, 1 - value);
  return distance > 0 && distance <= 0.0005 ? probability_text(value) : number(value);
}

std::string row_head(std::string_view content) { return fmt::format("<th scope=\"row\">{}</th>", content); }

std::string cell(std::string_view content, std::string_view css_class) {
  return fmt::format("<td{}>{}</td>", class_attribute(css_class), content);
}

std::string shaded_cell(std::string_view content, double strength, std::string_view css_class) {
  constexpr double kDeepest = 0.7;  // Text of either colour scheme can still be read on it.
  const double depth = kDeepest * std::min(std::abs(strength), 1.0);
  if (!(depth >= 0.005)) return cell(content, css_class);
  return fmt::format("<td{} style=\"background:rgba(var(--{}),{:.2f})\">{}</td>", class_attribute(css_class),
                     strength < 0 ? "orange" : "blue", depth, content);
}

std::string bar(double share) {
  if (std::isnan(share)) return "";
  return fmt::format(R"(<span class="bar"><i style="width:{:.1f}%"></i></span>)", 100 * share);
}

std::string column_heads(std::span<const std::string> contents) {
  std::string heads;
  for (const std::string& content : contents) heads += fmt::format("<th scope=\"col\">{}</th>", content);
  return heads;
}

std::string name_heads(std::span<const std::string> names) {
  constexpr std::size_t kCharactersAcross = 80;
  const std::size_t room = std::max<std::size_t>(3, kCharactersAcross / names.size());
  const bool fit =
      std::ranges::all_of(names, [&](const std::string& text) { return first_characters(text, room) == text; });
  std::string heads;
  for (const std::string& text : names) {
    heads += fit ? fmt::format("<th scope=\"col\">{}</th>", name(text))
                 : fmt::format(R"(<th scope="col" class="turned" title="{}">{}</th>)", escape(text), name(text));
  }
  return heads;
}

std::string row(std::string_view cells) { return fmt::format("<tr>{}</tr>\n", cells); }

std::string table(std::string_view id, std::string_view head_rows, std::string_view rows, std::string_view css_class) {
  return fmt::format(
      "<div class=\"scroll\"><table id=\"{}\"{}>\n<thead>\n{}</thead>\n<tbody>\n{}</tbody>\n</table></div>\n", id,
      class_attribute(css_class), head_rows, rows);
}

std::string_view grid_class(std::size_t columns) { return columns > 12 ? "grid dense" : "grid"; }

std::string section(std::string_view title, std::string_view caption, std::string_view content) {
  return fmt::format("<section>\n<h2>{}</h2>\n<p>{}</p>\n{}</section>\n", title, caption, content);
}

std::string page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}</body>
</html>
)",
                     title, kStyle, body);
}

}  // namespace probpath::html
