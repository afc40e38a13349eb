#include "io/rows/formats.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace probpath {
namespace {

struct Format {
  std::string_view starts;  // Between bars.
  const char* name;
  const char* way_in;
};

constexpr const char* kByNetworkx = "read it in Python with NetworkX, and give that to Graph.from_networkx";
constexpr std::array<Format, 10> kFormats = {{
    {"PK\3\4|\xD0\xCF\x11\xE0", "a workbook such as xlsx, or a zip archive", "save the sheet as CSV, or unzip it"},
    {"BZh91AY|BZh11AY", "compressed by bzip2 (bz2)", "pipe it from bzcat, and name the table -"},
    {"\3757zXZ", "compressed by xz", "pipe it from xzcat, and name the table -"},
    {"\x28\xB5\x2F\xFD", "compressed by zstd", "pipe it from zstdcat, and name the table -"},
    {"PAR1\x15", "Parquet, which cannot be gzipped or piped", "name the plain file"},
    {"<?xml|<graphml|<gexf", "XML, such as GraphML or GEXF", kByNetworkx},
    {"graph [|graph\n[|graph\r\n[|Creator \"", "GML", kByNetworkx},
    {"*Vertices |*vertices |*Network ", "a Pajek network", kByNetworkx},
    {"@prefix |@base ", "Turtle", "convert it to N-Triples"},
    {"{\"|[{\"|{\n|[\n", "JSON", "read it in Python, and give the frame to Graph"},
}};

void obey_bipartite(std::uint64_t line, TableContext& context) {
  TableSpec& spec = context.spec;
  if (spec.bipartite == false || (spec.source_type && spec.source_type == spec.target_type)) {
    context.fail(line, "it says that its sources and targets are of two kinds", "give from= and to= different types");
  }
  spec.bipartite = true;
}

// The sizes stand below the comments, and would pass for a row.
void obey_matrix(std::string_view banner, Lines lines, TableContext& context, Statements& stated) {
  const bool is_symmetric = banner.find(" symmetric") != std::string_view::npos;
  if (banner.find(" coordinate") == std::string_view::npos || banner.find(" complex") != std::string_view::npos ||
      (!is_symmetric && banner.find(" general") == std::string_view::npos)) {
    context.fail(1, "this kind of MatrixMarket matrix is no list of edges",
                 "save it in coordinate format, with real entries, as general or symmetric");
  }
  std::string_view text;
  while (lines.next(text) && (trim(text).empty() || trim(text).starts_with('%'))) {
  }
  Fields sizes;
  if (!sizes.split(text, Separator::blanks) || sizes.size() != 3 || !is_whole(sizes[2]) || sizes[2].size() > 18) {
    context.fail(lines.number, quote(text) + " does not give the sizes of a matrix", "write rows, columns and entries");
  }
  context.spec.skip = std::max(context.spec.skip, lines.number);
  context.spec.header = false;
  stated = {std::stoull(std::string(sizes[2])), is_symmetric ? "% sym\n" : sizes[0] != sizes[1] ? "% bip\n" : ""};
  if (is_symmetric) obey_undirected(1, context);
  if (sizes[0] != sizes[1]) obey_bipartite(lines.number, context);
}

}  // namespace

void refuse_other_format(std::string_view start, const std::string& file) {
  for (const auto& [starts, name, way_in] : kFormats) {
    if (std::ranges::none_of(split(starts, '|'), [&](std::string_view magic) { return start.starts_with(magic); }))
      continue;
    throw InputError({.file = file, .cause = std::string("it is ") + name, .remedy = way_in});
  }
}

void obey_undirected(std::uint64_t line, TableContext& context) {
  if (context.spec.directed) context.fail(line, "it says that it is undirected", "leave out undirected=no");
  context.spec.undirected = true;
}

Statements obey_first_lines(Lines lines, TableContext& context) {
  TableSpec& spec = context.spec;
  Statements stated;
  std::string_view text;
  while (lines.next(text) && (text.empty() || is_comment_sign(text[0]) || lines.number <= spec.skip)) {
    if (text.empty() || !is_comment_sign(text[0])) continue;
    std::string words = lower_case(text.substr(std::min(text.find_first_not_of("#% "), text.size()))) + ' ';
    std::ranges::replace(words, '\t', ' ');
    if (words.starts_with("matrixmarket ")) {
      obey_matrix(words, lines, context, stated);
      return stated;
    }
    if ((text.starts_with('%') && words.starts_with("sym ")) || words.starts_with("undirected graph")) {
      obey_undirected(lines.number, context);
    } else if (text.starts_with('%') && words.starts_with("bip ")) {
      obey_bipartite(lines.number, context);
    } else if (words == "probpath: missing=none,names=exact ") {
      spec.has_missing = false;
      spec.exact_names = true;
    } else {
      continue;
    }
    stated.comments.append(text).append("\n");
  }
  if (!spec.separator && (text.starts_with('<') || text.starts_with("_:")) && trim(text).ends_with('.')) {
    spec.separator = Separator::triples;
  }
  if (spec.separator == Separator::triples) {
    spec.header = false;
    spec.comments = true;
    if (spec.columns.empty()) spec.columns = "source:label:target";
  }
  return stated;
}

void obey_header(const std::vector<std::string>& names, TableContext& context) {
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name, simplify_name) != 0; };
  const bool is_download = has("protein1") && has("protein2");
  if (!has("combinedscore") || !(is_download || (has("node1") && has("node2")))) return;
  obey_undirected(0, context);
  context.spec.string_scale = is_download ? 1000 : 1;
}

}  // namespace probpath
