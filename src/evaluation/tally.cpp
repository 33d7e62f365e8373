#include "evaluation/tally.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace manywing {
namespace {

using std::size_t;
using Row = std::span<const float>;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

class ValueTally final : public Tally {
 public:
  ValueTally(bool counts, size_t columns) : counts_(counts), means_(columns) {}

  void add(Row /*scores*/, Row prediction, Row target) override {
    ++rows_;
    for (size_t c = 0; c < target.size(); ++c) {
      const double truth = target[c];
      const double error = prediction[c] - truth;
      squared_error_ += error * error;
      absolute_error_ += std::abs(error);
      // Welford's update, which stays exact for values far from zero.
      const double step = truth - means_[c];
      means_[c] += step / rows_;
      variation_ += step * (truth - means_[c]);
      if (counts_) deviance_ += 2 * (error + (truth > 0 ? truth * std::log(truth / prediction[c]) : 0));
    }
  }

  Figures figures() const override {
    if (rows_ == 0) return {};
    const double values = rows_ * static_cast<double>(means_.size());
    Figures all{{"rmse", std::sqrt(squared_error_ / values)},
                {"mae", absolute_error_ / values},
                {"r2", ratio(variation_ - squared_error_, variation_)}};
    if (counts_) all.emplace_back("deviance", deviance_ / values);
    return all;
  }

 private:
  bool counts_;
  std::vector<double> means_;
  double rows_ = 0;
  double squared_error_ = 0;
  double absolute_error_ = 0;
  double variation_ = 0;
  double deviance_ = 0;
};

class LabelTally final : public Tally {
 public:
  LabelTally(Outcome outcome, size_t columns) : outcome_(outcome), labels_(columns) {}

  void add(Row scores, Row prediction, Row target) override {
    ++rows_;
    for (size_t c = 0; c < target.size(); ++c) {
      const bool truth = target[c] != 0;
      labels_[c].chosen += prediction[c];
      labels_[c].positives += truth ? 1 : 0;
      labels_[c].hits += truth ? prediction[c] : 0;
      if (outcome_ == Outcome::kFlags) log_loss_ -= std::log(std::max(1e-7F, truth ? scores[c] : 1 - scores[c]));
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
    if (outcome_ == Outcome::kClass) result = {{"accuracy", all.hits / rows_}};
    if (outcome_ == Outcome::kFlags) {
      const double wrong = all.chosen + all.positives - 2 * all.hits;
      result = {{"accuracy", 1 - wrong / (rows_ * columns)}, {"log_loss", log_loss_ / (rows_ * columns)}};
    }
    result.insert(result.end(),
                  {{"macro_f1", f1 / columns}, {"precision", precision / columns}, {"recall", recall / columns}});
    if (outcome_ != Outcome::kClass) result.emplace_back("micro_f1", all.f1());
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
  std::vector<Counts> labels_;
  double rows_ = 0;
  double log_loss_ = 0;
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

std::unique_ptr<Tally> make_tally(Outcome outcome, size_t columns) {
  if (outcome == Outcome::kRanking) return std::make_unique<RankingTally>();
  if (outcome == Outcome::kValues || outcome == Outcome::kCounts) {
    return std::make_unique<ValueTally>(outcome == Outcome::kCounts, columns);
  }
  return std::make_unique<LabelTally>(outcome, columns);
}

}  // namespace manywing
