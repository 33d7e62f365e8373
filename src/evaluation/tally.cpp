#include "evaluation/tally.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/matrix.h"
#include "kernels/cpu/sort.h"

namespace manywing {
namespace {

using std::size_t;
using Row = std::span<const float>;

constexpr float kLeastChance = 1e-7F;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

class ValueTally final : public Tally {
 public:
  ValueTally(bool counts, size_t columns) : counts_(counts), means_(columns), known_(columns) {}

  void add(Row /*scores*/, Row prediction, Row target) override {
    for (size_t c = 0; c < target.size(); ++c) {
      const double truth = target[c];
      if (std::isnan(truth)) continue;
      ++values_;
      const double error = prediction[c] - truth;
      squared_error_ += error * error;
      absolute_error_ += std::abs(error);
      // Welford's update, which stays exact for values far from zero.
      const double step = truth - means_[c];
      means_[c] += step / ++known_[c];
      variation_ += step * (truth - means_[c]);
      if (counts_ && truth > 0) deviance_ += 2 * truth * std::log(truth / std::max(prediction[c], kLeastChance));
      if (counts_) deviance_ += 2 * error;
    }
  }

  Figures figures() const override {
    if (values_ == 0) return {};
    Figures all{{"rmse", std::sqrt(squared_error_ / values_)},
                {"mae", absolute_error_ / values_},
                {"r2", ratio(variation_ - squared_error_, variation_)}};
    if (counts_) all.emplace_back("deviance", deviance_ / values_);
    return all;
  }

 private:
  bool counts_;
  std::vector<double> means_;
  std::vector<double> known_;
  double values_ = 0;
  double squared_error_ = 0;
  double absolute_error_ = 0;
  double variation_ = 0;
  double deviance_ = 0;
};

/// The area under the ROC curve: how often a positive row scores above a negative one, with ties as a half.
class Auc {
 public:
  void add(float score, bool is_positive) { (is_positive ? positives_ : negatives_).push_back(score); }

  /// Empty without rows of both kinds.
  std::optional<double> value() const {
    if (positives_.empty() || negatives_.empty()) return std::nullopt;
    std::vector<float> sorted = negatives_;
    Sorter().descending(sorted);
    double wins = 0;
    for (const float score : positives_) {
      const auto [tied, lower] = std::equal_range(sorted.begin(), sorted.end(), score, std::greater());
      wins += static_cast<double>(sorted.end() - lower) + static_cast<double>(lower - tied) / 2;
    }
    return wins / static_cast<double>(positives_.size()) / static_cast<double>(negatives_.size());
  }

 private:
  std::vector<float> positives_;
  std::vector<float> negatives_;
};

/// How far probabilities are from how often they come true: the mean gap in 15 bins of equal width (Guo et al. 2017).
class CalibrationError {
 public:
  void add(float chance, bool is_true) {
    const float place = std::fmin(chance * static_cast<float>(gaps_.size()), static_cast<float>(gaps_.size() - 1));
    gaps_[static_cast<size_t>(std::max(place, 0.0F))] += chance - (is_true ? 1.0 : 0.0);
    ++count_;
  }

  double value() const {
    double total = 0;
    for (const double gap : gaps_) total += std::abs(gap);
    return ratio(total, count_);
  }

 private:
  std::array<double, 15> gaps_{};
  double count_ = 0;
};

class LabelTally final : public Tally {
 public:
  explicit LabelTally(const TallyKind& kind)
      : outcome_(kind.outcome),
        are_ordered_(kind.are_ordered),
        has_sigmoids_(kind.outcome == Outcome::kFlags || kind.has_sigmoids),
        labels_(kind.columns) {
    constexpr size_t kMostCurves = 100;  // Each keeps a score for every row.
    if (has_sigmoids_ && kind.columns <= kMostCurves) curves_.resize(kind.columns);
    if (outcome_ == Outcome::kClass && kind.columns == 2) curves_.resize(1);
  }

  void add(Row scores, Row prediction, Row target) override {
    ++rows_;
    if (outcome_ == Outcome::kClass) {
      accuracy_.add(prediction, target);
      const size_t label = index_of_largest(target);
      const size_t chosen = index_of_largest(prediction);
      log_loss_ -= std::log(std::max(kLeastChance, target[label] != 0 ? scores[label] : 0));
      calibration_.add(scores[chosen], target[chosen] != 0);
    }
    if (are_ordered_ && std::ranges::max(target) > 0) {
      distance_ +=
          std::abs(static_cast<double>(index_of_largest(prediction)) - static_cast<double>(index_of_largest(target)));
    }
    // The odds still tell rows apart where a probability has been rounded to 1.
    if (outcome_ == Outcome::kClass && !curves_.empty() && target[0] != target[1])
      curves_[0].add(std::log(scores[1]) - std::log(scores[0]), target[1] != 0);
    for (size_t c = 0; c < target.size(); ++c) {
      if (std::isnan(target[c])) continue;
      ++cells_;
      const bool truth = target[c] != 0;
      labels_[c].chosen += prediction[c];
      labels_[c].positives += truth ? 1 : 0;
      labels_[c].hits += truth ? prediction[c] : 0;
      if (!has_sigmoids_) continue;
      if (!curves_.empty()) curves_[c].add(scores[c], truth);
      log_loss_ -= std::log(std::max(kLeastChance, truth ? scores[c] : 1 - scores[c]));
      calibration_.add(scores[c], truth);
    }
  }

  Figures figures() const override {
    if (rows_ == 0) return {};
    Counts all;
    double precision = 0;
    double recall = 0;
    double f1 = 0;
    for (const Counts& label : labels_) {
      all = {all.hits + label.hits, all.chosen + label.chosen, all.positives + label.positives};
      precision += ratio(label.hits, label.chosen);
      recall += ratio(label.hits, label.positives);
      f1 += label.f1();
    }
    // Classes that training never saw count as one more, which is never found.
    const double columns =
        static_cast<double>(labels_.size()) + (outcome_ == Outcome::kClass && all.positives < rows_ ? 1 : 0);
    Figures result;
    if (outcome_ == Outcome::kClass) result = {{"accuracy", accuracy_.value()}};
    if (are_ordered_) result.emplace_back("mae", ratio(distance_, all.positives));
    if (outcome_ == Outcome::kFlags) {
      const double wrong = all.chosen + all.positives - 2 * all.hits;
      result = {{"accuracy", 1 - wrong / cells_}};
    }
    result.insert(result.end(),
                  {{"macro_f1", f1 / columns}, {"precision", precision / columns}, {"recall", recall / columns}});
    if (outcome_ != Outcome::kClass) result.emplace_back("micro_f1", all.f1());
    std::vector<double> areas;
    for (const Auc& curve : curves_) {
      if (const auto area = curve.value()) areas.push_back(*area);
    }
    if (!areas.empty())
      result.emplace_back("auc", std::reduce(areas.begin(), areas.end()) / static_cast<double>(areas.size()));
    if (!has_sigmoids_ && outcome_ != Outcome::kClass) return result;
    result.insert(result.end(), {{"log_loss", log_loss_ / (has_sigmoids_ ? cells_ : rows_)},
                                 {"calibration_error", calibration_.value()}});
    return result;
  }

  std::vector<Label> by_label() const override {
    std::vector<Label> all;
    for (const Counts& label : labels_) all.push_back({label.f1(), label.positives});
    return all;
  }

 private:
  struct Counts {
    double hits = 0;
    double chosen = 0;
    double positives = 0;
    double f1() const { return ratio(2 * hits, chosen + positives); }
  };

  Outcome outcome_;
  bool are_ordered_;
  bool has_sigmoids_;
  std::vector<Counts> labels_;
  std::vector<Auc> curves_;
  Accuracy accuracy_;
  CalibrationError calibration_;
  double rows_ = 0;
  double cells_ = 0;
  double log_loss_ = 0;
  double distance_ = 0;
};

class RankingTally final : public Tally {
 public:
  void add(Row /*scores*/, Row prediction, Row target) override {
    const auto place = [&](size_t label) {
      return target[label] == 0 ? std::numeric_limits<float>::max() : target[label];
    };
    double pairs = 0;
    double agreement = 0;
    float first_place = std::numeric_limits<float>::max();
    for (size_t a = 0; a < target.size(); ++a) {
      if (target[a] == 0) continue;
      first_place = std::min(first_place, target[a]);
      for (size_t b = 0; b < target.size(); ++b) {
        if (place(b) <= target[a]) continue;
        ++pairs;
        agreement += prediction[a] < prediction[b] ? 1 : -1;
      }
    }
    if (pairs == 0) return;
    ++rows_;
    tau_ += agreement / pairs;
    first_right_ += place(std::ranges::min_element(prediction) - prediction.begin()) == first_place ? 1 : 0;
  }

  Figures figures() const override {
    if (rows_ == 0) return {};
    return {{"kendall_tau", tau_ / rows_}, {"top1_accuracy", first_right_ / rows_}};
  }

 private:
  double rows_ = 0;
  double tau_ = 0;
  double first_right_ = 0;
};

}  // namespace

void Accuracy::add(Row scores, Row target) {
  counts[0] += target[index_of_largest(scores)] != 0 ? 1 : 0;
  ++counts[1];
}

std::unique_ptr<Tally> make_tally(const TallyKind& kind) {
  if (kind.outcome == Outcome::kRanking) return std::make_unique<RankingTally>();
  if (kind.outcome == Outcome::kValues || kind.outcome == Outcome::kCounts)
    return std::make_unique<ValueTally>(kind.outcome == Outcome::kCounts, kind.columns);
  return std::make_unique<LabelTally>(kind);
}

}  // namespace manywing
