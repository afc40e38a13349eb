#include "probpath/split.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "io/columns/spellings.hpp"
#include "io/load/table_reader.hpp"
#include "io/split/fold_folder.hpp"
#include "io/split/folds.hpp"
#include "probpath/error.hpp"
#include "probpath/output.hpp"
#include "probpath/results.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

namespace fs = std::filesystem;

struct FoldedRows {
  TextColumn rows;
  std::vector<std::uint32_t> fold_of;
  std::vector<std::string> names;  // Of the folds, fit for a file's name.
};

void note(const SplitOptions& options, const std::string& text) {
  if (options.on_note) options.on_note(text);
}

// Whether the fields are of a file that will end in .csv, and a spreadsheet would run one of them.
bool has_formula(std::span<const std::string_view> fields, Separator separator) {
  return is_csv(separator) && std::ranges::any_of(fields, looks_like_formula);
}

std::string written_row(std::span<const std::string_view> fields, Separator separator) {
  std::string row;
  for (const std::string_view field : fields) row += written_field(field, separator) + static_cast<char>(separator);
  row.pop_back();
  return row;
}

// The lines down to the header, which may stand in a comment. Its sign keeps the first field from being run.
std::string heading_of(const TableReader& table) {
  std::string heading;
  Fields fields;
  const std::string typed = table.heading();
  Lines lines{.rest = typed};
  for (std::string_view text; lines.next(text); heading += '\n') {
    const std::size_t signs = mark_of(text) == Mark::none ? 0 : std::min(text.find_first_not_of("#% "), text.size());
    const bool is_safe = !fields.split(text.substr(signs), table.separator()) ||
                         !has_formula(fields.all().subspan(signs == 0 ? 0 : 1), table.separator());
    heading +=
        is_safe ? std::string(text) : std::string(text.substr(0, signs)) + written_row(fields.all(), table.separator());
  }
  return heading;
}

// A row that starts with a comment sign is known for one by other rows, which its fold may lack. Quotes settle it.
void keep_row(const TableReader& table, TextColumn& rows) {
  if (has_formula(table.fields(), table.separator()))
    return rows.push_back(written_row(table.fields(), table.separator()));
  const std::string_view text = table.text();
  if (mark_of(text) == Mark::none) return rows.push_back(text);
  const std::string_view first = table.fields()[0];
  rows.push_back(written_field(first, Separator::tab).append(text.substr(text.find(first) + first.size())));
}

std::uint64_t key_of(const TableReader& table, bool directed) {
  const std::string_view source = table.fields()[table.has(Role::source) ? table.place(Role::source) : 0];
  if (!table.has(Role::target)) return pair_key(source, "", /*directed=*/true);
  return pair_key(source, table.fields()[table.place(Role::target)], directed);
}

// Rows of one pair must share a fold, so its ends must be known.
void check_has_ends(const TableReader& table) {
  if (table.has(Role::source) || table.width() == 1) return;
  table.fail("cannot tell which columns are the source and the target, whose rows must share a fold",
             "name them with a table option such as columns=_:source:target; if each row describes one thing, name "
             "its id alone, as in columns=source, an option that its folds do not need");
}

void check_has_rows(const TableReader& table) {
  if (table.rows() == 0) table.fail("it holds a header and no rows", "check that the file was written in full");
}

FoldedRows fold_at_random(TableReader& table, const SplitOptions& options) {
  FoldedRows folded;
  std::vector<std::uint64_t> keys;
  if (options.directed && table.spec().undirected) table.fail("its rows are undirected", "leave out `directed`");
  while (table.next()) {
    check_has_ends(table);
    keep_row(table, folded.rows);
    keys.push_back(key_of(table, options.directed));
  }
  check_has_rows(table);
  note(options, table.describe(counted(table.rows(), "row")));
  folded.fold_of = random_folds(keys, options.folds, options.seed);
  for (std::uint32_t fold = 1; fold <= options.folds; ++fold) folded.names.push_back(std::to_string(fold));

  std::ranges::sort(keys);
  if (const std::size_t repeats = std::ranges::unique(keys).size(); repeats != 0) {
    const std::string_view pair = options.directed ? "pair" : "pair or its reverse";
    note(options,
         fmt::format("{}: {} an earlier {}, and went to its fold", table.file(),
                     counted(repeats, "row repeats", "rows repeat"), table.has(Role::target) ? pair : "source"));
  }
  return folded;
}

// Different values give different names, and none holds a slash, or a comma that would start table options.
std::string escape_for_file_name(std::string_view value) {
  std::string name;
  for (const char c : value) {
    const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
    const bool is_safe = is_letter || is_digit(c) || c == '.' || c == '-' || c == '_';
    name += is_safe ? std::string(1, c) : fmt::format("%{:02X}", static_cast<int>(c));
  }
  return name;
}

std::string name_fold(const TableReader& table, std::string_view value, const std::string& column) {
  constexpr std::size_t kLongestName = 200;
  if (value.empty()) {
    table.fail(fmt::format("the column {} is empty, so the row has no fold", quote(column)),
               fmt::format("fill it in, or leave such rows out with the table option where={}!=", column));
  }
  std::string name = escape_for_file_name(value);
  if (name.size() > kLongestName) {
    table.fail(fmt::format("{} is too long to name a file", quote(value)), "shorten it, or split by another column");
  }
  return name;
}

// In a table that lists each link both ways, the reverse of a test row would give it away.
void refuse_parted_mirrors(const TableReader& table, const std::vector<std::uint64_t>& keys,
                           const std::vector<std::uint64_t>& reversed, const FoldedRows& folded) {
  std::unordered_map<std::uint64_t, std::uint32_t> fold_of;
  for (std::size_t row = 0; row < keys.size(); ++row) fold_of[keys[row]] = folded.fold_of[row];
  std::size_t parted = 0;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const auto mirror = fold_of.find(reversed[row]);
    if (mirror == fold_of.end()) return;
    parted += mirror->second != folded.fold_of[row] ? 1 : 0;
  }
  if (parted == 0) return;
  table.fail(fmt::format("it lists every link both ways, and {} would have the reverse in another fold",
                         counted(parted, "row")),
             "split it at random with `folds`, or if a link may be known before its reverse add `directed`");
}

FoldedRows fold_by_column(TableReader& table, const SplitOptions& options) {
  const std::size_t column = table.place(options.by, "`by`");
  FoldedRows folded;
  std::map<std::string, std::uint32_t, std::less<>> folds;
  const Holds holds = table.holds(column);
  std::map<std::string, std::string> first_spellings;
  std::vector<std::uint64_t> keys;
  std::vector<std::uint64_t> reversed;
  while (table.next()) {
    const std::string_view typed = table.fields()[column];
    const std::string value = sure_spelling(typed, holds);
    auto found = folds.find(value);
    if (found == folds.end()) {
      if (folds.size() == kMostFolds) {
        table.fail(fmt::format("the column {} has more than {} values, which are too many folds", quote(options.by),
                               kMostFolds),
                   "split by another column, or at random with `folds`");
      }
      // Even different ids cannot name files that differ in letter case alone.
      const auto [first, is_new] = first_spellings.emplace(fold_case(loose_spelling(typed, holds)), typed);
      if (!is_new) {
        table.fail(fmt::format("{} and {} in the column {} are too alike to be different folds", quote(first->second),
                               quote(typed), quote(options.by)),
                   "spell them alike if they are one group, and otherwise rename one");
      }
      folded.names.push_back(name_fold(table, value, options.by));
      found = folds.emplace(value, static_cast<std::uint32_t>(folds.size())).first;
    }
    keep_row(table, folded.rows);
    folded.fold_of.push_back(found->second);
    if (options.directed || !table.has(Role::target) || table.spec().bipartite == true) continue;
    keys.push_back(key_of(table, /*directed=*/true));
    reversed.push_back(pair_key(table.fields()[table.place(Role::target)], table.fields()[table.place(Role::source)],
                                /*directed=*/true));
  }
  check_has_rows(table);
  note(options, table.describe(counted(table.rows(), "row")));
  refuse_parted_mirrors(table, keys, reversed, folded);
  if (folds.size() == 1) {
    table.fail(fmt::format("every row has {} in the column {}, which leaves none to train on",
                           quote(folds.begin()->first), quote(options.by)),
               "split by another column, or at random with `folds`");
  }
  return folded;
}

std::string_view ending_for(Separator separator) {
  if (separator == Separator::tab) return ".tsv";
  return is_csv(separator) ? ".csv" : ".txt";
}

// KONECT's comments for what a table's rows do not show.
std::string marks_of(const TableSpec& spec) {
  return std::string(spec.undirected ? "% sym\n" : "") + (spec.bipartite == true ? "% bip\n" : "");
}

// Whether the file has this many rows, and the table's columns, when it is read with the table's options.
bool reads_alike(const TableReader& table, TableSpec spec, const OutputFile& file, std::size_t rows) {
  if (file.draft_path().empty()) return true;
  spec.path = file.draft_path();
  spec.skip = 0;
  spec.conditions.clear();
  spec.encoding.clear();
  try {
    TableReader fold(std::move(spec), TableKind::any, {});
    std::size_t found = 0;
    while (fold.next()) ++found;
    return found == rows && fold.separator() == table.separator() && marks_of(fold.spec()) == marks_of(table.spec()) &&
           std::ranges::all_of(
               kRoles, [&](Role role) { return !table.has(Role::source) || fold.place(role) == table.place(role); });
  } catch (const InputError&) {
    return false;
  }
}

// A line that names the columns of a table that has none.
std::string header_for(const TableReader& table) {
  std::vector<std::string_view> names(table.width(), "_");
  for (const Role role : kRoles) {
    if (table.has(role) && names[table.place(role)] == "_") names[table.place(role)] = role_name(role, TableKind::any);
  }
  return written_row(names, table.separator()) + '\n';
}

// The files of one split, which are drafts until all are whole.
class FoldFiles {
 public:
  FoldFiles(const TableReader& table, const TableSpec& given, const FoldedRows& folded, fs::path folder)
      : table_(table), given_(given), folded_(folded), folder_(std::move(folder)) {}

  // False if a file would be read otherwise than the table was, as fewer rows may suggest other columns.
  bool write_all(const std::string& heading) {
    files_.clear();
    for (std::uint32_t fold = 0; fold < folded_.names.size(); ++fold) {
      if (!write(heading, fold, false) || !write(heading, fold, true)) return false;
    }
    return true;
  }

  void commit() { replace_folds(folder_, files_, table_.spec().path); }

 private:
  bool write(std::string bytes, std::uint32_t fold, bool is_test) {
    constexpr std::size_t kChunkBytes = std::size_t{1} << 20;
    OutputFile& file = files_.emplace_back(folder_ / fmt::format("{}-{}{}", is_test ? "test" : "train",
                                                                 folded_.names[fold], ending_for(table_.separator())));
    std::size_t rows = 0;
    for (std::size_t row = 0; row < folded_.rows.size(); ++row) {
      if ((folded_.fold_of[row] == fold) != is_test) continue;
      bytes.append(folded_.rows[row]).append("\n");
      ++rows;
      if (bytes.size() >= kChunkBytes) file.write(std::exchange(bytes, ""));
    }
    file.write(bytes);
    return reads_alike(table_, given_, file, rows);
  }

  const TableReader& table_;
  const TableSpec& given_;
  const FoldedRows& folded_;
  fs::path folder_;
  std::deque<OutputFile> files_;
};

void write_folds(const TableReader& table, const TableSpec& given, const FoldedRows& folded, const std::string& folder,
                 const SplitOptions& options) {
  FoldFiles files(table, given, folded, folder);
  std::vector<std::size_t> sizes(folded.names.size());
  for (const std::uint32_t fold : folded.fold_of) ++sizes[fold];
  // As little is added to the rows as will do.
  const std::string heading = heading_of(table);
  const std::string marked = marks_of(table.spec()) + heading;
  if (!files.write_all(heading) && (marked == heading || !files.write_all(marked)) &&
      (table.has_header() || !files.write_all(marked + header_for(table)))) {
    throw InputError({.file = table.file(),
                      .cause = "some folds would not be read as the whole table is",
                      .remedy = fmt::format("give it, and later the folds, the table options {}", table.shape())});
  }
  files.commit();
  for (std::uint32_t fold = 0; fold < sizes.size(); ++fold) {
    note(options, fmt::format("{0}: train-{1}{2} has {3}, and test-{1}{2} has {4}", folder, folded.names[fold],
                              ending_for(table.separator()), counted(folded.rows.size() - sizes[fold], "row"),
                              counted(sizes[fold], "row")));
  }
}

}  // namespace

void split_table(const std::string& table, const std::string& folder, const SplitOptions& options) {
  TableSpec given = parse_table_spec(table, TableKind::any);
  if (!options.by.empty()) given.asked_columns.push_back(options.by);
  TableReader reader(given, TableKind::any, {});
  reader.hold_in(options.memory);
  const FoldedRows folded = options.by.empty() ? fold_at_random(reader, options) : fold_by_column(reader, options);

  std::error_code error;
  const bool is_new = fs::create_directories(folder, error);
  if (error) {
    throw InputError({.file = folder,
                      .cause = "cannot make the folder: " + error.message(),
                      .remedy = "give `folder` a folder that you may write to"});
  }
  try {
    write_folds(reader, given, folded, folder, options);
  } catch (const Error&) {
    if (is_new) fs::remove(folder, error);
    throw;
  }
}

}  // namespace probpath
