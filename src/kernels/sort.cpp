#include "kernels/sort.h"

#include <hwy/contrib/sort/vqsort.h>

namespace manywing {

struct Sorter::Engine {
  hwy::Sorter sort;
};

Sorter::Sorter() : engine_(std::make_unique<Engine>()) {}
Sorter::~Sorter() = default;

void Sorter::descending(std::span<float> keys) const { engine_->sort(keys.data(), keys.size(), hwy::SortDescending()); }

void Sorter::ascending(std::span<std::uint64_t> keys) const {
  engine_->sort(keys.data(), keys.size(), hwy::SortAscending());
}

}  // namespace manywing
