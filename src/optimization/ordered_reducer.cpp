#include "optimization/factors.h"
#include "optimization/reducer.h"

namespace manywing {
namespace {

class OrderedReducer final : public Reducer, private GradientSum {
 public:
  OrderedReducer(Gradient gradient, Collective& collective, size_t most_rows)
      : gradient_(gradient),
        layout_(gradient.layout()),
        collective_(collective),
        starts_(layout_.cut(collective.size())),
        outgoing_(collective.size()),
        incoming_(collective.size()),
        cursors_(collective.size()) {
    factors_.reserve(collective.size());
    // The bound is far above what a wide sparse view needs. Beyond this room, messages grow in the first steps.
    constexpr size_t kMostWords = size_t{1} << 23;
    const size_t words = std::min(Factors::words_for_batch(layout_, most_rows), kMostWords / collective.size());
    for (Bytes& message : outgoing_) message.reserve(words * sizeof(float));
    for (Bytes& message : incoming_) message.reserve(words * sizeof(float));
    calls_.reserve(Factors::kMostCalls * layout_.arrays().size());
  }

  void collect(const std::function<void(size_t, GradientSum&)>& add) override { add(0, *this); }

  void end_batch() override {
    collective_.exchange(outgoing_, incoming_);
    std::ranges::transform(incoming_, cursors_.begin(),
                           [](const Bytes& message) { return reinterpret_cast<const float*>(message.data()); });
    if (!std::exchange(has_begun_, true)) std::ranges::fill(slice_of(collective_.rank()).of(gradient_.flat()), 0.0F);
    for (const Factors::Call call : calls_) {
      const Range rows = layout_.rows_in(slice_of(collective_.rank()), call.array);
      if (rows.count() == 0) continue;
      const Window target = gradient_.of(call.array).slice_rows(rows.first, rows.count());
      factors_.clear();
      // Ranks hold the batch's rows in order.
      for (const float*& cursor : cursors_)
        factors_.emplace_back(Engine::kTiles, call.left, Range{0, target.rows}, target.columns, cursor);
      Lookahead ahead;
      Factors::sum(factors_, 0, target, Write::kAdd, ahead);
    }
    calls_.clear();
    for (Bytes& message : outgoing_) message.clear();
  }

  void end_sum() override {
    collective_.share_slices(gradient_.flat(), starts_);
    has_begun_ = false;
  }

 private:
  Range slice_of(size_t rank) const { return {starts_[rank], starts_[rank + 1]}; }

  void add_products(ParameterRows target, const Rows& left, ConstWindow right) override {
    expect(left.columns() == target.parameter.rows(), "sums in order are of whole arrays");
    post({layout_.index_of(target.parameter), Factors::kind_of(left)}, left, right);
  }

  void add_rows(const Parameter& parameter, ConstWindow rows) override {
    post({layout_.index_of(parameter), Factors::Left::kOnes}, {}, rows);
  }

  void post(Factors::Call call, const Rows& left, ConstWindow right) {
    calls_.push_back(call);
    for (size_t rank = 0; rank < outgoing_.size(); ++rank) {
      const Range rows = layout_.rows_in(slice_of(rank), call.array);
      if (rows.count() == 0) continue;
      Bytes& message = outgoing_[rank];
      const size_t used = message.size() / sizeof(float);
      message.resize((used + Factors::most_words(Engine::kTiles, call.left, left, rows, right)) * sizeof(float));
      auto* words = reinterpret_cast<float*>(message.data());
      message.resize((Factors::write(Engine::kTiles, call.left, left, rows, right, words + used) - words) *
                     sizeof(float));
    }
  }

  Gradient gradient_;
  const Layout& layout_;
  Collective& collective_;
  std::vector<size_t> starts_;  ///< of each rank's slice, and the end of the last
  std::vector<Factors::Call> calls_;
  std::vector<Bytes> outgoing_;
  std::vector<Bytes> incoming_;
  std::vector<const float*> cursors_;
  std::vector<Factors> factors_;
  bool has_begun_ = false;  ///< the current sum
};

}  // namespace

std::unique_ptr<Reducer> make_ordered_reducer(Gradient gradient, Collective& collective, size_t most_rows) {
  return std::make_unique<OrderedReducer>(gradient, collective, most_rows);
}

}  // namespace manywing
