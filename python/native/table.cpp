#include "table.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>

#include "arrow_stream.hpp"
#include "probpath/error.hpp"

namespace probpath::python {
namespace {

// One column of a frame, copied from an array or a list.
struct Cells {
  std::size_t size = 0;
  ArrowColumn column;
  std::shared_ptr<const void> owner;
};

template <class T, char kFormat>
Cells copy_numbers(const Column<T>& given) {
  const auto numbers = std::make_shared<std::vector<T>>(copy_of(given));
  return {numbers->size(), {.format = {kFormat}, .buffers = {nullptr, numbers->data()}}, numbers};
}

// Appends a cell's text. If `argument` is not empty, the cell must be an id, which is a string or an exact whole
// number, or a class, which may also be any other number or a truth value. Errors then name that argument.
void append(std::string& text, nb::handle object, const std::string& argument, bool are_classes, std::size_t row) {
  const auto refuse = [&](std::string_view fault, bool is_of_type = false) {
    if (argument.empty()) return;
    const std::string cause = fmt::format("{}: {:.60} in row {} {}", argument, nb::repr(object).c_str(), row, fault);
    if (is_of_type) throw nb::type_error(cause.c_str());
    throw InputError({.cause = cause});
  };
  const bool is_truth_value = PyBool_Check(object.ptr());
  if (std::string_view view; nb::try_cast(object, view)) {
    if (view.empty()) refuse("is empty");
    text += view;
  } else if (!is_truth_value && PyIndex_Check(object.ptr()) != 0) {
    text += nb::str(nb::handle(nb::int_(object))).c_str();
  } else if (PyFloat_Check(object.ptr())) {
    const double number = PyFloat_AsDouble(object.ptr());
    if (!std::isfinite(number)) refuse("is missing");
    if (!are_classes && (number != std::trunc(number) || std::abs(number) >= 0x1p53))
      refuse("is not an exact whole number");
    CellText digits;
    text += number_cell(number, digits);
  } else if (const nb::str shown = nb::repr(object);
             object.is_none() || shown.equal(nb::str("<NA>")) || shown.equal(nb::str("NaT"))) {
    refuse("is missing");
  } else if (nb::isinstance(object, nb::module_::import_("numpy").attr("bool_")) ||
             nb::isinstance(object, nb::module_::import_("numpy").attr("float32"))) {
    append(text, object.attr("item")(), argument, are_classes, row);
  } else {
    if (!is_truth_value || !are_classes) refuse("is neither a string nor a number", true);
    text += nb::cast<std::string>(nb::str(object));
  }
}

Cells copy_objects(const nb::list& objects, const std::string& argument, bool are_classes) {
  const auto held = std::make_shared<std::pair<std::vector<std::uint64_t>, std::string>>();
  auto& [starts, text] = *held;
  for (const nb::handle object : objects) {
    if (starts.size() % (1U << 16) == 0 && PyErr_CheckSignals() != 0) throw nb::python_error();
    starts.push_back(text.size());
    append(text, object, argument, are_classes, starts.size() - 1);
  }
  starts.push_back(text.size());
  return {starts.size() - 1, {.format = "U", .buffers = {nullptr, starts.data(), text.data()}}, held};
}

// The names that a table would give these nodes.
std::vector<std::string> spell_ids(const nb::list& ids, const std::string& argument) {
  std::vector<std::string> names(ids.size());
  for (std::size_t row = 0; row < names.size(); ++row) append(names[row], ids[row], argument, false, row);
  return names;
}

ArrowTable& frame_of(Table& table) {
  if (!table.frame) throw nb::type_error("the table is a file");
  return *table.frame;
}

Table without_columns(const std::string& name, std::size_t rows, const std::string& options) {
  const auto once = [batch = std::optional(ArrowBatch{.rows = rows})]() mutable { return std::exchange(batch, {}); };
  return {options, ArrowTable{.name = name, .rows = rows, .next_batch = once}};
}

// `argument` is the caller's name for the cells.
void add_column(Table& table, const std::string& name, const Cells& cells, const std::string& argument) {
  ArrowTable& frame = frame_of(table);
  const auto refuse = [=](const std::string& wanted) {
    throw InputError({.cause = fmt::format("{} has {} rows, not {}", argument, cells.size, wanted)});
  };
  if (frame.rows != 0 && frame.rows != cells.size) refuse(std::to_string(frame.rows));
  frame.names.push_back(name);
  ++frame.width;
  frame.next_batch = [=, next = frame.next_batch, first = std::size_t{0}]() mutable {
    std::optional<ArrowBatch> batch = next();
    if (batch ? first + batch->rows > cells.size : first != cells.size) refuse("as many as its table");
    if (!batch) return batch;
    batch->columns.emplace_back(cells.column).offset = first;
    first += batch->rows;
    return batch;
  };
}

}  // namespace

TableSpec Table::spec(TableKind kind) const {
  if (!frame) return parse_table_spec(path, kind);
  TableSpec spec{.path = frame->name, .frame = arrow_rows(*frame), .chosen = chosen};
  if (!path.empty()) parse_table_options(spec, path, kind);
  return spec;
}

void bind_tables(nb::module_& module) {
  module.def("spell_ids", spell_ids);
  nb::class_<Cells>(module, "Cells")
      .def_static("of_int64", copy_numbers<std::int64_t, 'l'>)
      .def_static("of_float32", copy_numbers<float, 'f'>)
      .def_static("of_float64", copy_numbers<double, 'g'>)
      .def_static("of_objects", copy_objects)
      .def("__len__", [](const Cells& cells) { return cells.size; });
  nb::class_<Table>(module, "Table")
      .def_static("of_file", [](const std::string& path) { return Table{path}; })
      .def_static("of_rows", without_columns)
      .def_static("of_stream",
                  [](const std::string& name, std::size_t rows, const std::string& options, const nb::capsule& stream) {
                    Table table{options, take_stream(stream, name)};
                    frame_of(table).rows = rows;
                    return table;
                  })
      .def("add", add_column)
      .def("choose",
           [](Table& table, std::size_t column, const std::string& role) { table.chosen.emplace_back(column, role); })
      .def_prop_ro("rows", [](Table& table) { return frame_of(table).rows; })
      .def_prop_rw(
          "names", [](const Table& table) { return table.frame ? table.frame->names : std::vector<std::string>(); },
          [](Table& table, const std::vector<std::string>& names) { frame_of(table).names = names; });
}

}  // namespace probpath::python
