#include "training/team_gradient.h"

#include <utility>

#include "core/errors.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

/// The arrays themselves, and two of the optimiser's.
constexpr size_t kSlots = 3;

}  // namespace

std::pair<size_t, size_t> TeamGradient::memory_for(const std::vector<Trainable>& arrays, size_t lanes) {
  std::pair<size_t, size_t> floats;
  for (const Trainable& array : arrays) {
    floats.first += kSlots * padded(array.values->size());
    // Enough for two phases of which one is sparse, with two words an entry.
    floats.second += padded(4 * (lanes + 16) * (array.values->rows() + array.values->columns()));
  }
  return floats;
}

TeamGradient::TeamGradient(std::vector<Trainable> arrays, Collective& collective, bool local,
                           std::unique_ptr<Team> team, bool in_order)
    : Gradient(std::move(arrays), collective, local),
      team_(std::move(team)),
      in_order_(in_order),
      starts_(cut(team_->size())),
      cursors_(team_->size()),
      factors_(this->arrays().size()) {
  for (size_t array = 0; array < factors_.size(); ++array) {
    Matrix& values = *this->arrays()[array].values;
    if (team_->rank() == 0) std::ranges::copy(values.flat(), &team_->memory()[offset(array)]);
    values.borrow(&team_->memory()[offset(array)]);
  }
  team_->meet(0);
}

TeamGradient::~TeamGradient() {
  for (const Trainable& array : arrays()) array.values->stop_borrowing();
}

void TeamGradient::share_state(size_t array, size_t slot, Matrix& state) {
  state.borrow(&team_->memory()[(1 + slot) * size() + offset(array)]);
}

std::span<float> TeamGradient::outbox(size_t rank) const {
  const std::span all = team_->memory().subspan(kSlots * size());
  return all.subspan(all.size() / team_->size() * rank, all.size() / team_->size());
}

void TeamGradient::add_products(const Matrix& parameter, const Rows& left, ConstView right) {
  post({index_of(parameter), Factors::kind_of(left)}, left, right);
}

void TeamGradient::add_rows(const Matrix& parameter, ConstView rows) {
  const Call call{index_of(parameter), Factors::Left::kOnes};
  if (in_order_) return post(call, {}, rows);
  const View total = of(call.array);
  fill(total, 0);
  for (size_t r = 0; r < rows.rows; ++r) add_scaled(rows.row(r), 1, total.row(0));
  post(call, {}, total);
}

void TeamGradient::post(Call call, const Rows& left, ConstView right) {
  calls_.push_back(call);
  const std::span words = outbox(team_->rank());
  const Factors::Columns all{0, of(call.array).rows};
  expect(posted_ + Factors::most_words(call.left, left, all, right) <= words.size(),
         "a batch's factors fit the outbox");
  posted_ = Factors::write(call.left, left, all, right, &words[posted_]) - words.data();
}

void TeamGradient::finish() {
  for (size_t rank = 0; rank < cursors_.size(); ++rank) cursors_[rank] = outbox(rank).data();
  for (std::vector<Factors>& list : factors_) list.clear();
  for (const Call call : calls_) {
    const View shape = of(call.array);
    for (const float*& cursor : cursors_)
      factors_[call.array].emplace_back(call.left, shape.rows, shape.columns, cursor);
  }
  calls_.clear();
  posted_ = 0;
  // A slice that need not travel is summed later, a block at a time, and updated while it is in the cache.
  is_summed_ = copies() > 1 && !is_local();
  if (!is_summed_) return;
  const auto [first, end] = own_range();
  for (size_t array = 0; array < factors_.size(); ++array) {
    multiply(array, row_at(array, first),
             of(array).slice_rows(row_at(array, first), row_at(array, end) - row_at(array, first)));
  }
  team_->sum_over_teams(flat().subspan(first, end - first));
}

void TeamGradient::multiply(size_t array, size_t first, View target) const {
  if (target.rows == 0) return;
  if (factors_[array].empty()) fill(target, 0);
  Write write = Write::kReplace;
  for (const Factors& factors : factors_[array]) factors.multiply(first, target, std::exchange(write, Write::kAdd));
}

void TeamGradient::for_each_own(const Visit& visit) {
  if (is_summed_) return for_each_stored(visit);
  // A block fits the second-level cache beside its factors, and has enough rows to repay reading the right one.
  constexpr size_t kBlockValues = 40'000;
  constexpr size_t kFewestRows = 100;
  for (size_t array = 0; array < factors_.size(); ++array) {
    const size_t columns = of(array).columns;
    const size_t most = std::max(kFewestRows, kBlockValues / columns);
    const size_t end = row_at(array, own_range().second);
    for (size_t first = row_at(array, own_range().first), rows = 0; first < end; first += rows) {
      rows = (end - first) / ((end - first + most - 1) / most);
      const View block{flat().data(), rows, columns, columns};
      multiply(array, first, block);
      visit(array, first * block.columns, {block.data, block.rows * block.columns});
    }
  }
}

}  // namespace manywing
