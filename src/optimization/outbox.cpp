#include "optimization/outbox.h"

#include "kernels/cpu/sparse_products.h"
#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

constexpr size_t kMostPieces = 16;
/// The last member starts on an array that many pieces after the first. With more, handing over the factors is quicker.
constexpr size_t kMostRelaying = 4;

/// Every outbox starts with a line for its tickets, and one for each piece of each array. In the first outbox those
/// count the turns taken at that piece.
size_t counter_words(const Layout& layout) { return (1 + layout.arrays().size() * kMostPieces) * kLine; }

std::atomic_ref<std::uint32_t> counter_at(std::span<float> box, size_t line) {
  return std::atomic_ref(reinterpret_cast<std::uint32_t&>(box[line * kLine]));
}

/// How often all members together can call for an array, as a multiple of the calls of one.
size_t most_callers(const Trainable& array, size_t members) { return std::max(members, array.shares.size()); }

}  // namespace

bool GradientOutbox::is_narrow(const Trainable& array, size_t most_rows) {
  return std::min(array.parameter->rows(), array.parameter->columns()) <= std::max<size_t>(1, most_rows) &&
         !array.most_entries;
}

/// The table follows the counters. It starts with the number of its entries.
size_t GradientOutbox::table_words(const Layout& layout) {
  size_t entries = 1;
  for (const Trainable& array : layout.arrays()) entries += Factors::kMostCalls * most_callers(array, 1);
  return rounded_up(entries * sizeof(Entry) / sizeof(float), kLine);
}

size_t GradientOutbox::words(const Layout& layout, size_t most_rows, bool in_order, size_t divided_among) {
  size_t of_all = counter_words(layout) + table_words(layout);
  std::vector<size_t> of_shares(std::max<size_t>(1, divided_among));
  for (const Trainable& array : layout.arrays()) {
    const bool is_shared_out = divided_among > 0 && !array.shares.empty();
    // The room for a whole batch's factors is enough for a subtotal too.
    if (is_shared_out ? is_narrow(array, most_rows) : array.is_bias && !in_order)
      of_all += Layout::padded(array.parameter->size());
    if (array.is_bias && !in_order) continue;
    if (!is_shared_out) of_all += Factors::words_for_batch(array, array.parameter->rows(), most_rows);
    for (size_t i = 0; i < array.shares.size() && is_shared_out; ++i) {
      const Share& share = array.shares[i];
      of_shares[share.member] += Factors::words_for_batch(array, share.rows.count(), share.most_rows);
    }
  }
  return of_all + std::ranges::max(of_shares);
}

GradientOutbox::GradientOutbox(const TeamSetup& setup, size_t member)
    : setup_(setup),
      layout_(setup.gradient.layout()),
      member_(member),
      members_(setup.starts.size() - 1),
      packing_(setup.engine == Engine::kBlas ? Engine::kTiles : setup.engine),
      can_relay_(setup.in_order && members_ <= kMostRelaying),
      arrays_(layout_.arrays().size()),
      first_posted_(counter_words(layout_) + table_words(layout_)),
      readings_(members_) {
  entries_.reserve(table_words(layout_) * sizeof(float) / sizeof(Entry) - 1);
  for (size_t array = 0; array < arrays_.size(); ++array) {
    const Trainable& trainable = layout_.arrays()[array];
    arrays_[array].factors.reserve(Factors::kMostCalls * most_callers(trainable, members_));
    arrays_[array].subtotals.reserve(most_callers(trainable, members_));
    arrays_[array].is_narrow = is_narrow(trainable, setup.most_rows);
    arrays_[array].subtotal_offset = first_posted_;
    if (arrays_[array].is_narrow) first_posted_ += Layout::padded(trainable.parameter->size());
  }
}

std::span<float> GradientOutbox::box_of(size_t member) const {
  const size_t words = setup_.outboxes.size() / members_;
  return setup_.outboxes.subspan(member * words, words);
}

Window GradientOutbox::subtotal(size_t member, size_t array) const {
  const Parameter& shape = layout_.parameter(array);
  return {&box_of(member)[arrays_[array].subtotal_offset], shape.rows(), shape.columns(), shape.columns()};
}

void GradientOutbox::open(Write write) {
  write_ = write;
  counter_at(box_of(member_), 0) = 0;
  entries_.clear();
  posted_ = first_posted_;
  for (Array& array : arrays_) {
    array.subtotals.clear();
    array.relays = 0;
    array.factors.clear();
  }
}

void GradientOutbox::add_products(ParameterRows target, const Rows& left, ConstWindow right) {
  add({layout_.index_of(target.parameter), Factors::kind_of(left)}, {target.first, target.first + left.columns()}, left,
      right);
}

void GradientOutbox::add_rows(const Parameter& parameter, ConstWindow rows) {
  add({layout_.index_of(parameter), Factors::Left::kOnes}, {0, 1}, {}, rows);
}

void GradientOutbox::add(Factors::Call call, Range rows, const Rows& left, ConstWindow right) {
  Array& array = arrays_[call.array];
  if (array.is_narrow && can_relay_) return relay(call, left, right);
  const auto list = [&](bool is_subtotal) {
    expect(entries_.size() < entries_.capacity(), "a batch's calls fit the outbox");
    entries_.push_back({static_cast<std::uint32_t>(call.array), call.left, is_subtotal,
                        static_cast<std::uint32_t>(rows.first), static_cast<std::uint32_t>(rows.end)});
  };
  const bool has_subtotal = std::ranges::count(array.subtotals, std::pair(member_, rows)) > 0;
  // Sparse factors are smaller than any subtotal, unless there is one already.
  if (array.is_narrow && !setup_.in_order && (has_subtotal || call.left != Factors::Left::kSparse)) {
    multiply(call.left, left, right, 0, subtotal(member_, call.array).slice_rows(rows),
             has_subtotal ? Write::kAdd : Write::kReplace);
    if (has_subtotal) return;
    array.subtotals.emplace_back(member_, rows);
    return list(true);
  }
  list(false);
  const std::span box = box_of(member_);
  const Range all{0, rows.count()};
  expect(posted_ + Factors::most_words(packing_, call.left, left, all, right) <= box.size(),
         "a batch's factors fit the outbox");
  posted_ = Factors::write(packing_, call.left, left, all, right, &box[posted_]) - box.data();
}

void GradientOutbox::close() {
  auto* const table = reinterpret_cast<Entry*>(&box_of(member_)[counter_words(layout_)]);
  table->array = static_cast<std::uint32_t>(entries_.size());
  std::ranges::copy(entries_, table + 1);
}

void GradientOutbox::multiply(Factors::Left kind, const Rows& left, ConstWindow right, size_t first, Window target,
                              Write write) const {
  if (kind == Factors::Left::kOnes) return sum_rows(right, target.row(0), write);
  if (kind == Factors::Left::kDense)
    return Multiplier(setup_.engine)
        .sum_outer_products(left.dense().slice_columns(first, target.rows), right, target, write);
  if (write == Write::kReplace) fill(target, 0);
  for (size_t r = 0; r < left.rows(); ++r) {
    left.for_each_nonzero(r, [&](size_t column, float value) {
      if (column - first < target.rows) add_scaled(right.row(r), value, target.row(column - first));
    });
  }
}

void GradientOutbox::relay(Factors::Call call, const Rows& left, ConstWindow right) {
  Array& array = arrays_[call.array];
  const Window total = setup_.gradient.of(call.array);
  const size_t piece_rows = rounded_up(divided_up(total.rows, kMostPieces), PackedFactors::kBlockRows);
  const Write write = member_ == 0 && array.relays == 0 ? write_ : Write::kAdd;
  const auto turn = static_cast<std::uint32_t>(array.turns + member_);
  for (size_t piece = 0, first = 0; first < total.rows; ++piece, first += piece_rows) {
    const auto turns_taken = counter_at(box_of(0), 1 + call.array * kMostPieces + piece);
    for (size_t round = 0; turns_taken.load(std::memory_order_acquire) != turn; ++round) setup_.crew.pause(round);
    multiply(call.left, left, right, first, total.slice_rows(first, std::min(piece_rows, total.rows - first)), write);
    turns_taken.store(turn + 1, std::memory_order_release);
  }
  array.turns += members_;
  ++array.relays;
}

size_t GradientOutbox::take_ticket(size_t owner) const { return counter_at(box_of(owner), 0)++; }

void GradientOutbox::read_all() {
  size_t longest = 0;
  for (size_t member = 0; member < members_; ++member) {
    const auto* const table = reinterpret_cast<const Entry*>(&box_of(member)[counter_words(layout_)]);
    readings_[member] = {{table + 1, table->array}, box_of(member).data() + first_posted_};
    longest = std::max<size_t>(longest, table->array);
  }
  for (Array& array : arrays_) array.subtotals.clear();
  for (size_t call = 0; call < longest; ++call) {
    for (size_t member = 0; member < members_; ++member) {
      Reading& reading = readings_[member];
      if (call >= reading.entries.size()) continue;
      const Entry& entry = reading.entries[call];
      Array& array = arrays_[entry.array];
      if (entry.is_subtotal) {
        array.subtotals.emplace_back(member, entry.rows());
      } else {
        const size_t columns = layout_.parameter(entry.array).columns();
        array.factors.emplace_back(packing_, entry.left, entry.rows(), columns, reading.words);
      }
    }
  }
}

void GradientOutbox::sum(size_t array, size_t first, Window target, Write write, Lookahead& ahead) const {
  Factors::sum(arrays_[array].factors, first, target, write, ahead);
  for (const auto& [member, rows] : arrays_[array].subtotals) {
    const Range both = rows.within({first, first + target.rows});
    add_scaled(subtotal(member, array).slice_rows(both).flat(), 1,
               target.slice_rows(both.first - first, both.count()).flat());
  }
}

}  // namespace manywing
