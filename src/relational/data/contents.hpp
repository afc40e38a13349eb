// What a Data holds: the cells as they were typed, and one graph in which every row is a node.
//
// A link with attributes is a node too, of the type "link:LABEL", with an edge labelled `source` to one end and an edge
// labelled `target` to the other. So nothing after reading tells links from nodes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classify/rank/reach.hpp"
#include "probpath/relational.hpp"
#include "probpath/results.hpp"

namespace probpath::relational {

inline constexpr std::string_view kLinkTypePrefix = "link:";

struct Column {
  // Places in `texts`, which starts with these two.
  static constexpr std::uint32_t kZero = 0;
  static constexpr std::uint32_t kEmpty = 1;

  struct Cell {
    std::uint32_t row;
    std::uint32_t text;
  };

  std::string name;
  std::size_t number = 0;  // Its place in the file, from 1.
  std::vector<std::string> texts = {"0", ""};
  std::vector<Cell> cells;  // By row. Those that hold "0" are left out, so columns of words stay small.

  // Calls `visit(row, text)` for each of `rows` rows.
  template <class Visit>
  void for_each_row(std::size_t rows, const Visit& visit) const {
    auto cell = cells.begin();
    for (std::uint32_t row = 0; row < rows; ++row) {
      visit(row, cell != cells.end() && cell->row == row ? (cell++)->text : kZero);
    }
  }
};

struct Table {
  std::string file;
  std::string type;
  TextColumn ids;      // For links, the sources.
  TextColumn targets;  // Only for links.
  std::vector<std::uint32_t> nodes;
  std::vector<std::uint64_t> lines;
  std::vector<Column> columns;
  bool exact_names = false;  // Its texts are meant as they are typed.

  std::size_t size() const { return lines.size(); }
};

// A column with its table.
struct TableColumn {
  const Table* table;
  const Column* column;
};
using ColumnsByName = std::map<std::string_view, std::vector<TableColumn>>;

struct WordTable {
  struct Use {
    std::uint32_t node;
    std::uint32_t word;
    float count;
  };

  std::string name;
  std::string type;
  std::vector<std::string> words;
  std::vector<Use> uses;
};

struct Contents {
  Graph graph;
  std::vector<Table> tables;
  std::vector<WordTable> word_tables;

  static const Contents& of(const Data& data) { return *data.contents_; }
  static Data wrap(Contents contents) { return Data(std::make_shared<const Contents>(std::move(contents))); }

  NodeRange nodes_of(const std::string& type) const;
  // The nodes of this type that have a row, ascending.
  std::vector<std::uint32_t> rows_of(const std::string& type) const;
  // Calls `visit(from, to, probability)` for each way to cross an edge with this label from a node of this type.
  void for_each_arc(const std::string& type, const std::string& label, bool backward,
                    const std::function<void(std::uint32_t, std::uint32_t, double)>& visit) const;
  // Several tables may have a column of one name.
  ColumnsByName columns_by_name() const;
  // The column with this name, or this number in the first table. Null if there is none.
  const Column* find_column(std::string_view name) const;
  // The same, but throws InputError, which lists the columns.
  const Column& column(std::string_view name) const;
};

// "'a', 'b', 'c'", with the middle of a long list left out.
std::string list_names(std::span<const std::string> names);

}  // namespace probpath::relational
