#include "data/schema/decoder.h"

#include "data/schema/offsets.h"

namespace manywing {

Decoder::Decoder(const Encoding& encoding)
    : encoding_(&encoding), kept_steps_(encoding.transforms.size()), projectors_(kept_steps_) {
  for (; kept_steps_ > 0; --kept_steps_) {
    const Transform& step = encoding.transforms[kept_steps_ - 1];
    const Projection* projection = step.type->projection;
    if (projection != nullptr && projection->prepare_undoing != nullptr) {
      projectors_[kept_steps_ - 1] = projection->prepare_undoing(step.statistics);
    } else if (step.type->undo == nullptr && step.type->coding == nullptr) {
      break;
    }
  }
}

size_t Decoder::width_after(size_t steps) const {
  size_t width = encoding_->read_width();
  for (const Transform& step : std::span(encoding_->transforms).first(steps)) width = step.width_after(width);
  return width;
}

size_t Decoder::columns() const {
  if (writes_text_back()) return 1;
  return gives_classes() ? encoding_->columns : width_after(kept_steps_);
}

Words Decoder::headings() const {
  if (std::ranges::any_of(std::span(encoding_->transforms).first(kept_steps_), &Transform::columns)) return {};
  if (writes_text_back()) return encoding_->headings;
  if (encoding_->is_coded_text()) return encoding_->vocabulary;
  Words names = encoding_->headings;
  for (size_t c = 0; !encoding_->exclude.empty() && names.size() < encoding_->columns; ++c) {
    const std::string name = fmt::format("#{}", c);
    if (std::ranges::count(encoding_->exclude, name) == 0) names.push_back(name);
  }
  return names;
}

Matrix Decoder::undo_transforms(ConstWindow rows) const {
  const std::vector<Transform>& steps = encoding_->transforms;
  Matrix values(rows.slice_columns(0, width_after(steps.size())));
  for (size_t i = steps.size(); i-- > kept_steps_;) {
    const UnitCoding* coding = steps[i].type->coding;
    if (!projectors_[i] && coding == nullptr) {
      for (size_t r = 0; r < values.rows(); ++r) steps[i].type->undo(values.row(r), steps[i].statistics);
      continue;
    }
    Matrix before(values.rows(), width_after(i));
    if (coding == nullptr) projectors_[i](values.window(), before.window());
    for (size_t r = 0; r < values.rows() && coding != nullptr; ++r)
      coding->undo(values.row(r), steps[i].statistics, before.row(r));
    values = std::move(before);
  }
  return values;
}

Cells Decoder::choose_categories(ConstWindow rows) const {
  Cells cells{encoding_->columns};
  for (size_t r = 0; r < rows.rows; ++r) {
    size_t first = 0;
    for (size_t c = 0; c < cells.columns; ++c) {
      const std::vector<std::int64_t>& classes = encoding_->classes[c];
      const std::span values = rows.row(r).subspan(first, classes.size());
      const std::int64_t chosen = std::isnan(values.front()) ? kMissingClass : classes[index_of_largest(values)];
      first += classes.size();
      if (gives_texts()) {
        cells.texts.push_back(chosen == kMissingClass ? "" : encoding_->class_texts[c].at(chosen));
      } else {
        cells.numbers.push_back(chosen == kMissingClass ? std::nan("") : static_cast<double>(chosen));
      }
    }
  }
  return cells;
}

Cells Decoder::decode(ConstWindow rows, bool are_means) const {
  if (gives_classes()) return choose_categories(rows);
  const Matrix values = undo_transforms(rows);
  if (writes_text_back()) {
    Cells written{1};
    for (size_t r = 0; r < values.rows(); ++r) written.texts.push_back(text_of_row(values.row(r), *encoding_));
    return written;
  }
  Cells cells{values.columns(), {values.flat().begin(), values.flat().end()}};
  cells.are_doubles = gives_doubles();
  if (gives_doubles()) add_offsets(encoding_->offsets, cells.numbers);
  if (encoding_->domain == Domain::kCount && !are_means) {
    for (double& count : cells.numbers) count = std::rint(count);
  }
  return cells;
}

}  // namespace manywing
