#include "training/network/member_rows.h"

#include <numeric>

#include "parallel/row_exchange.h"

namespace manywing {
namespace {

/// Gives every rank the rows of all, in the order of their numbers in the file.
class Joiner {
 public:
  Joiner(const std::vector<std::uint32_t>& own_numbers, Collective& collective) : collective_(collective) {
    for (size_t rank = 0; rank < collective.size(); ++rank) {
      const Bytes bytes = from(rank, [&](Bytes& own) { pack(own, own_numbers); });
      const auto numbers = Unpacker(bytes).take<std::vector<std::uint32_t>>();
      for (std::uint32_t r = 0; r < numbers.size(); ++r) order_.push_back({numbers[r], rank, r});
    }
    std::ranges::stable_sort(order_, {}, &Origin::number);
  }

  size_t rows() const { return order_.size(); }
  std::uint32_t number(size_t row) const { return order_[row].number; }

  SharedRows join(const Input& own) const {
    const auto all = std::make_shared<ShardRows>(1, false);
    if (own.values.columns() == 0) return all;
    std::vector<OwnedInput> parts;
    for (size_t rank = 0; rank < collective_.size(); ++rank) {
      const Bytes bytes = from(rank, [&](Bytes& mine) { pack_input(mine, own); });
      Unpacker unpacker(bytes);
      parts.push_back(take_field(unpacker));
    }
    OwnedInput rows{RowStore(own.values.columns(), own.values.is_sparse()), {}};
    rows.values.reserve(order_.size(), 0);
    for (const Origin& origin : order_) rows.append(parts[origin.rank].window(), origin.row);
    all->take(0, rows);
    return all;
  }

 private:
  struct Origin {
    std::uint32_t number;
    size_t rank;
    std::uint32_t row;
  };

  /// Every rank packs its own, which then stands in for the others' in a rehearsal, where nothing travels.
  Bytes from(size_t rank, const std::function<void(Bytes&)>& pack_own) const {
    Bytes bytes;
    pack_own(bytes);
    collective_.broadcast_bytes(bytes, rank);
    return bytes;
  }

  Collective& collective_;
  std::vector<Origin> order_;
};

std::vector<OwnedInput> pick_fields(const Shards& rows, std::span<const std::uint32_t> places) {
  std::vector<OwnedInput> fields = pick_all(rows.views, places);
  for (const SharedRows& target : rows.targets)
    fields.push_back(target->columns() > 0 ? target->pick(places) : OwnedInput());
  return fields;
}

}  // namespace

MemberRows::MemberRows(const Context& context)
    : settings_(context.settings()), longest_targets_(context.data.longest_targets) {
  const TrainingData& data = context.data;
  expect(data.stream.blocks() == 1, "members have all their rows in memory");
  const Joiner training(data.stream.shard_rows(), context.collective);
  const auto join = [&](const SharedRows& own) {
    OwnedInput space;
    return context.collective.size() == 1 ? own : training.join(own->read(0, space));
  };
  std::ranges::transform(data.training.views, std::back_inserter(training_.views), join);
  std::ranges::transform(data.training.targets, std::back_inserter(training_.targets), join);
  const std::vector<std::uint8_t>& folds = context.model.schema.row_folds;
  for (size_t r = 0; r < training.rows(); ++r) folds_.push_back(folds.empty() ? kNoFold : folds.at(training.number(r)));

  const Joiner validation(data.validation.file_rows, context.collective);
  validation_rows_ = validation.rows();
  for (const Input& own : data.validation.views) validation_.views.push_back(validation.join(own));
  for (const Input& own : data.validation.targets) validation_.targets.push_back(validation.join(own));
}

std::unique_ptr<TrainingData> MemberRows::data_of(size_t member) const {
  std::vector<RowUse> uses;
  std::vector<std::uint32_t> in_fold;
  for (std::uint32_t r = 0; r < folds_.size(); ++r) {
    uses.push_back(folds_[r] == member ? RowUse::kValidation : RowUse::kTraining);
    if (folds_[r] == member) in_fold.push_back(r);
  }
  // Batches of equal size: a last one of a few rows would move the weights as far as a full one.
  const size_t rows = folds_.size() - in_fold.size();
  const size_t steps = divided_up(rows, settings_.batch_size);
  const Key key = Key(settings_.data.split_seed).with("member").with(member);
  const RowAssignment assignment(uses, divided_up(rows, steps), key.bits(), 1);

  std::vector<std::uint32_t> places(validation_rows_);
  std::iota(places.begin(), places.end(), 0);
  if (validation_rows_ > 0)
    return std::make_unique<TrainingData>(training_, assignment, pick_fields(validation_, places), longest_targets_);
  places = draw_rows(key, in_fold.size(), divided_up(settings_.data.max_validation_rows, settings_.members));
  for (std::uint32_t& place : places) place = in_fold[place];
  return std::make_unique<TrainingData>(training_, assignment, pick_fields(training_, places), longest_targets_);
}

std::vector<OwnedInput> MemberRows::sample(size_t most) const {
  return pick_all(training_.views, draw_rows(Key(0).with("merging"), folds_.size(), most));
}

}  // namespace manywing
