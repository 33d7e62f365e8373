#include "evaluation/task_results.h"

#include <deque>

#include "answers/predictor.h"
#include "core/names.h"
#include "data/schema/block_reader.h"
#include "evaluation/baselines.h"
#include "parallel/row_exchange.h"

namespace manywing {
namespace {

/// Up to `most` of the rows that have the target, in rising order.
std::vector<std::uint32_t> draw_labelled(const Encoding& target, const Split& split, size_t most, size_t seed) {
  std::vector<std::uint32_t> labelled;
  for_each_block(split, {&target}, [&](size_t first, std::vector<OwnedInput>& block) {
    for (size_t r = 0; r < block[0].values.rows(); ++r) {
      if (block[0].window().has(r)) labelled.push_back(first + r);
    }
  });
  std::vector<std::uint32_t> drawn = draw_rows(Key(seed).with("neighbours"), labelled.size(), most);
  for (std::uint32_t& row : drawn) row = labelled[row];
  return drawn;
}

class TaskMeter {
 public:
  TaskMeter(const TrainedModel& model, size_t task, const Split& split, const std::optional<Split>& training,
            const SharedWork& work)
      : predictor_(model, task),
        target_(predictor_.target_encoding()),
        truth_(kEmbeddingBlock, target_.width()),
        kind_{predictor_.outcome(), target_.width(), target_.is_ordered, model.has_label_sigmoids(task)},
        own_(make_tally(kind_)),
        intervals_(kind_),
        nearest_(make_tally(kind_)),
        constant_(make_tally(kind_)) {
    if (!training || !training->has(target_.array) || !read_known_rows(model, *training, work)) return;
    const size_t seed = model.settings.data.split_seed;
    baselines_.emplace(known_views_, known_targets_.window(), predictor_.outcome(), seed, work);
    // The paper's figures for label sets are of all rows.
    const bool takes_all = predictor_.outcome() == Outcome::kLabelSet && !model.settings.is_network();
    work.on_helpers("reading the targets", [&] {
      query_rows_ = draw_labelled(target_, split, takes_all ? 0 : model.settings.evaluate.max_queries, seed);
    });
  }

  const Encoding& target() const { return target_; }

  /// The scores that the nearest training rows give those of a block that they answer for. Any helper can find them.
  Matrix nearest_scores(size_t first, std::span<const Input> views, const Input& target) const {
    const std::vector<size_t> rows = queries_among(first, target);
    if (rows.empty()) return {};
    Vectors queries;
    for (const size_t r : rows) queries.append(slice_all(views, r, 1), rows.size());
    return baselines_.value().nearest_scores(queries);
  }

  /// The root takes all blocks, in order.
  void add(size_t first, ConstWindow embedding, const Input& target, ConstWindow nearest_scores) {
    for (size_t offset = 0, answered = 0; offset < embedding.rows; offset += kEmbeddingBlock) {
      const size_t count = std::min(kEmbeddingBlock, embedding.rows - offset);
      const ConstWindow truth = add_own(embedding.slice_rows(offset, count), target.slice(offset, count));
      const std::vector<size_t> queries = queries_among(first + offset, target.slice(offset, count));
      if (queries.empty()) continue;
      add_baseline(*nearest_, nearest_scores.slice_rows(answered, queries.size()), predictor_.outcome(), queries,
                   truth);
      answered += queries.size();
    }
  }

  void report(TaskResult& result) const {
    result.figures = own_->figures();
    result.intervals = intervals_.intervals();
    result.label_names = target_.column_names();
    result.labels = own_->by_label();
    if (!baselines_) return;
    result.baseline = nearest_->figures();
    result.baseline_labels = nearest_->by_label();
    result.neighbours = baselines_->neighbours();
    result.neighbour_rows = known_views_.rows();
    result.constant = constant_->figures();
    result.constant_name = result.labels.empty() ? "mean" : "majority";
  }

 private:
  /// False if there are none, or they do not suit the model, which is then measured without baselines.
  bool read_known_rows(const TrainedModel& model, const Split& training, const SharedWork& work) {
    const Settings& settings = model.settings;
    try {
      std::optional<Split> sample;
      work.on_all("reading training rows for a baseline", [&] {
        sample = training.select(
            draw_labelled(target_, training, settings.evaluate.baseline_rows, settings.data.split_seed));
        known_targets_ = read_field(*sample, target_);
      });
      known_views_ = raw_vectors(model, *sample, work);
      return sample->rows() > 0;
    } catch (const InputError&) {
      return false;
    }
  }

  /// Counted from the block's first row.
  std::vector<size_t> queries_among(size_t first, const Input& target) const {
    std::vector<size_t> rows;
    for (size_t r = 0; r < target.values.rows(); ++r) {
      if (target.has(r) && std::ranges::binary_search(query_rows_, first + r)) rows.push_back(r);
    }
    return rows;
  }

  /// Tallies the model's answers, and the one that is the same for all rows. Returns the targets in the same form.
  ConstWindow add_own(ConstWindow embedding, const Input& target) {
    const auto [scores, prediction] = predictor_.predict(embedding);
    const Window truth = truth_.top(scores.rows);
    std::vector<size_t> labelled;
    for (size_t r = 0; r < truth.rows; ++r) {
      if (!target.has(r)) continue;
      target.copy_cells(r, truth.row(r));
      own_->add(scores.row(r), prediction.row(r), truth.row(r));
      intervals_.add(scores.row(r), prediction.row(r), truth.row(r));
      labelled.push_back(r);
    }
    const Outcome rule = predictor_.outcome() == Outcome::kLabelSet ? Outcome::kFlags : predictor_.outcome();
    if (baselines_) add_baseline(*constant_, baselines_->mean_scores().window(), rule, labelled, truth);
    return truth;
  }

  /// `scores` has a row for each of the `rows` of `truth`, or one for them all.
  void add_baseline(Tally& tally, ConstWindow scores, Outcome rule, std::span<const size_t> rows,
                    ConstWindow truth) const {
    std::vector<float> prediction(truth.columns);
    for (size_t i = 0; i < rows.size(); ++i) {
      const auto own = scores.row(std::min(i, scores.rows - 1));
      decide(rule, own, baselines_.value().threshold(), prediction);
      tally.add(own, prediction, truth.row(rows[i]));
    }
  }

  Predictor predictor_;
  Encoding target_;
  Matrix truth_;  ///< a block of targets, with NaN where one is missing
  TallyKind kind_;
  std::unique_ptr<Tally> own_;
  IntervalMeter intervals_;
  std::unique_ptr<Tally> nearest_;
  std::unique_ptr<Tally> constant_;
  Vectors known_views_;
  OwnedInput known_targets_;
  std::optional<Baselines> baselines_;
  std::vector<std::uint32_t> query_rows_;  ///< that the nearest neighbours answer for
};

bool holds_target(const Encoding& view, const Encoding& target) {
  if (view.array != target.array && !target.array.starts_with(view.array + "[")) return false;
  return view.headings.empty() || match_columns(target.headings, view.headings).lacking.size() < target.headings.size();
}

/// In one pass over the rows.
void measure_together(const TrainedModel& model, const std::vector<size_t>& tasks, const Split& split,
                      const std::optional<Split>& training, Vectors* embedding, const SharedWork& work,
                      std::map<size_t, TaskResult>& results) {
  std::deque<TaskMeter> meters;
  std::vector<const Encoding*> encodings = pointers_to(model.schema.views);
  for (const size_t t : tasks) encodings.push_back(&meters.emplace_back(model, t, split, training, work).target());
  const std::vector<Encoding> unwhitened = model.schema.unwhitened_views();
  const size_t views = unwhitened.size();
  const bool reads_views_twice =
      !tasks.empty() && !std::ranges::equal(unwhitened, model.schema.views, &Encoding::reads_like);
  if (reads_views_twice) std::ranges::copy(pointers_to(unwhitened), std::back_inserter(encodings));

  BlockEmbedder embedder = model.block_embedder();
  const auto make = [&](size_t first, std::span<const Input> fields) {
    Parcel parcel;
    const auto members = model.members_for(split, first, fields[0].values.rows());
    pack(embedding != nullptr ? parcel.for_all : parcel.for_root, embedder.embed(fields.first(views), members));
    for (size_t i = 0; i < meters.size(); ++i) {
      pack_input(parcel.for_root, fields[views + i]);
      pack(parcel.for_root,
           meters[i].nearest_scores(first, reads_views_twice ? fields.last(views) : fields.first(views),
                                    fields[views + i]));
    }
    return parcel;
  };
  const auto take = [&](size_t first, size_t /*count*/, const Parcel& parcel) {
    if (embedding == nullptr && !work.is_root()) return;
    Unpacker for_root(parcel.for_root);
    const auto block = embedding != nullptr ? Unpacker(parcel.for_all).take<Matrix>() : for_root.take<Matrix>();
    if (embedding != nullptr) embedding->append(block.window(), split.rows());
    for (size_t i = 0; i < meters.size() && work.is_root(); ++i) {
      const OwnedInput target = take_field(for_root);
      meters[i].add(first, block.window(), target.window(), for_root.take<Matrix>().window());
    }
  };
  in_row_blocks(split, encodings, work, tasks.empty() ? "embedding" : "predicting", make, take);
  for (size_t i = 0; i < meters.size(); ++i) meters[i].report(results.at(tasks[i]));
}

}  // namespace

std::vector<TaskResult> measure_tasks(const TrainedModel& model, const Split& split,
                                      const std::optional<Split>& training, Vectors* embedding,
                                      const SharedWork& work) {
  std::map<size_t, TaskResult> results;
  std::vector<size_t> with_all_views;
  for (size_t t = 0; t < model.schema.tasks.size(); ++t) {
    if (!split.has(model.schema.tasks[t].array) || !model.settings.tasks[t].has_head()) continue;
    TaskResult& result = results[t];
    result.name = model.settings.tasks[t].name;
    result.transforms = lasting_transforms(model, t);
    Words others;
    for (size_t v = 0; v < model.schema.views.size(); ++v) {
      const Encoding& view = model.schema.views[v];
      if (view.is_withheld) continue;
      (holds_target(view, model.schema.tasks[t]) ? result.leaking_views : others)
          .push_back(model.settings.views[v].name);
    }
    result.are_hidden = !result.leaking_views.empty() && !others.empty();
    if (!result.are_hidden) {
      with_all_views.push_back(t);
      continue;
    }
    TrainedModel without_target = model;
    without_target.use_views(others, "hiding a target");
    measure_together(without_target, {t}, split, training, nullptr, work, results);
  }
  measure_together(model, with_all_views, split, training, embedding, work, results);
  std::vector<TaskResult> in_order;
  for (auto& [task, result] : results) in_order.push_back(std::move(result));
  return in_order;
}

}  // namespace manywing
