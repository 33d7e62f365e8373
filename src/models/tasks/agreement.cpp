#include "kernels/batch.h"
#include "models/tasks/task.h"

namespace manywing {
namespace {

using rules::kWishes;

constexpr size_t kParts = 2;

class Dealer final : public RowSplitter {
 public:
  Dealer(std::span<const size_t> view_widths, std::vector<float> view_lengths, size_t most_rows)
      : view_lengths_(std::move(view_lengths)),
        present_(kParts * view_widths.size(), most_rows),
        had_(kParts * most_rows, view_widths.size()),
        draws_(view_widths.size()),
        order_(view_widths.size()),
        likeness_(most_rows, likeness_columns(view_widths)) {}

  static size_t likeness_columns(std::span<const size_t> view_widths) {
    size_t total = view_widths.size();
    for (const size_t width : view_widths) total += std::min(width, kMostColumns);
    return total;
  }

  void keep_part(size_t part, Noise noise, std::span<Input> views) override {
    const size_t rows = noise.rows.size();
    const Window had = had_.window().slice_rows(part * present_.columns(), rows);
    const Window present = present_.window().slice_rows(part * views.size(), views.size());
    batch::note_presence(views, had);
    batch::for_rows(rows, rules::DealViews{part, had, noise, present, as_scratch(draws_), as_scratch(order_)});
    for (size_t v = 0; v < views.size(); ++v) views[v].present = present.row(v).first(rows);
  }

  /// The likeness: the values of all views, and then their lengths.
  ConstWindow target_of(std::span<const Input> views) override {
    const Window all = likeness_.top(views.front().values.rows());
    for (size_t v = 0, first = 0; v < views.size(); ++v) {
      const Rows& view = views[v].values;
      const Window values = all.slice_columns(first, std::min(view.columns(), kMostColumns));
      const Window lengths = all.slice_columns(all.columns - views.size() + v, 1);
      batch::for_rows(all.rows,
                      rules::ViewLikeness{view, view.columns(), Presence(views[v]), view_lengths_[v], values, lengths});
      first += values.columns;
    }
    return all;
  }

 private:
  static constexpr size_t kMostColumns = rules::ViewLikeness::kMostColumns;

  std::vector<float> view_lengths_;
  Matrix present_;  ///< [views x rows] for each part
  Matrix had_;      ///< [rows x views] for each part
  std::vector<float> draws_;
  std::vector<std::uint32_t> order_;
  Matrix likeness_;
};

/// The root of each view's weight in the likeness. The least is at least 1.
std::vector<float> view_lengths_of(const TaskSetup& setup) {
  // A narrower view weighs less, because its cosines are large by chance, and would choose the neighbours alone.
  constexpr size_t kColumnsForFullWeight = 10;
  std::vector<float> lengths;
  for (const size_t width : setup.view_widths)
    lengths.push_back(static_cast<float>(std::min(width, kColumnsForFullWeight)));
  if (setup.view_weights.empty()) return lengths;
  // The root of a view's own weight, since the network is there to find what even a weak view shares with the others.
  for (size_t v = 0; v < lengths.size(); ++v)
    lengths[v] *= static_cast<float>(std::pow(setup.view_weights[v].second, 0.25));
  scale(lengths, 1 / std::ranges::min(lengths));
  return lengths;
}

/// Asks each part of a row to choose among the other parts of all rows in the batch, by the softmax of their cosines.
/// It should choose its own row, or else one of those whose views are most alike. A row's loss is the KL divergence
/// from that wish, as the mean of its two parts. Rows without any view take no part.
class AgreementLoss final : public Task {
 public:
  explicit AgreementLoss(const TaskSetup& setup)
      : weight_(static_cast<float>(setup.settings.weight) / kParts),
        sharpness_(static_cast<float>(1 / setup.settings.temperature)),
        dimensions_(setup.dimensions),
        view_widths_(setup.view_widths),
        view_lengths_(view_lengths_of(setup)),
        share_(setup.batch.share),
        multiplier_(setup.compute.multiplier),
        first_(setup.batch.rows_before),
        most_rows_(setup.compute.most_rows),
        all_rows_(first_ + most_rows_ + setup.batch.rows_after),
        units_(all_rows_, kParts * dimensions_ + Dealer::likeness_columns(setup.view_widths) + 1),
        choices_(all_rows_, kParts + 2 * kWishes),
        logits_{Matrix(most_rows_, all_rows_), Matrix(most_rows_, all_rows_)},
        lengths_(most_rows_, kParts),
        scratch_(all_rows_),
        nearest_(rules::kWishedNeighbours),
        slopes_(most_rows_, kParts * dimensions_) {}

  void add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) override;
  /// The gradient is that of all ranks' losses with respect to this rank's rows.
  void backward(ConstWindow embedding, GradientSum& gradient, Window embedding_gradient) override;
  bool compares_rows() const override { return true; }
  std::unique_ptr<RowSplitter> splitter(size_t most_rows) const override {
    return std::make_unique<Dealer>(view_widths_, view_lengths_, most_rows);
  }

 private:
  Window units_of(size_t part) { return units_.window().slice_columns(part * dimensions_, dimensions_); }
  Window likeness() {
    return units_.window().slice_columns(kParts * dimensions_, units_.columns() - kParts * dimensions_ - 1);
  }
  Window takes_part() { return units_.window().slice_columns(units_.columns() - 1, 1); }
  Window log_totals(size_t part) { return choices_.window().slice_columns(part, 1); }
  /// The rows that each row should choose, and the share of each.
  Window wished_rows() { return choices_.window().slice_columns(kParts, kWishes); }
  Window wished_shares() { return choices_.window().slice_columns(kParts + kWishes, kWishes); }
  Window own(Window all) const { return all.slice_rows(first_, rows_); }

  void find_wishes();

  float weight_;
  float sharpness_;  ///< 1 / temperature
  size_t dimensions_;
  std::vector<size_t> view_widths_;
  std::vector<float> view_lengths_;
  std::function<void(Matrix&)> share_;
  Multiplier multiplier_;
  size_t first_;
  size_t most_rows_;
  size_t all_rows_;
  size_t rows_ = 0;

  /// For each row of the batch: its parts' embeddings at unit length, its likeness, and whether it takes part.
  Matrix units_;
  /// For each row of the batch: the log of each part's softmax total, and its wishes.
  Matrix choices_;
  std::array<Matrix, kParts> logits_;  ///< [own rows x all rows]
  Matrix lengths_;
  std::vector<float> scratch_;
  std::vector<Match> nearest_;
  Matrix slopes_;
};

void AgreementLoss::find_wishes() {
  const Window values = likeness().slice_columns(0, likeness().columns - view_widths_.size());
  const Window present = likeness().slice_columns(values.columns, view_widths_.size());
  const Window cosines = logits_[0].top(rows_);
  const Window shared_views = logits_[1].top(rows_);
  multiplier_.multiply_transposed(own(values), values, cosines);
  multiplier_.multiply_transposed(own(present), present, shared_views);
  batch::fill(choices_.window().slice_rows(first_, most_rows_), 0);
  batch::for_rows(rows_, rules::FindWishes{first_, own(takes_part()), cosines, shared_views, own(wished_rows()),
                                           own(wished_shares()), as_scratch(nearest_)});
}

void AgreementLoss::add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) {
  rows_ = embedding.rows;
  batch::fill(units_.window().slice_rows(first_, most_rows_), 0);
  batch::for_rows(rows_,
                  rules::JoinAgreement{embedding, target.values, own(units_.window()), lengths_.top(rows_), &loss});
  share_(units_);
  find_wishes();
  for (size_t part = 0; part < kParts; ++part) {
    const Window logits = logits_.at(part).top(rows_);
    multiplier_.multiply_transposed(own(units_of(part)), units_of(1 - part), logits);
    batch::for_rows(
        rows_, rules::ChooseParts{weight_, sharpness_, takes_part(), own(wished_rows()), own(wished_shares()), logits,
                                  own(log_totals(part)), as_scratch(scratch_), &loss});
  }
}

void AgreementLoss::backward(ConstWindow /*embedding*/, GradientSum& /*gradient*/, Window embedding_gradient) {
  share_(choices_);
  for (size_t part = 0; part < kParts; ++part) {
    const Window pulls = logits_.at(part).top(rows_);
    const Window slopes = slopes_.top(rows_).slice_columns(part * dimensions_, dimensions_);
    batch::for_rows(rows_, rules::PullParts{takes_part(), own(log_totals(part)), log_totals(1 - part), pulls,
                                            as_scratch(scratch_)});
    for (const bool for_earlier_rows : {false, true})
      batch::for_rows(all_rows_,
                      rules::SubtractWishes{first_, for_earlier_rows, wished_rows(), wished_shares(), pulls});
    multiplier_.multiply(pulls, units_of(1 - part), slopes);
    batch::for_rows(rows_,
                    rules::AddThroughUnitLength{slopes, own(units_of(part)), lengths_.top(rows_).slice_columns(part, 1),
                                                own(takes_part()), weight_, sharpness_,
                                                embedding_gradient.slice_columns(part * dimensions_, dimensions_)});
  }
}

}  // namespace

std::unique_ptr<Task> make_agreement(const TaskSetup& setup) { return std::make_unique<AgreementLoss>(setup); }

}  // namespace manywing
