#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace probpath {

// Numbers a modest set of names, such as labels or node types, in the order in which they are first seen.
class NameSet {
 public:
  struct Sorted {
    std::vector<std::string> names;    // In byte order.
    std::vector<std::uint32_t> ranks;  // From a name's number to its place in `names`.
  };

  std::uint32_t add(std::string_view name) {
    auto found = numbers_.find(name);
    if (found == numbers_.end()) found = numbers_.emplace(name, static_cast<std::uint32_t>(numbers_.size())).first;
    return found->second;
  }

  Sorted sorted() const {
    Sorted result{.ranks = std::vector<std::uint32_t>(numbers_.size())};
    for (const auto& [name, number] : numbers_) {
      result.ranks[number] = static_cast<std::uint32_t>(result.names.size());
      result.names.push_back(name);
    }
    return result;
  }

 private:
  std::map<std::string, std::uint32_t, std::less<>> numbers_;
};

}  // namespace probpath
