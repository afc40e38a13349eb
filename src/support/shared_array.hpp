#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace probpath {

// A read-only array that keeps its storage alive, be that a vector or a mapped file. Copies share the storage.
template <class T>
class SharedArray : public std::span<const T> {
 public:
  SharedArray() = default;
  SharedArray(std::span<const T> values, std::shared_ptr<const void> owner)
      : std::span<const T>(values), owner_(std::move(owner)) {}
  template <class Allocator>
  explicit SharedArray(std::vector<T, Allocator> values) {
    const auto owned = std::make_shared<const std::vector<T, Allocator>>(std::move(values));
    *this = SharedArray(*owned, owned);
  }

  SharedArray slice(std::size_t start, std::size_t count) const { return {this->subspan(start, count), owner_}; }

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace probpath
