#include "optimization/sparse_updater.h"

#include "kernels/cpu/vectors.h"
#include "kernels/rules/update_factors.h"

namespace manywing {
namespace {

constexpr int kIndexBits = 32;

size_t row_of(std::uint64_t key) { return key >> kIndexBits; }

}  // namespace

SparseUpdater::SparseUpdater(const Setup& setup) : setup_(setup), workers_(setup.crew.size()) {
  const size_t ranks = setup.all_teams != nullptr ? setup.all_teams->size() : setup.team.size();
  size_t words = 0;
  size_t entries = 0;
  size_t columns = 0;
  for (size_t index = 0; index < setup.layout.arrays().size(); ++index) {
    const Trainable& array = setup.layout.arrays()[index];
    if (!array.is_updated_sparsely) continue;
    arrays_.push_back(index);
    words += Factors::words_for_batch(array, array.parameter->rows(), setup.most_rows);
    entries = std::max(entries, Factors::kMostCalls * ranks * array.most_entries.value());
    columns = std::max(columns, array.parameter->columns());
  }
  for (Worker& worker : workers_) {
    worker.layout = &setup.layout;
    worker.calls.reserve(Factors::kMostCalls * arrays_.size());
    worker.words.reserve(words);
    worker.terms.reserve(entries);
    worker.keys.reserve(entries);
    worker.slope.resize(columns);
  }
  own_words_.reserve(workers_.size() * words);
  all_words_.reserve(ranks * workers_.size() * words);
  factors_.reserve(ranks * workers_.size() * Factors::kMostCalls * arrays_.size());
}

GradientSum& SparseUpdater::open(size_t thread, GradientSum& others) {
  Worker& worker = workers_[thread];
  worker.others = &others;
  worker.calls.clear();
  worker.words.clear();
  return worker;
}

void SparseUpdater::Worker::add_products(ParameterRows target, const Rows& left, ConstWindow right) {
  const size_t array = layout->index_of(target.parameter);
  if (!layout->arrays()[array].is_updated_sparsely) return others->add_products(target, left, right);
  expect(left.is_sparse(), "a weight that is updated sparsely has sparse inputs");
  calls.push_back(array);
  const Range all{0, target.parameter.rows()};
  const size_t used = words.size();
  words.resize(used + Factors::most_words(Engine::kTiles, Factors::Left::kSparse, left, all, right));
  Factors::write(Engine::kTiles, Factors::Left::kSparse, left, all, right, &words[used]);
}

void SparseUpdater::share_factors() {
  own_words_.clear();
  for (const Worker& worker : workers_) own_words_.insert(own_words_.end(), worker.words.begin(), worker.words.end());
  setup_.all_teams != nullptr ? setup_.all_teams->gather(own_words_, all_words_)
                              : setup_.team.gather(own_words_, all_words_);
  factors_.clear();
  for (const float* next = all_words_.data(); next < all_words_.data() + all_words_.size();) {
    for (const size_t array : workers_.front().calls) {
      const Parameter& shape = setup_.layout.parameter(array);
      factors_.emplace_back(Engine::kTiles, Factors::Left::kSparse, Range{0, shape.rows()}, shape.columns(), next);
    }
  }
}

void SparseUpdater::list_terms(size_t thread, size_t array) {
  Worker& worker = workers_[thread];
  const size_t members = setup_.team.size() * workers_.size();
  const size_t member = setup_.team.rank() * workers_.size() + thread;
  worker.terms.clear();
  worker.keys.clear();
  const auto add = [&](size_t row, float left, std::span<const float> right) {
    const size_t owner = (mix(row) >> kIndexBits) * members >> kIndexBits;
    if (left == 0 || owner != member) return;
    worker.keys.push_back(row << kIndexBits | worker.terms.size());
    worker.terms.push_back({left, right.data()});
  };
  for (size_t call = 0; call < worker.calls.size(); ++call) {
    if (worker.calls[call] != array) continue;
    for (size_t i = call; i < factors_.size(); i += worker.calls.size()) factors_[i].for_each_entry(add);
  }
  worker.sorter.ascending(worker.keys);
}

void SparseUpdater::visit_terms(Worker& worker, size_t array, size_t step, const Visit& visit) const {
  const std::span keys(worker.keys);
  const std::span slope = std::span(worker.slope).first(setup_.layout.parameter(array).columns());
  const std::span last = setup_.layout.sparse_rows(array).of(setup_.last_steps);
  // The rows lie anywhere in arrays that are far larger than the cache.
  const auto fetch = [&](size_t row) {
    __builtin_prefetch(&last[row], 1);
    for (const std::span<float> run : setup_.runs) {
      const std::span values = setup_.layout.window(run, array).row(row);
      for (size_t column = 0; column < values.size(); column += kLine) __builtin_prefetch(&values[column], 1, 2);
      __builtin_prefetch(&values.back(), 1, 2);
    }
  };
  constexpr size_t kAhead = 2;
  for (size_t i = 0; i < keys.size();) {
    const size_t row = row_of(keys[i]);
    std::ranges::fill(slope, 0.0F);
    for (; i < keys.size() && row_of(keys[i]) == row; ++i) {
      if (i + kAhead < keys.size()) fetch(row_of(keys[i + kAhead]));
      const Term term = worker.terms[static_cast<std::uint32_t>(keys[i])];
      add_scaled({term.right, slope.size()}, term.left, slope);
    }
    visit(array, row, as_row(slope), steps_since(std::exchange(last[row], static_cast<float>(step)), step));
  }
}

void SparseUpdater::visit_rows(size_t step, const Visit& visit) {
  share_factors();
  setup_.crew.run([&](size_t thread) {
    for (const size_t array : arrays_) {
      list_terms(thread, array);
      visit_terms(workers_[thread], array, step, visit);
    }
  });
}

}  // namespace manywing
