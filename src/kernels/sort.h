#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace manywing {

/// Highway's vectorised quicksort, with its working memory.
class Sorter {
 public:
  Sorter();
  ~Sorter();
  void descending(std::span<std::uint32_t> keys) const;

 private:
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace manywing
