
#include "optimization/factors.h"
#include "optimization/reducer.h"

namespace manywing {
namespace {

class OrderedReducer final : public Reducer {
 public:
  OrderedReducer(Gradient& gradient, Collective& collective, size_t most_rows)
      : gradient_(gradient),
        layout_(gradient.layout()),
        collective_(collective),
        starts_(layout_.cut(collective.size())),
        outgoing_(collective.size()),
        incoming_(collective.size()),
        cursors_(collective.size()) {
    // The bound is far above what a wide sparse view needs. Beyond this room, messages grow in the first steps.
    constexpr size_t kMostWords = size_t{1} << 23;
    const size_t words = std::min(Factors::words_for_batch(layout_, most_rows), kMostWords / collective.size());
    for (Bytes& message : outgoing_) message.reserve(words * sizeof(float));
    for (Bytes& message : incoming_) message.reserve(words * sizeof(float));
    calls_.reserve(Factors::kMostCalls * layout_.arrays().size());
  }

  void add_products(const Parameter& parameter, const Rows& left, ConstWindow right) override {
    post({layout_.index_of(parameter), Factors::kind_of(left)}, left, right);
  }

  void add_rows(const Parameter& parameter, ConstWindow rows) override {
    post({layout_.index_of(parameter), Factors::Left::kOnes}, {}, rows);
  }

  void end_batch() override {
    collective_.exchange(outgoing_, incoming_);
    std::ranges::transform(incoming_, cursors_.begin(),
                           [](const Bytes& message) { return reinterpret_cast<const float*>(message.data()); });
    for (const Factors::Call call : calls_) {
      Write write = gradient_.claim(call.array);
      const Range rows = rows_of(call.array, collective_.rank());
      if (rows.count() == 0) continue;
      const Window target = gradient_.of(call.array).slice_rows(rows.first, rows.count());
      // Ranks hold the batch's rows in order.
      for (const float*& cursor : cursors_) {
        Factors(call.left, target.rows, target.columns, cursor).multiply(0, target, std::exchange(write, Write::kAdd));
      }
    }
    calls_.clear();
    for (Bytes& message : outgoing_) message.clear();
  }

  void finish(const Visit& visit) override {
    gradient_.close_sum();
    collective_.share_slices(gradient_.flat(), starts_);
    visit_slice(gradient_, {0, layout_.size()}, visit);
  }

 private:
  Range rows_of(size_t array, size_t rank) const { return layout_.rows_in({starts_[rank], starts_[rank + 1]}, array); }

  void post(Factors::Call call, const Rows& left, ConstWindow right) {
    calls_.push_back(call);
    for (size_t rank = 0; rank < outgoing_.size(); ++rank) {
      const Range rows = rows_of(call.array, rank);
      if (rows.count() == 0) continue;
      Bytes& message = outgoing_[rank];
      const size_t used = message.size() / sizeof(float);
      message.resize((used + Factors::most_words(call.left, left, rows, right)) * sizeof(float));
      auto* words = reinterpret_cast<float*>(message.data());
      message.resize((Factors::write(call.left, left, rows, right, words + used) - words) * sizeof(float));
    }
  }

  Gradient& gradient_;
  const Layout& layout_;
  Collective& collective_;
  std::vector<size_t> starts_;  ///< of each rank's slice, and the end of the last
  std::vector<Factors::Call> calls_;
  std::vector<Bytes> outgoing_;
  std::vector<Bytes> incoming_;
  std::vector<const float*> cursors_;
};

}  // namespace

std::unique_ptr<Reducer> make_ordered_reducer(Gradient& gradient, Collective& collective, size_t most_rows) {
  return std::make_unique<OrderedReducer>(gradient, collective, most_rows);
}

}  // namespace manywing
