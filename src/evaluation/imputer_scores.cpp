#include "evaluation/imputer_scores.h"

#include <numeric>

#include "evaluation/nearest_rows.h"
#include "imputation/cells.h"
#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

/// The widths of the runs of cells that tell each other's values, and so are hidden together.
std::vector<size_t> runs_of(const Encoding& view) {
  if (view.domain == Domain::kCategories || view.text.has_way_back()) return view.groups();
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

enum class Shown { kNumbers, kNumbersOfAnyUnits, kCategories };

/// Sums over the hidden cells of one way to fill them in. They are all numbers, or all categories.
struct Errors {
  size_t cells = 0;
  double squares = 0;
  double scaled_squares = 0;          ///< in units of each column's scale
  double scaled_squares_of_mean = 0;  ///< the same for the training means
  double hits = 0;
  double log_loss = 0;

  void add_number(double truth, double guess, double mean, double scale) {
    ++cells;
    squares += std::pow(truth - guess, 2);
    scaled_squares += std::pow((truth - guess) / scale, 2);
    scaled_squares_of_mean += std::pow((truth - mean) / scale, 2);
  }

  /// A guess may rule a category out, so a little of its share in training is mixed in.
  void add_category(size_t truth, std::span<const float> guess, std::span<const float> shares) {
    constexpr double kDoubt = 0.1;
    constexpr double kLeastChance = 1e-3;
    ++cells;
    hits += index_of_largest(guess) == truth ? 1 : 0;
    const double chance = (guess[truth] + kDoubt * shares[truth]) / (sum(guess) + kDoubt);
    log_loss -= std::log(std::max(chance, kLeastChance));
  }

  /// Counts the cells that `truth` has and `shown` lacks, unless training never knew their column.
  void add_row(const ViewSpace& space, std::span<const size_t> groups, std::span<const float> truth,
               std::span<const float> shown, std::span<const float> guess) {
    const auto counts = [&](size_t c) {
      return !std::isnan(truth[c]) && std::isnan(shown[c]) && !std::isnan(space.lowest()[c]);
    };
    for (size_t c = 0; c < truth.size() && groups.empty(); ++c) {
      if (counts(c)) add_number(truth[c], guess[c], space.mean()[c], space.scales()[c]);
    }
    for (size_t group = 0, first = 0; group < groups.size(); first += groups[group++]) {
      const auto own = [&](std::span<const float> row) { return row.subspan(first, groups[group]); };
      if (counts(first)) add_category(index_of_largest(own(truth)), own(guess), own(space.mean()));
    }
  }

  void add(const Errors& other) {
    cells += other.cells;
    squares += other.squares;
    scaled_squares += other.scaled_squares;
    scaled_squares_of_mean += other.scaled_squares_of_mean;
    hits += other.hits;
    log_loss += other.log_loss;
  }

  Figures figures(Shown shown) const {
    if (cells == 0) return {};
    const auto count = static_cast<double>(cells);
    if (shown == Shown::kCategories) return {{"accuracy", hits / count}, {"log_loss", log_loss / count}};
    const double r2 = scaled_squares_of_mean > 0 ? 1 - scaled_squares / scaled_squares_of_mean : 0;
    if (shown == Shown::kNumbersOfAnyUnits) return {{"r2", r2}};
    return {{"rmse", std::sqrt(squares / count)}, {"r2", r2}};
  }
};

/// The imputer, and its two baselines.
struct Rivals {
  Errors own;
  Errors mean;
  Errors nearest;

  void add(const Rivals& other) {
    own.add(other.own);
    mean.add(other.mean);
    nearest.add(other.nearest);
  }

  /// Adds nothing if no cell was hidden.
  void report(const std::string& name, Shown shown, std::vector<FillScores>& all) const {
    if (own.cells > 0)
      all.push_back({name, own.cells, own.figures(shown), mean.figures(shown), nearest.figures(shown)});
  }
};

TrialScores scores_of(const Settings& settings, std::span<const Encoding> views, std::span<const Rivals> errors) {
  TrialScores scores;
  Rivals numbers;
  Rivals categories;
  for (size_t v = 0; v < views.size(); ++v) {
    const bool has_categories = views[v].domain == Domain::kCategories;
    errors[v].report(settings.views[v].name, has_categories ? Shown::kCategories : Shown::kNumbers, scores.by_view);
    (has_categories ? categories : numbers).add(errors[v]);
  }
  numbers.report("numbers", Shown::kNumbersOfAnyUnits, scores.pooled);
  categories.report("categories", Shown::kCategories, scores.pooled);
  return scores;
}

/// Hides some of the rows' values, and compares three ways to get them back.
class Trial {
 public:
  using Hide = std::function<void(const Split& block, std::vector<Matrix>& cells)>;

  Trial(const std::vector<Encoding>& views, const Imputer& imputer, const std::optional<NearestRows>& nearest,
        const Split& rows)
      : views_(views), imputer_(imputer), nearest_(nearest), rows_(rows) {}

  /// Adds to the `errors` of the `scored` views.
  void run(const std::vector<size_t>& scored, const Hide& hide, std::vector<Rivals>& errors) const {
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
        const ViewSpace& space = imputer_.space(v);
        const auto groups = views_[v].domain == Domain::kCategories ? views_[v].groups() : std::vector<size_t>();
        for (size_t r = 0; r < count; ++r) {
          errors[v].own.add_row(space, groups, truth[v].row(r), shown[v].row(r), filled[v].row(r));
          errors[v].mean.add_row(space, groups, truth[v].row(r), shown[v].row(r), space.mean());
          if (nearest_)
            errors[v].nearest.add_row(space, groups, truth[v].row(r), shown[v].row(r), by_nearest[v].row(r));
        }
      }
    }
  }

 private:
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
  std::vector<OwnedInput> gallery;
  if (training) gallery = read_fields(imputer_sample(*training, settings.impute.rows, settings.seed), views);
  const Arrays refitted = scores.is_refitted ? fit_imputer(views, inputs_of(gallery), settings.seed) : Arrays();
  const Imputer imputer(views, scores.is_refitted ? refitted : model.imputer);
  std::optional<NearestRows> nearest;
  if (training) nearest.emplace(views, imputer, std::move(gallery), ImputerScores::kNeighbours);

  const Trial trial(views, imputer, nearest, rows);
  std::vector<size_t> all_views(views.size());
  std::iota(all_views.begin(), all_views.end(), 0);
  const auto hide_some = [&](const Split& block, std::vector<Matrix>& cells) {
    for (const size_t v : all_views) hide_cells(views[v], key.with(v), block, cells[v]);
  };
  std::vector<Rivals> of_cells(views.size());
  trial.run(all_views, hide_some, of_cells);
  std::vector<Rivals> of_views(views.size());
  for (size_t v = 0; v < views.size() && views.size() > 1; ++v) {
    const auto hide_view = [&](const Split& /*block*/, std::vector<Matrix>& cells) {
      fill(cells[v].window(), kUnknown);
    };
    trial.run({v}, hide_view, of_views);
  }
  scores.of_cells = scores_of(settings, views, of_cells);
  scores.of_views = scores_of(settings, views, of_views);
  return scores;
}

}  // namespace manywing
