#include "optimization/outbox.h"

#include "kernels/sparse_products.h"
#include "kernels/vectors.h"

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

}  // namespace

size_t GradientOutbox::words(const Layout& layout, size_t most_rows, bool in_order) {
  size_t total = counter_words(layout);
  for (const Trainable& array : layout.arrays()) {
    const bool needs_only_subtotal = array.is_bias && !in_order;
    total += needs_only_subtotal ? Layout::padded(array.parameter->size()) : Factors::words_for_batch(array, most_rows);
  }
  return total;
}

GradientOutbox::GradientOutbox(const TeamSetup& setup, size_t member)
    : setup_(setup),
      layout_(setup.gradient.layout()),
      member_(member),
      members_(setup.starts.size() - 1),
      packing_(setup.engine == Engine::kBlas ? Engine::kTiles : setup.engine),
      can_relay_(setup.in_order && members_ <= kMostRelaying),
      arrays_(layout_.arrays().size()),
      first_posted_(counter_words(layout_)),
      cursors_(members_) {
  calls_.reserve(Factors::kMostCalls * arrays_.size());
  for (size_t array = 0; array < arrays_.size(); ++array) {
    const Parameter& shape = layout_.parameter(array);
    arrays_[array].factors.reserve(Factors::kMostCalls * members_);
    arrays_[array].is_narrow = std::min(shape.rows(), shape.columns()) <= std::max<size_t>(1, setup.most_rows) &&
                               !layout_.arrays()[array].most_entries;
    arrays_[array].subtotal_offset = first_posted_;
    if (arrays_[array].is_narrow) first_posted_ += Layout::padded(shape.size());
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
  calls_.clear();
  posted_ = first_posted_;
  for (Array& array : arrays_) {
    array.has_subtotal = false;
    array.relays = 0;
    array.factors.clear();
  }
}

void GradientOutbox::add_products(const Parameter& parameter, const Rows& left, ConstWindow right) {
  add({layout_.index_of(parameter), Factors::kind_of(left)}, left, right);
}

void GradientOutbox::add_rows(const Parameter& parameter, ConstWindow rows) {
  add({layout_.index_of(parameter), Factors::Left::kOnes}, {}, rows);
}

void GradientOutbox::add(Factors::Call call, const Rows& left, ConstWindow right) {
  Array& array = arrays_[call.array];
  if (array.is_narrow && can_relay_) return relay(call, left, right);
  // Sparse factors are smaller than any subtotal, unless there is one already.
  if (array.is_narrow && !setup_.in_order && (array.has_subtotal || call.left != Factors::Left::kSparse)) {
    const Write write = std::exchange(array.has_subtotal, true) ? Write::kAdd : Write::kReplace;
    return multiply(call.left, left, right, 0, subtotal(member_, call.array), write);
  }
  calls_.push_back(call);
  const std::span box = box_of(member_);
  const Range all{0, layout_.parameter(call.array).rows()};
  expect(posted_ + Factors::most_words(packing_, call.left, left, all, right) <= box.size(),
         "a batch's factors fit the outbox");
  posted_ = Factors::write(packing_, call.left, left, all, right, &box[posted_]) - box.data();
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
  const size_t piece_rows = rounded_up((total.rows + kMostPieces - 1) / kMostPieces, PackedFactors::kBlockRows);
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
  for (size_t member = 0; member < members_; ++member) cursors_[member] = box_of(member).data() + first_posted_;
  for (const Factors::Call call : calls_) {
    const Parameter& shape = layout_.parameter(call.array);
    for (const float*& cursor : cursors_)
      arrays_[call.array].factors.emplace_back(packing_, call.left, shape.rows(), shape.columns(), cursor);
  }
}

void GradientOutbox::sum(size_t array, size_t first, Window target, Write write, Lookahead& ahead) const {
  Factors::sum(arrays_[array].factors, first, target, write, ahead);
  for (size_t member = 0; member < members_ && arrays_[array].has_subtotal; ++member)
    add_scaled(subtotal(member, array).slice_rows(first, target.rows).flat(), 1, target.flat());
}

}  // namespace manywing
