#include "explanation/attributor.h"

#include "explanation/network_trace.h"
#include "kernels/cpu/vectors.h"
#include "kernels/threads.h"

namespace manywing {
namespace {

/// That a thread takes at a time.
size_t rows_at_once(const TrainedModel& model) {
  constexpr size_t kMostCells = 250'000;
  size_t columns = 0;
  for (const Encoding& view : model.schema.views) columns += view.read_width();
  return std::clamp<size_t>(kMostCells / columns, 7, 127);
}

}  // namespace

/// Reads the first level of each view, and knows the rows' batches.
class Attributor::Reader {
 public:
  Reader(const Attributor& owner, const Split& split) : owner_(owner), split_(split), reader_(split, first_steps()) {
    for (size_t v = 0; v < owner.paths_.size(); ++v) {
      const Encoding& view = owner.model_->schema.views[v];
      if (!view.batches.array.empty() && !view.is_withheld) correctors_.try_emplace(v, split, view);
    }
  }

  size_t block_rows() const { return std::min(reader_.block_rows(), 8 * rows_at_once(*owner_.model_)); }
  std::vector<OwnedInput> read(size_t first, size_t count) { return reader_.read(first, count); }

  /// Of the rows from `first` on.
  std::vector<Matrix> levels_of(size_t view, const Input& rows, size_t first) const {
    return owner_.paths_[view].levels_of(rows, [&](OwnedInput& field) {
      if (correctors_.contains(view))
        correctors_.at(view).apply(field, [&](size_t r) { return split_.file_row(first + r); });
    });
  }

 private:
  std::vector<const Encoding*> first_steps() const {
    std::vector<const Encoding*> all;
    for (const ViewPath& path : owner_.paths_) all.push_back(&path.first_steps());
    return all;
  }

  const Attributor& owner_;
  const Split& split_;
  BlockReader reader_;
  std::map<size_t, BatchCorrector> correctors_;
};

Attributor::Attributor(const TrainedModel& model, const Split& reference)
    : model_(&model), operations_(model.embedder(1)->operations()), references_(model.schema.views.size()) {
  constexpr size_t kReferenceRows = 1000;
  if (model.settings.is_topic_model()) refuse("A topic model is explained by its topics. Use `manywing inspect`.");
  for (size_t v = 0; v < references_.size(); ++v) {
    starts_.push_back(columns_.size());
    for (const std::string& name : paths_.emplace_back(model.schema.views[v]).columns()) columns_.push_back({v, name});
    columns_.push_back({v, "(missing)", true});
  }

  const Split sample = reference.select(draw_rows(Key(0).with("reference"), reference.rows(), kReferenceRows));
  Reader reader(*this, sample);
  std::vector<float> counts(references_.size());
  const size_t block = rows_at_once(model);
  for (size_t first = 0; first < sample.rows(); first += block) {
    const std::vector<OwnedInput> views = reader.read(first, std::min(block, sample.rows() - first));
    for (size_t v = 0; v < views.size(); ++v) {
      const std::vector<Matrix> levels = reader.levels_of(v, views[v].window(), first);
      for (size_t r = 0; r < levels.front().rows(); ++r) {
        if (!views[v].window().has(r)) continue;
        const float share = 1 / ++counts[v];
        for (size_t i = 0; i < levels.size(); ++i) {
          if (references_[v].size() == i) references_[v].emplace_back(1, levels[i].columns());
          scale(references_[v][i].flat(), 1 - share);
          add_scaled(levels[i].row(r), share, references_[v][i].flat());
        }
      }
    }
  }
}

void Attributor::attribute(std::span<const Input> first_levels, const Reader& reader, size_t first, const Aim& aim,
                           Window attributions, Window differences) const {
  const size_t rows = attributions.rows;
  std::vector<std::vector<Matrix>> levels;
  Matrix present(paths_.size(), rows + 1);
  std::vector<Input> views;
  for (size_t v = 0; v < paths_.size(); ++v) {
    std::vector<Matrix>& own = levels.emplace_back(reader.levels_of(v, first_levels[v], first));
    for (size_t i = 0; i < own.size(); ++i) {
      own[i].resize_rows(rows + 1);
      if (!references_[v].empty()) std::ranges::copy(references_[v][i].flat(), own[i].row(rows).begin());
    }
    for (size_t r = 0; r < rows; ++r) present(v, r) = first_levels[v].has(r) ? 1 : 0;
    present(v, rows) = references_[v].empty() ? 0 : 1;
    views.push_back({own.back().window(), present.row(v)});
  }
  NetworkTrace trace(operations_, views);
  Matrix directions(rows, model_->dimensions());
  aim(first, trace.embedding(), directions.window());
  trace.go_back(std::move(directions));
  for (size_t v = 0; v < paths_.size(); ++v) {
    const size_t count = paths_[v].columns().size();
    const Window own_differences = differences.slice_columns(starts_[v], count);
    paths_[v].attribute(levels[v], trace.multipliers_of(v), attributions.slice_columns(starts_[v], count),
                        own_differences);
    first_levels[v].clear_absent(own_differences);
    for (size_t r = 0; r < rows; ++r) attributions(r, starts_[v] + count) = trace.of_absence()(r, v);
  }
}

void Attributor::for_each_block(const Split& rows, const Aim& aim, const SharedWork& work,
                                const std::function<void(const Block&)>& visit) const {
  std::optional<Reader> reader;
  work.on_all("explaining", [&] { reader.emplace(*this, rows); });
  const auto make = [&](size_t first, size_t count) {
    const std::vector<OwnedInput> fields = reader->read(first, count);
    const std::vector<Input> views = inputs_of(fields);
    Block block{first, Matrix(count, columns_.size()), Matrix(count, columns_.size())};
    in_parallel_blocks(count, rows_at_once(*model_), [&](size_t start, size_t own) {
      const FlushSubnormals on_every_thread_alike;
      attribute(slice_all(views, start, own), *reader, first + start, aim,
                block.attributions.window().slice_rows(start, own), block.differences.window().slice_rows(start, own));
    });
    visit(block);
    return Parcel();
  };
  work.in_blocks("explaining", rows.rows(), reader->block_rows(), make,
                 [](size_t /*first*/, size_t /*count*/, const Parcel& /*nothing*/) {});
}

double Attributor::working_memory(const TrainedModel& model, size_t rows) {
  // A block has its attributions and differences, and each thread some copies of its rows at every level.
  constexpr size_t kBlockCopies = 16;
  constexpr size_t kThreadCopies = 5;
  size_t columns = 0;
  for (const Encoding& view : model.schema.views) columns += view.read_width();
  size_t units = 0;
  for (const ParameterShape& shape : model.shapes()) units += shape.role == Role::kBias ? shape.columns : 0;
  const size_t for_each_row = kBlockCopies * columns + kThreadCopies * blas_threads() * (columns + units);
  return static_cast<double>(sizeof(float) * std::min(rows, rows_at_once(model)) * for_each_row);
}

}  // namespace manywing
