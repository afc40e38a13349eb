#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "bindings.hpp"
#include "io/text_column.hpp"

namespace probpath::python {

// A column of ids, labels or classes, as the text that a file would hold. Cheap to copy, and free of Python objects.
class Names {
 public:
  // `argument` is the caller's name for the column, for messages.
  Names(const Column<std::int64_t>& numbers, std::string argument);
  // Of strings and numbers. Fractions and truth values are classes, but no ids. Throws for any other, or a missing one.
  Names(const nb::list& objects, std::string argument, bool are_classes);

  std::size_t size() const { return texts_->size(); }
  std::string_view operator[](std::size_t row) const { return (*texts_)[row]; }
  const std::string& argument() const { return argument_; }

  // Throws InputError unless there are this many.
  void expect(std::size_t count) const;

 private:
  void add(nb::handle object, bool are_classes);
  std::string blame(nb::handle object, std::string_view fault) const;

  std::shared_ptr<TextColumn> texts_ = std::make_shared<TextColumn>();
  std::string argument_;
};

}  // namespace probpath::python
