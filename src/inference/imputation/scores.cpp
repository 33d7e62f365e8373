#include "inference/imputation/scores.h"

#include <numeric>

#include "inference/imputation/cells.h"
#include "inference/imputation/nearest_rows.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();

/// The widths of the runs of cells that tell each other's values, and so are hidden together.
std::vector<size_t> runs_of(const Encoding& view) {
  if (view.domain == Domain::kCategories) return view.groups();
  const size_t width = view.domain == Domain::kBounds ? 2 : 1;
  std::vector<size_t> runs(view.width() / width, width);
  return runs;
}

void hide_cells(const Encoding& view, Key key, const Split& rows, Matrix& cells) {
  const std::vector<size_t> runs = runs_of(view);
  for (size_t r = 0; r < cells.rows(); ++r) {
    for (size_t run = 0, first = 0; run < runs.size(); first += runs[run++]) {
      if (key.uniform(rows.file_row(r), run) < ImputerScores::kHiddenShare)
        std::ranges::fill(cells.row(r).subspan(first, runs[run]), kUnknown);
    }
  }
}

/// The errors of one way to fill in one view.
class Errors {
 public:
  Errors(const Encoding& view, const ViewSpace& space)
      : space_(&space),
        groups_(view.domain == Domain::kCategories ? view.groups() : std::vector<size_t>()),
        columns_(view.width()) {}

  size_t cells() const { return cells_; }

  /// Counts the cells that `truth` has and `shown` lacks, unless training never knew their column.
  void add(std::span<const float> truth, std::span<const float> shown, std::span<const float> guess) {
    const auto counts = [&](size_t c) {
      return !std::isnan(truth[c]) && std::isnan(shown[c]) && !std::isnan(space_->lowest()[c]);
    };
    for (size_t c = 0; c < truth.size() && groups_.empty(); ++c) {
      if (counts(c)) add_number(truth[c], guess[c], columns_[c]);
    }
    for (size_t group = 0, first = 0; group < groups_.size(); first += groups_[group++]) {
      const auto own = [&](std::span<const float> row) { return row.subspan(first, groups_[group]); };
      if (counts(first)) add_category(index_of_largest(own(truth)), own(guess), own(space_->mean()));
    }
  }

  Figures figures() const {
    const auto count = static_cast<double>(cells_);
    if (!groups_.empty()) return {{"accuracy", hits_ / count}, {"log_loss", log_loss_ / count}};
    return {{"rmse", std::sqrt(squared_error_ / count)}, {"r2", variation_ > 0 ? 1 - squared_error_ / variation_ : 0}};
  }

 private:
  struct Column {
    double count = 0;
    double mean = 0;
  };

  void add_number(double truth, double guess, Column& column) {
    ++cells_;
    squared_error_ += (truth - guess) * (truth - guess);
    const double step = truth - column.mean;
    column.mean += step / ++column.count;
    variation_ += step * (truth - column.mean);
  }

  /// A guess may rule a category out, so a little of its share in training is mixed in.
  void add_category(size_t truth, std::span<const float> guess, std::span<const float> shares) {
    constexpr double kDoubt = 0.05;
    constexpr double kLeastChance = 1e-6;
    ++cells_;
    hits_ += index_of_largest(guess) == truth ? 1 : 0;
    const double chance = (guess[truth] + kDoubt * shares[truth]) / (sum(guess) + kDoubt);
    log_loss_ -= std::log(std::max(chance, kLeastChance));
  }

  const ViewSpace* space_;
  std::vector<size_t> groups_;  ///< empty unless it holds categories
  std::vector<Column> columns_;
  size_t cells_ = 0;
  double squared_error_ = 0;
  double variation_ = 0;
  double hits_ = 0;
  double log_loss_ = 0;
};

/// Hides some of the rows' values, and compares three ways to get them back.
class Trial {
 public:
  using Hide = std::function<void(const Split& block, std::vector<Matrix>& cells)>;

  Trial(const Settings& settings, const std::vector<Encoding>& views, const Imputer& imputer,
        const std::optional<NearestRows>& nearest, const Split& rows)
      : settings_(settings), views_(views), imputer_(imputer), nearest_(nearest), rows_(rows) {}

  /// Adds the scores of the `scored` views, where any of their cells was hidden.
  void run(const std::vector<size_t>& scored, const Hide& hide, std::vector<FillScores>& results) const {
    std::vector<Errors> own;
    for (size_t v = 0; v < views_.size(); ++v) own.emplace_back(views_[v], imputer_.space(v));
    std::vector<Errors> of_mean = own;
    std::vector<Errors> of_nearest = own;
    BlockReader reader(rows_, pointers_to(views_));
    const size_t block = cell_block_rows(views_);
    for (size_t first = 0; first < rows_.rows(); first += block) {
      const size_t count = std::min(block, rows_.rows() - first);
      const std::vector<Matrix> truth = cells_of(views_, inputs_of(reader.read(first, count)));
      std::vector<Matrix> shown = truth;
      hide(rows_.slice(first, count), shown);
      const std::vector<Matrix> filled = imputer_.filled(shown);
      const std::vector<Matrix> by_nearest = nearest_ ? nearest_->filled(shown, scored) : std::vector<Matrix>();
      for (const size_t v : scored) {
        for (size_t r = 0; r < count; ++r) {
          own[v].add(truth[v].row(r), shown[v].row(r), filled[v].row(r));
          of_mean[v].add(truth[v].row(r), shown[v].row(r), imputer_.space(v).mean());
          if (nearest_) of_nearest[v].add(truth[v].row(r), shown[v].row(r), by_nearest[v].row(r));
        }
      }
    }
    for (const size_t v : scored) {
      if (own[v].cells() == 0) continue;
      results.push_back({settings_.views[v].name, own[v].cells(), own[v].figures(), of_mean[v].figures(),
                         nearest_ ? of_nearest[v].figures() : Figures()});
    }
  }

 private:
  const Settings& settings_;
  const std::vector<Encoding>& views_;
  const Imputer& imputer_;
  const std::optional<NearestRows>& nearest_;
  const Split& rows_;
};

/// Without the rows at the rising `indices`.
Split other_rows(const Split& rows, const std::vector<std::uint32_t>& indices) {
  std::vector<std::uint32_t> others;
  for (std::uint32_t index = 0; index < rows.rows(); ++index) {
    if (!std::ranges::binary_search(indices, index)) others.push_back(index);
  }
  return rows.select(others);
}

}  // namespace

std::optional<ImputerScores> score_imputer(const TrainedModel& model, const Selection& selection) {
  constexpr size_t kMostRows = 2000;
  constexpr size_t kShareOfRefit = 5;
  const Settings& settings = model.settings;
  if (model.imputer.empty() || std::ranges::any_of(model.schema.views, &Encoding::is_withheld)) return std::nullopt;
  ImputerScores scores;
  scores.is_refitted = !selection.training && was_trained_on(model.schema, selection.rows.whole());
  scores.rows = std::min(kMostRows, selection.rows.rows() / (scores.is_refitted ? kShareOfRefit : 1));
  if (scores.rows == 0) return std::nullopt;
  const Key key = Key(settings.data.split_seed).with("hidden from the imputer");
  const std::vector<std::uint32_t> drawn = draw_rows(key, selection.rows.rows(), scores.rows);
  const Split rows = selection.rows.select(drawn);
  const std::optional<Split> training = scores.is_refitted ? other_rows(selection.rows, drawn) : selection.training;

  const std::vector<Encoding> views = plain_views(model.schema);
  std::vector<Field> gallery;
  if (training) gallery = read_fields(imputer_sample(*training, settings.impute.rows, settings.seed), views);
  const Arrays refitted = scores.is_refitted ? fit_imputer(views, inputs_of(gallery), settings.seed) : Arrays();
  const Imputer imputer(views, scores.is_refitted ? refitted : model.imputer);
  std::optional<NearestRows> nearest;
  if (training) nearest.emplace(views, imputer, std::move(gallery), ImputerScores::kNeighbours);

  const Trial trial(settings, views, imputer, nearest, rows);
  std::vector<size_t> all_views(views.size());
  std::iota(all_views.begin(), all_views.end(), 0);
  const auto hide_some = [&](const Split& block, std::vector<Matrix>& cells) {
    for (const size_t v : all_views) hide_cells(views[v], key.with(v), block, cells[v]);
  };
  trial.run(all_views, hide_some, scores.of_cells);
  for (size_t v = 0; v < views.size() && views.size() > 1; ++v) {
    const auto hide_view = [&](const Split& /*block*/, std::vector<Matrix>& cells) { fill(cells[v].window(), kUnknown); };
    trial.run({v}, hide_view, scores.of_views);
  }
  return scores;
}

}  // namespace manywing
