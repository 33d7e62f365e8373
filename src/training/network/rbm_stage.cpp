#include <numeric>

#include "models/rbm/rbm.h"
#include "training/division/team_rows.h"
#include "training/network/lower_outputs.h"
#include "training/network/stages.h"
#include "training/shares.h"

namespace manywing {
namespace {

/// Nothing, if every thread is to take its own rows through all RBMs.
std::optional<Division> divide_rbms(const Context& context, std::span<const LayerPlan> plans) {
  // A chain that lives on belongs to its lane's rank.
  if (!Division::can_divide_model(context) || context.settings().pretrain.persistent) return std::nullopt;
  const auto lanes = static_cast<double>(Division::team_lanes(context));
  std::vector<double> work;
  for (const LayerPlan& plan : plans) {
    const Parameter& weight = context.model.parameters.at(plan.id, Role::kWeight);
    // In multiply-adds. A sparse view's positive phase takes next to none, and a unit's activation about 150.
    const double products = plan.shard->is_sparse() ? 3 : 5;
    const auto units = static_cast<double>(weight.rows() + weight.columns());
    work.push_back((lanes * products + Division::kUpdateWork) * static_cast<double>(weight.size()) +
                   lanes * 150 * units);
  }
  if (plans.size() > 1) return Division::by_parts(context, work);
  // With some visible units each, the members hand round the hidden units' input four times a step, and no weights.
  const ShardRows& rows = *plans.front().shard;
  const Division division = Division::by_columns(context, rows.columns());
  const bool is_plain = plans.front().type == ViewType::kBinary && !rows.is_sparse() && !rows.has_gaps();
  const bool is_wide = rows.columns() >= std::max(4 * division.lanes(), kLine * division.members());
  return is_plain && is_wide && division.members() > 1 ? std::optional(division) : std::nullopt;
}

std::vector<SharedRows> shards_of(std::span<const LayerPlan> plans) {
  std::vector<SharedRows> shards;
  for (const LayerPlan& plan : plans) shards.push_back(plan.shard);
  return shards;
}

class RbmStage final : public Stage {
 public:
  RbmStage(const Context& context, std::vector<LayerPlan> plans, const std::optional<Division>& division)
      : context_(context),
        plans_(std::move(plans)),
        learner_(trainables(division), Optimizer::sgd(context.settings().pretrain.momentum),
                 context.cooperation(division ? division->members() : 0), context.collective),
        shares_(context, learner_.crew(), plans_.size()),
        division_(division && learner_.is_divided() ? *division
                                                    : Division::by_rows(context, shares_.threads(), plans_.size())),
        rows_(context, division_, learner_.crew(), shards_of(plans_)),
        workers_(shares_.threads()) {
    learner_.keep_on_gpu(shares_.losses(0));
    for (const LayerPlan& plan : plans_) {
      const UnitType& type = units_of(plan.type);
      if (type.constrain != nullptr)
        constrained_.push_back(
            {&type, &array(plan, Role::kWeight), &array(plan, Role::kVisibleBias), plan.groups.front()});
    }
    if (division_.pieces().front().columns)
      hidden_inputs_.emplace(context, division_, learner_.crew(), array(plans_.front(), Role::kWeight).columns());
    for (const Division::Piece& piece : division_.pieces()) {
      if (division_.is_in_this_rank(piece.member)) add_worker(piece, piece.member - division_.member_of(0));
    }
  }

  Words loss_names() const override { return names_in(plans_); }

  void begin() override {
    learner_.once([&] {
      for (const LayerPlan& plan : plans_) {
        plan.start_visible_bias(context_);
        if (context_.model.parameters.find(plan.id, Role::kCutPoints) != nullptr)
          units_of(plan.type).thurstonian->start_cut_points(*plan.coding, array(plan, Role::kCutPoints).flat());
      }
    });
    constrain();
  }

  void step(const Step& step, std::span<ExactSum> losses) override {
    const PretrainSettings& settings = context_.settings().pretrain;
    learner_.step(step.update(context_.annealing(settings.schedule, settings.epochs, step.number)),
                  [&](size_t thread, GradientSum& gradient) {
                    rows_.begin(thread, step.batch);
                    for (Worker& worker : workers_[thread]) add_rows(worker, step, gradient, shares_.losses(thread));
                  });
    constrain();
    shares_.move_losses_to(losses);
  }

  void settle(std::span<ExactSum> losses) override {
    learner_.settle();
    shares_.move_losses_to(losses);
  }

  State state() override {
    State state{learner_.state()};
    for (size_t i = 0; i < plans_.size() && context_.settings().pretrain.persistent; ++i) {
      for (auto& of_thread : workers_)
        state.per_lane["chain/" + plans_[i].id.path()].push_back(of_thread[i].rbm.chain());
    }
    return state;
  }

  std::optional<std::string> divergence(std::span<const ExactSum> losses) const override {
    for (size_t i = 0; i < plans_.size(); ++i) {
      const LayerPlan& plan = plans_[i];
      if (losses[i].value() < worst_error(plan) &&
          all_within(context_.model.parameters.at(plan.id, Role::kWeight).flat(), kRunawayWeight))
        continue;
      return fmt::format("the RBM {} is unstable. Lower {}.learning_rate (now {}){}", plan.id.path(), plan.table,
                         plan.learning_rate,
                         plan.is_real() ? ", or end " + plan.table + ".transform with \"standardize\"" : "");
    }
    return std::nullopt;
  }

 private:
  struct Constrained {
    const UnitType* type;
    Parameter* weight;
    Parameter* bias;
    size_t units;
  };

  /// What a thread has for one of its pieces.
  struct Worker {
    size_t blocks;  ///< of its lanes, which it takes one after another
    Rbm rbm;
    TeamRows::Reader reader;
  };

  void add_worker(const Division::Piece& piece, size_t thread) {
    const LayerPlan& plan = plans_[piece.part];
    std::optional<VisibleShare> share;
    if (piece.columns)
      share = {*piece.columns, [this, thread](Window values) { hidden_inputs_.value().complete(thread, values); }};
    // The values of so many rows stay in the cache from one phase to the next.
    constexpr size_t kBlockRows = 128;
    const bool can_split =
        !share && !context_.settings().pretrain.persistent && learner_.takes_many_parts(array(plan, Role::kWeight));
    const size_t blocks = can_split ? std::max<size_t>(1, piece.lanes.count() / kBlockRows) : 1;
    const Compute compute{piece.lanes.part(0, blocks).count(), Multiplier(context_.engine)};
    workers_[thread].push_back({blocks,
                                Rbm(context_.model.parameters, plan.id, units_of(plan.type), plan.groups,
                                    context_.settings().pretrain, compute, plan.coding, share),
                                TeamRows::Reader(rows_, piece, thread)});
  }

  void add_rows(Worker& worker, const Step& step, GradientSum& gradient, std::span<ExactSum> losses) const {
    const Division::Piece& piece = worker.reader.piece();
    const Key key = step.noise.key.with(plans_[piece.part].id.path());
    for (size_t block = 0; block < worker.blocks; ++block) {
      const Input data = worker.reader.gather(piece.lanes.part(block, worker.blocks)).window();
      worker.rbm.sum_gradient(data, {key, worker.reader.numbers()}, step.number == 0, gradient, losses[piece.part]);
    }
  }

  Parameter& array(const LayerPlan& plan, Role role) const { return context_.model.parameters.at(plan.id, role); }

  void constrain() {
    for (const Constrained& layer : constrained_)
      learner_.once([&] { layer.type->constrain(layer.weight->values(), layer.bias->flat(), layer.units); });
  }

  /// Gaussian units can swing wildly for ever without overflowing, or kill every hidden unit on the way. What gives
  /// them away is an epoch that reconstructs clearly worse than the untrained RBM, whose guess is its visible bias.
  double worst_error(const LayerPlan& plan) const {
    if (!plan.is_real()) return std::numeric_limits<double>::infinity();
    const PretrainSettings& settings = context_.settings().pretrain;
    const auto& [mean, deviation] = plan.statistics;
    // A persistent chain is another draw rather than a guess, which doubles its distance from the row.
    const double margin = settings.persistent ? 2.4 : 1.2;
    constexpr double kSamplingNoise = 3;
    double row = 0;
    for (size_t c = 0; c < mean.size(); ++c) {
      const double offset = settings.visible_bias == VisibleBias::kData ? 0 : mean[c];
      row += margin * (deviation[c] * deviation[c] + offset * offset) + kSamplingNoise;
    }
    return row * static_cast<double>(context_.data.stream.assignment().training_rows());
  }

  std::vector<Trainable> trainables(const std::optional<Division>& division) const {
    std::vector<Trainable> list;
    for (const LayerPlan& plan : plans_) {
      const double work = plan.shard->is_sparse() ? 0.6 : 1;  // Then only the negative phase is dense.
      add_trainables(list, context_.model.parameters, plan.id, {Role::kBias, Role::kVisibleBias, Role::kCutPoints},
                     plan.learning_rate, context_.settings().pretrain.weight_decay, work);
      if (!units_of(plan.type).bias_per_count) continue;
      // Such a bias gets a gradient that is a row's total times as large, and then acts that many times as strongly.
      const double total =
          std::max(1.0, std::accumulate(plan.statistics.mean.begin(), plan.statistics.mean.end(), 0.0));
      const Parameter* bias = &context_.model.parameters.at(plan.id, Role::kBias);
      std::ranges::find(list, bias, &Trainable::parameter)->learning_rate /= static_cast<float>(total * total);
    }
    for (size_t part = 0; part < plans_.size() && division; ++part) {
      for (const Role role : {Role::kWeight, Role::kBias, Role::kVisibleBias, Role::kCutPoints}) {
        if (role != Role::kWeight && division->pieces().front().columns) continue;
        division->share_out(part, context_.model.parameters.find(plans_[part].id, role), {}, 1, list);
      }
    }
    return list;
  }

  Context context_;
  std::vector<LayerPlan> plans_;
  Learner learner_;
  LaneShares shares_;
  Division division_;
  TeamRows rows_;
  std::optional<PartialSums> hidden_inputs_;  ///< if the visible units are divided
  std::vector<std::vector<Worker>> workers_;  ///< by thread
  std::vector<Constrained> constrained_;
};

Architecture architecture_of(const Context& context) {
  return layered_architecture(context.settings(), context.model.parameters, context.compute());
}

/// Above a view's first layer the inputs are probabilities, as they are for the joint RBM, whatever the view's type.
LayerPlan upper_plan(const Context& context, const std::string& name, const Layer& layer, const SharedRows& shard) {
  return {name, "joint", layer.id(), ViewType::kBinary, {}, context.settings().joint.learning_rate, shard};
}

std::unique_ptr<Stage> make_stage(const Context& context, std::vector<LayerPlan> plans) {
  for (LayerPlan& plan : plans) plan.statistics = column_statistics(*plan.shard, context.collective);
  return std::make_unique<RbmStage>(context, plans, divide_rbms(context, plans));
}

}  // namespace

std::unique_ptr<Stage> make_view_stage(const Context& context, const std::vector<size_t>& views, size_t depth) {
  const Architecture architecture = architecture_of(context);
  std::vector<LayerPlan> plans;
  for (const size_t v : views) {
    const Stack& tower = architecture.towers[v];
    const LayerPlan first = LayerPlan::of_view(context, v);
    const SharedRows shard = output_of(tower.below(depth), first.shard, context.collective);
    plans.push_back(depth == 0 ? first : upper_plan(context, first.name, tower.layers[depth], shard));
  }
  return make_stage(context, std::move(plans));
}

std::unique_ptr<Stage> make_joint_stage(const Context& context, size_t depth) {
  const Architecture architecture = architecture_of(context);
  const SharedRows shard = output_of({architecture.towers, architecture.joint.below(depth)},
                                     context.data.training.views, context.collective);
  return make_stage(context, {upper_plan(context, "joint", architecture.joint.layers[depth], shard)});
}

}  // namespace manywing
