#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace probpath {

// Many short strings in one allocation.
class TextColumn {
 public:
  std::size_t size() const { return starts_.size() - 1; }
  bool empty() const { return size() == 0; }
  std::string_view operator[](std::size_t row) const {
    return {text_.data() + starts_[row], starts_[row + 1] - starts_[row]};
  }

  void push_back(std::string_view value) {
    text_.append(value);
    starts_.push_back(text_.size());
  }
  void clear() {
    text_.clear();
    starts_.resize(1);
  }

 private:
  std::string text_;
  std::vector<std::size_t> starts_ = {0};
};

}  // namespace probpath
