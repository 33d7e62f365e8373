#include "training/network/divided_towers.h"

#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

/// The inputs of the first joint layer that one tower gives.
Range joint_inputs_of(const Architecture& architecture, size_t view) {
  size_t first = 0;
  for (size_t v = 0; v < view; ++v) first += architecture.towers[v].outputs();
  return {first, first + architecture.towers[view].outputs()};
}

/// Of one batch, in multiply-adds.
double tower_work(const Context& context, const FreeLayers& layers, size_t view) {
  constexpr double kForSparseEntry = 8;
  const Architecture& architecture = layers.members.front();
  const Stack& tower = architecture.towers[view];
  const size_t lanes = Division::team_lanes(context);
  auto weights = static_cast<double>(tower.outputs() * architecture.joint.layers.front().units());
  for (const Layer& layer : tower.layers) weights += static_cast<double>(layer.weight().size());
  // Each weight is multiplied on the way up, on the way down, and for its gradient. The first needs no way down.
  double products = 3 * weights;
  if (!tower.layers.empty()) {
    const ShardRows& input = *layers.inputs[view];
    auto inputs = static_cast<double>(tower.inputs);
    if (input.is_sparse() && tower.bins == nullptr) {
      const size_t most_rows = context.cooperation().most_rows;
      inputs = kForSparseEntry * static_cast<double>(context.collective.largest(input.most_values(most_rows))) /
               static_cast<double>(most_rows);
    }
    products +=
        (2 * inputs - 3 * static_cast<double>(tower.inputs)) * static_cast<double>(tower.layers.front().units());
  }
  const double kept = 1 - context.settings().views[view].drop_view;
  return kept * static_cast<double>(lanes) * products + Division::kUpdateWork * weights;
}

}  // namespace

class DividedTowers::DividedPass final : public Pass {
 public:
  DividedPass(const DividedTowers& all, const Exchange& exchange, size_t thread)
      : rows_(&all.rows_),
        exchange_(&exchange),
        thread_(thread),
        lanes_(all.division_.own_lanes(all.division_.member_of(thread))),
        dropout_(static_cast<float>(all.context_.settings().finetune.dropout)),
        joint_(all.layers_->members.front().joint, lanes_.count()),
        views_(all.layers_->inputs.size()),
        present_(views_.size(), lanes_.count()),
        embedding_(lanes_.count(), joint_.stack().outputs()) {
    size_t most_rows = 0;
    size_t widest = 0;
    for (const Division::Piece& piece : all.division_.pieces()) {
      if (piece.member != all.division_.member_of(thread)) continue;
      most_rows = std::max(most_rows, piece.lanes.count());
      widest = std::max(widest, towers_.emplace_back(all, piece, thread).output.columns());
    }
    at_joint_ = Matrix(most_rows, joint_.stack().layers.front().units());
    output_gradient_ = Matrix(most_rows, widest);
  }

  std::span<Input> gather(const Batch& batch, std::optional<Noise> /*noise*/) override {
    row_count_ = batch.places.size();
    for (size_t v = 0; v < views_.size(); ++v) {
      for (size_t r = 0; r < row_count_; ++r) present_(v, r) = rows_->block(v).weight(batch.places[r]);
      views_[v].present = present_.row(v).first(row_count_);
    }
    return views_;
  }

  ConstWindow forward(std::optional<Noise> noise) override {
    for (size_t r = 0; r < row_count_; ++r) {
      for (size_t v = 0; v < views_.size(); ++v) exchange_->marks(lanes_.first + r, v) = views_[v].weight(r);
    }
    exchange_->board.meet(thread_);
    exchange_->joint_input.clear(thread_);
    for (Tower& tower : towers_) forward(tower, noise);
    const Window embedding = embedding_.top(row_count_);
    exchange_->joint_input.sum_own_lanes(thread_, joint_.first_product(embedding));
    joint_.forward_from_product(embedding, noise ? dropout_ : 0, layer_noise(noise, views_.size()));
    return embedding;
  }

  void backward(Window embedding_gradient, GradientSum& gradient) override {
    const ConstWindow own = joint_.backward_to_product(embedding_.top(row_count_), embedding_gradient, gradient);
    const ConstWindow deltas = exchange_->joint_input.share_own_lanes(thread_, own);
    for (Tower& tower : towers_) backward(tower, deltas, gradient);
  }

 private:
  struct Tower {
    Tower(const DividedTowers& all, const Division::Piece& piece, size_t thread)
        : view(piece.part),
          input_dropout(all.layers_->input_dropout[view]),
          reader(all.rows_, piece, thread),
          layers(all.layers_->members.front().towers[view], piece.lanes.count()),
          into_joint(all.layers_->members.front().joint.layers.front().over(
              joint_inputs_of(all.layers_->members.front(), view))),
          output(piece.lanes.count(), layers.stack().outputs()) {
      const Stack& stack = layers.stack();
      if (stack.bins != nullptr) coder.emplace(*stack.bins, stack.inputs - stack.bins->columns(), piece.lanes.count());
    }

    size_t view;
    float input_dropout;
    TeamRows::Reader reader;
    std::optional<BinCoder> coder;
    StackPass layers;
    Layer into_joint;
    Rows input;
    Matrix output;
  };

  static Noise layer_noise(std::optional<Noise> noise, size_t stack) {
    return noise ? noise->with(kLayerNoise).with(stack) : Noise{Key(0), {}};
  }

  void forward(Tower& tower, std::optional<Noise> noise) {
    RowStore& values =
        tower.reader.gather(tower.reader.piece().lanes, exchange_->marks.slice_columns(tower.view, 1)).values;
    if (noise) noise->rows = tower.reader.numbers();
    const auto coded = tower.coder ? std::optional(tower.coder->code(values.window())) : std::nullopt;
    tower.input = noisy_input(values, coded, tower.input_dropout, tower.view, noise);
    const Window output = tower.output.top(values.rows());
    tower.layers.forward(tower.input, output, noise ? dropout_ : 0, layer_noise(noise, tower.view));
    const Window terms = at_joint_.top(output.rows);
    tower.into_joint.multiply(output, terms);
    for (size_t r = 0; r < terms.rows; ++r)
      add_scaled(terms.row(r), 1, exchange_->joint_input.terms(thread_, tower.reader.lanes()[r]));
  }

  void backward(Tower& tower, ConstWindow deltas, GradientSum& gradient) {
    const ConstWindow output = tower.output.top(tower.input.rows());
    const Window delta = at_joint_.top(output.rows);
    for (size_t r = 0; r < delta.rows; ++r)
      std::ranges::copy(deltas.row(tower.reader.lanes()[r]), delta.row(r).begin());
    tower.into_joint.add_weight_gradient(output, delta, gradient);
    if (tower.layers.stack().layers.empty()) return;
    const Window output_gradient = output_gradient_.top(output.rows).slice_columns(0, output.columns);
    tower.into_joint.backward(delta, output_gradient);
    tower.layers.backward(tower.input, output, output_gradient, Window(), gradient);
  }

  const TeamRows* rows_;
  const Exchange* exchange_;
  size_t thread_;
  Range lanes_;  ///< its own
  float dropout_;
  std::deque<Tower> towers_;
  StackPass joint_;
  std::vector<Input> views_;  ///< only their marks of presence
  Matrix present_;            ///< [views x own lanes]
  size_t row_count_ = 0;      ///< in its own lanes
  Matrix embedding_;
  // Scratch for one tower after another.
  Matrix at_joint_;
  Matrix output_gradient_;
};

std::optional<Division> DividedTowers::divide(const Context& context, const FreeLayers& layers) {
  const Architecture& architecture = layers.members.front();
  const bool has_parts =
      layers.members.size() == 1 && architecture.towers.size() > 1 && !architecture.joint.layers.empty();
  if (!has_parts || !Division::can_divide_model(context) || context.settings().finetune.sparse_updates)
    return std::nullopt;
  std::vector<double> work;
  for (size_t v = 0; v < architecture.towers.size(); ++v) work.push_back(tower_work(context, layers, v));
  const Division division = Division::by_parts(context, work);
  // A lone thread gains only by the rows that it can leave out.
  const Settings& settings = context.settings();
  const bool leaves_out_rows =
      settings.drops_views() || !std::ranges::all_of(settings.tasks, &TaskSettings::reads_array);
  return division.members() > 1 || leaves_out_rows ? std::optional(division) : std::nullopt;
}

void DividedTowers::share_out(const Division& division, const FreeLayers& layers, size_t rows_per_lane,
                              std::vector<Trainable>& arrays) {
  const Architecture& architecture = layers.members.front();
  for (size_t v = 0; v < architecture.towers.size(); ++v) {
    for (const Layer& layer : architecture.towers[v].layers) {
      for (const Parameter* array : {&layer.weight(), &layer.bias()})
        division.share_out(v, array, {}, rows_per_lane, arrays);
    }
    division.share_out(v, &architecture.joint.layers.front().weight(), joint_inputs_of(architecture, v), rows_per_lane,
                       arrays);
  }
}

DividedTowers::DividedTowers(const Context& context, const FreeLayers& layers, Division division, ThreadCrew& crew)
    : context_(context),
      layers_(&layers),
      division_(std::move(division)),
      crew_(&crew),
      rows_(context, division_, crew, layers.inputs),
      passes_made_(crew.size()) {}

DividedTowers::Exchange::Exchange(const DividedTowers& towers)
    : board(towers.context_, towers.division_, *towers.crew_,
            Board::room_for(towers.division_.lanes(), towers.layers_->inputs.size())),
      marks(board.take(towers.division_.lanes(), towers.layers_->inputs.size())),
      joint_input(towers.context_, towers.division_, *towers.crew_,
                  towers.layers_->members.front().joint.layers.front().units()) {}

std::unique_ptr<Pass> DividedTowers::make_pass(size_t thread) {
  if (passes_made_[thread] == exchanges_.size()) exchanges_.emplace_back(*this);
  return std::make_unique<DividedPass>(*this, exchanges_[passes_made_[thread]++], thread);
}

}  // namespace manywing
