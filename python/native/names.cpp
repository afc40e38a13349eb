#include "names.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "probpath/error.hpp"

namespace probpath::python {
namespace {

// From here on, a double no longer tells one whole number from the next.
constexpr double kFirstInexact = 0x1p53;

void allow_interruption(std::size_t row) {
  if (row % (1U << 16) == 0 && PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace

Names::Names(const Column<std::int64_t>& numbers, std::string argument) : argument_(std::move(argument)) {
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    allow_interruption(row);
    const fmt::format_int digits(numbers(row));
    texts_->push_back({digits.data(), digits.size()});
  }
}

Names::Names(const nb::list& objects, std::string argument, bool are_classes) : argument_(std::move(argument)) {
  for (const nb::handle object : objects) {
    allow_interruption(size());
    add(object, are_classes);
  }
}

void Names::add(nb::handle object, bool are_classes) {
  const bool is_truth_value = PyBool_Check(object.ptr());
  if (std::string_view text; nb::try_cast(object, text)) {
    if (text.empty()) throw InputError({.cause = blame(object, "is empty")});
    texts_->push_back(text);
  } else if (is_truth_value && are_classes) {
    texts_->push_back(nb::str(object).c_str());
  } else if (!is_truth_value && PyIndex_Check(object.ptr()) != 0) {
    texts_->push_back(nb::str(nb::handle(nb::int_(object))).c_str());
  } else if (PyFloat_Check(object.ptr())) {
    const double number = PyFloat_AsDouble(object.ptr());
    if (!std::isfinite(number)) throw InputError({.cause = blame(object, "is missing")});
    const bool is_whole = number == std::trunc(number) && std::abs(number) < kFirstInexact;
    if (!is_whole && !are_classes) throw InputError({.cause = blame(object, "is not an exact whole number")});
    texts_->push_back(is_whole ? fmt::to_string(static_cast<std::int64_t>(number)) : fmt::to_string(number));
  } else if (object.is_none() || std::string_view(nb::repr(object).c_str()) == "<NA>") {
    throw InputError({.cause = blame(object, "is missing")});
  } else if (nb::isinstance(object, nb::module_::import_("numpy").attr("bool_")) ||
             nb::isinstance(object, nb::module_::import_("numpy").attr("float32"))) {
    add(object.attr("item")(), are_classes);
  } else {
    throw nb::type_error(blame(object, "is neither a string nor a number").c_str());
  }
}

std::string Names::blame(nb::handle object, std::string_view fault) const {
  return fmt::format("{}: {:.60} in row {} {}", argument_, nb::repr(object).c_str(), size(), fault);
}

void Names::expect(std::size_t count) const {
  if (size() != count) throw InputError({.cause = fmt::format("{} has {} rows, not {}", argument_, size(), count)});
}

}  // namespace probpath::python
