// An input's first line is a digit that picks the reader, and any table options. The file follows.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "fuzz/parsers.hpp"
#include "io/graph_text.hpp"
#include "io/load/pair_reader.hpp"
#include "io/scratch.hpp"
#include "probpath/relational.hpp"
#include "probpath/split.hpp"

namespace probpath::fuzz {
namespace {

const testing::Scratch& scratch() {
  static const testing::Scratch folder;
  return folder;
}

const Graph& small_graph() {
  static const Graph graph = Graph::from_edges(std::vector<Edge>{{{"a"}, "edge", {"b"}}, {{"1"}, "edge", {"2", "t"}}});
  return graph;
}

// Each reads a table and describes what it found.

std::string graph(const std::string& table) {
  const Graph read = read_graph(table);
  require(std::ranges::all_of(read.probabilities(), is_probability), "edges have probabilities");
  return testing::edges_of(read);
}

std::string links(const std::string& table) {
  const Links read = read_links(table);
  std::string text;
  for (const Link& link : read.rows) {
    text += read.names.at(link.source) + ' ' + read.names.at(link.target) + ' ' + read.classes.at(link.class_index);
  }
  return text;
}

std::string pairs(const std::string& table) { return std::to_string(read_pairs(table, small_graph()).size()); }

std::string values_of(const ValuedPairs& read) {
  require(read.values.size() == read.size(), "each pair has a value");
  std::string text;
  for (const double value : read.values) {
    require(std::isfinite(value), "values are finite");
    text += fmt::format("{} ", value);
  }
  return text;
}

std::string weighted_pairs(const std::string& table) { return values_of(read_weighted_pairs(table, small_graph())); }

std::string wanted_pairs(const std::string& table) { return values_of(read_wanted_pairs(table, small_graph())); }

std::string pattern_list(const std::string& table) {
  std::string text;
  for (const Pattern& pattern : read_patterns(table)) text += pattern.name() + '=' + pattern.text();
  return text;
}

std::string network_of(const relational::Sources& sources) {
  const Execution execution{.device = "cpu", .threads = 1};
  const auto data = relational::Data::read(sources, execution);
  return relational::Network::train(data, {.learner = relational::Learner::rbc}, execution).graphviz();
}

std::string attributes(const std::string& table) { return network_of({.tables = {table}, .graph = small_graph()}); }

std::string words(const std::string& table) {
  return network_of({.tables = {scratch().write("nodes", "id,kind\na,x\nb,y\n1,x\n")}, .words = {table}});
}

std::string folds(const std::string& table) {
  std::filesystem::remove_all(scratch().path("folds"));
  split_table(table, scratch().path("folds"), {.folds = 2});
  return scratch().read("folds/test-1.tsv") + scratch().read("folds/test-1.csv") + scratch().read("folds/test-1.txt");
}

constexpr std::array kReaders = {graph,        links,      pairs, weighted_pairs, wanted_pairs,
                                 pattern_list, attributes, words, folds};

std::vector<std::string> seeds() {
  return {"0\nMy graph\n\nSource;Label;Target;Probability\na;knows;b;0,5\n\"b;c\";likes;'=d;35%\n",
          "0,scale=1000,undirected\nprotein1 protein2 combined_score\na b 999\nb a 999\nb c 150\n",
          "0,columns=target:source:_,label=x,from=s,to=t,probability=1e-3\n# FromNodeId\tToNodeId\n1\t2\t3\n",
          "0,skip=1,header=no,comments=yes,separator=bar\ntitle\n% sym\na|b|0.25\n",
          "1\n1::2::5::978300760\n1::3::3.5::978302109\n",
          "1,where=year!=2001|2002\nuserId,movieId,rating,year\n1,2,4,2001\n1,3,5,2003\n2,3,1,2002\n",
          "1\na\tknows\tb\nb\tknows\tc\nc\tlikes\ta\n",
          "2,to=t\nsource,target,note\n1,2,\"two\nlines\"\n",
          "3\nfrom to weight\na b -2.5\nb a 1e3\n",
          "4\na b 0.5\nb a 1\n",
          "5\n# Patterns\nnear = a{1,2} \"#b\"  # two hops\n^c\n",
          "6\nPeople\nid,kind,age,w1\na,x,31,0\nb,y,,1\n1,x,4.5,1\nc,,NA,0\n",
          "6\nsource\ttarget\ttrust\na\tb\tyes\nb\ta\tno\n",
          "7\nnode word count\na cat 2\nb dog 1\n",
          "8\nsource,target\na,b\nb,c\nc,d\nd,e\n"};
}

std::string as_windows_saves(std::string_view text) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : text) saved += c == '\n' ? "\r\n" : std::string(1, c);
  return saved;
}

void use(std::string_view input) {
  const std::size_t end = input.find('\n');
  if (end == std::string_view::npos || end == 0) throw InputError({.cause = "no reader is named"});
  const auto read = kReaders[static_cast<unsigned char>(input[0] - '0') % kReaders.size()];
  const std::string options(input[1] == ',' ? input.substr(1, end - 1) : "");
  const std::string_view text = input.substr(end + 1);
  const std::string found = read(scratch().write("table", text) + options);

  if (text.find('\r') != std::string_view::npos || text.starts_with("\x1F\x8B")) return;
  std::string again;
  try {
    again = read(scratch().write("table", as_windows_saves(text)) + options);
  } catch (const InputError& error) {
    require(false, error.what());
  }
  require(again == found, "line ends and a byte-order mark change nothing");
}

}  // namespace

const Parser tables{seeds, use};

}  // namespace probpath::fuzz
