#include "explanation/view_path.h"

#include "explanation/differences.h"
#include "kernels/cpu/vectors.h"
#include "kernels/products.h"

namespace manywing {
namespace {

/// By the kernels' slopes halfway between a row and the reference.
Matrix back_through_kernels(const Transform& step, ConstWindow inputs, ConstWindow outputs, ConstWindow above) {
  const float gamma = step.statistics.at("gamma")(0, 0);
  Matrix pulls(above);
  for (size_t r = 0; r < above.rows; ++r) {
    for (size_t k = 0; k < above.columns; ++k) pulls(r, k) *= gamma * (outputs(r, k) + outputs(above.rows, k));
  }
  Matrix below(above.rows, inputs.columns);
  Multiplier(Engine::kTiles).multiply(pulls.window(), step.statistics.at("landmarks").window(), below.window());
  for (size_t r = 0; r < above.rows; ++r) {
    for (const size_t end : {r, above.rows}) add_scaled(inputs.row(end), -sum(pulls.row(r)) / 2, below.row(r));
  }
  return below;
}

Matrix back_through(const Transform& step, ConstWindow inputs, ConstWindow outputs, ConstWindow above) {
  if (step.type->name == "unit") return back_through_length(inputs, outputs, above);
  Matrix below(above.rows, inputs.columns);
  if (step.type->projection == &kLandmarkKernel) {
    below = back_through_kernels(step, inputs, outputs, above);
  } else if (step.type->projection != nullptr) {
    Multiplier(Engine::kTiles).multiply_transposed(above, step.statistics.at("weight").window(), below.window());
  } else {
    copy(above, below.window());
    back_by_secants(inputs, outputs, below.window());
  }
  make_up_for(inputs, outputs, above, below.window());
  return below;
}

}  // namespace

ViewPath::ViewPath(const Encoding& view) : view_(&view), first_steps_(view) {
  std::vector<Transform>& steps = first_steps_.transforms;
  steps.erase(std::ranges::find_if(steps, &Transform::columns), steps.end());
  first_steps_.batches = {};
  name_columns();
  const size_t for_each = view.columns / columns_.size();
  for (const std::int64_t column : view.marked) column_of_.push_back(static_cast<size_t>(column) / for_each);
}

void ViewPath::name_columns() {
  const Encoding& view = *view_;
  const std::string own_name = view.key.substr(view.key.find('.') + 1);
  const auto heading = [&](size_t c) {
    return !view.headings.empty()                      ? view.headings[c]
           : view.columns == 1 || view.is_coded_text() ? own_name
                                                       : fmt::format("#{}", c);
  };
  const size_t inputs = first_steps_.width() - view.marked.size();
  if (view.text.kind == TextCoding::Kind::kDates) {
    columns_ = {heading(0)};
    column_of_.assign(inputs, 0);
    has_amounts_ = false;
  } else if (!view.classes.empty()) {
    for (size_t c = 0; c < view.classes.size(); ++c) {
      columns_.push_back(heading(c));
      column_of_.insert(column_of_.end(), view.classes[c].size(), c);
    }
    has_amounts_ = false;
  } else {
    const size_t for_each = view.coding() == nullptr ? 1 : view.coding()->type->coding->columns;
    for (size_t c = 0; c < view.columns; c += for_each)
      columns_.push_back(view.is_coded_text() ? view.vocabulary[c] : heading(c));
    for (size_t input = 0; input < inputs; ++input) column_of_.push_back(input % columns_.size());
    has_amounts_ = inputs == columns_.size();
  }
  // Columns without names are known by their places in the data, where the excluded ones count too.
  if (!view.headings.empty() || view.is_coded_text() || view.exclude.empty()) return;
  size_t place = 0;
  for (std::string& name : columns_) {
    while (std::ranges::count(view.exclude, fmt::format("#{}", place)) > 0) ++place;
    name = fmt::format("#{}", place++);
  }
}

std::vector<Matrix> ViewPath::levels_of(const Input& first, const std::function<void(OwnedInput&)>& correct) const {
  Matrix with_marks(first.values.rows(), first.values.columns());
  first.values.copy_to(with_marks.window());
  if (later_steps().empty() && view_->batches.array.empty()) return {std::move(with_marks)};

  const size_t marks = view_->marked.size();
  const ConstWindow all = with_marks.window();
  OwnedInput field{RowStore(Matrix(all.slice_columns(0, all.columns - marks))),
                   {first.present.begin(), first.present.end()}};
  if (!later_steps().empty() && later_steps().front().statistics.contains("fill")) {
    const std::span fills = later_steps().front().statistics.at("fill").flat();
    for (size_t r = 0; r < all.rows; ++r) {
      for (const std::uint32_t gap : first.gaps_in(r)) field.values.values(r)[gap] = fills[gap];
    }
  }
  std::vector<Matrix> levels;
  for (const Transform& step : later_steps()) {
    levels.emplace_back(field.values.window().dense());
    Transformer({&step, 1}).apply(field);
  }
  levels.emplace_back(field.values.window().dense());
  correct(field);
  const size_t width = field.values.columns();
  const Window last = levels.emplace_back(all.rows, width + marks).window();
  copy(field.values.window().dense(), last);
  copy(all.slice_columns(all.columns - marks, marks), last.slice_columns(width, marks));
  return levels;
}

void ViewPath::attribute(std::span<const Matrix> levels, const Matrix& multipliers, Window attributions,
                         Window differences) const {
  const auto add = [&](ConstWindow values, ConstWindow own, size_t first_input) {
    const size_t amounts = has_amounts_ && first_input == 0 ? columns_.size() : 0;
    std::vector<float> difference(values.columns);
    for (size_t r = 0; r < own.rows; ++r) {
      find_difference(values, r, difference);
      for (size_t i = 0; i < own.columns; ++i)
        attributions(r, column_of_[first_input + i]) += own(r, i) * difference[i];
      std::copy_n(difference.begin(), amounts, differences.row(r).begin());
    }
  };
  const ConstWindow last = levels.back().window();
  if (levels.size() == 1) return add(last, multipliers.window(), 0);

  const size_t marks = view_->marked.size();
  const size_t width = last.columns - marks;
  add(last.slice_columns(width, marks), multipliers.window().slice_columns(width, marks), column_of_.size() - marks);
  const ConstWindow of_corrected = multipliers.window().slice_columns(0, width);
  Matrix own(of_corrected);
  make_up_for(levels[levels.size() - 2].window(), last.slice_columns(0, width), of_corrected, own.window());
  for (size_t i = later_steps().size(); i-- > 0;)
    own = back_through(later_steps()[i], levels[i].window(), levels[i + 1].window(), own.window());
  add(levels.front().window(), own.window(), 0);
}

}  // namespace manywing
