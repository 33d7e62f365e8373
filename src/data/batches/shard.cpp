#include "data/batches/shard.h"
#include <bit>
#include <cmath>
#include "data/batches/statistics.h"
#include "data/schema/field_reader.h"
#include "data/schema/gaps.h"
#include "kernels/cpu/vectors.h"
#include "parallel/row_exchange.h"

namespace manywing {

namespace {

/// As `read_in_rounds`, but `use` gets what `prepare(first row, block)` has made of a block on the thread that read it.
template <class Prepare, class Use>
void prepare_in_rounds(const Split& split, const Encoding& encoding, Collective& collective, const Prepare& prepare,
                       const Use& use) {
  const std::string what = "reading " + split.where() + "/" + encoding.array;
  std::optional<FieldReader> opened;
  collective.together(what, [&] { opened.emplace(split, encoding); });
  const FieldReader& reader = opened.value();
  const size_t rows = split.file_rows();
  const size_t block = reader.block_rows();
  const size_t rounds = std::max<size_t>(1, divided_up(rows, collective.size() * block));
  using Prepared = decltype(prepare(0, OwnedInput()));
  ReadAhead<Prepared> ahead(rounds, block * reader.work_in_row(), [&](size_t round) {
    const size_t first = std::min(rows, (round * collective.size() + collective.rank()) * block);
    return prepare(first, reader.read(first, std::min(block, rows - first)));
  });
  for (size_t round = 0; round < rounds; ++round) {
    Prepared prepared;
    collective.together(what, [&] { prepared = ahead.next(); });
    use(prepared);
  }
}

}  // namespace

void read_in_rounds(const Split& split, const Encoding& encoding, Collective& collective,
                    const std::function<void(size_t, const OwnedInput&)>& use) {
  prepare_in_rounds(
      split, encoding, collective, [](size_t first, OwnedInput block) { return std::pair(first, std::move(block)); },
      [&](const auto& read) { use(read.first, read.second); });
}

std::uint64_t fingerprint(const Input& block, size_t first_row) {
  std::uint64_t total = 0;
  for (size_t r = 0; r < block.values.rows(); ++r) {
    std::uint64_t row = block.has(r) ? 1 : 2;
    block.values.for_each_nonzero(r, [&](size_t column, float value) {
      // NaN has many patterns of bits.
      row += mix(column << 32 | (std::isnan(value) ? ~0U : std::bit_cast<std::uint32_t>(value)));
    });
    total += mix(row ^ mix(first_row + r));
  }
  return total;
}

std::uint64_t fingerprint(const Split& split, const Encoding& encoding) {
  SingleProcess alone;
  std::uint64_t total = 0;
  prepare_in_rounds(
      split, encoding, alone, [](size_t first, const OwnedInput& block) { return fingerprint(block.window(), first); },
      [&](std::uint64_t own) { total += own; });
  return total;
}

static bool is_complete(const Input& rows) {
  for (size_t r = 0; r < rows.values.rows(); ++r) {
    if (!rows.has(r) || !all_within(rows.values.values(r), std::numeric_limits<float>::max())) return false;
  }
  return true;
}

Shard load_shard(const Split& split, const Encoding& encoding, const ShardPlan& plan, Collective& collective) {
  const Stream& stream = plan.stream;
  const bool on_disk = plan.buffer_bytes > 0;
  Shard shard{ShardRows(0, false)};
  std::vector<OwnedInput> arrived;  // for each block of the stream
  const auto start = [&](const Rows& like) {
    shard.training = ShardRows(stream.blocks(), on_disk);
    shard.validation.values = RowStore(like.columns(), like.is_sparse());
    arrived.assign(stream.blocks(), shard.validation);
    shard.validation.values.reserve(plan.validation_rows, 0);
    for (size_t b = 0; b < arrived.size() && !on_disk; ++b) {
      const size_t rows = stream.rows_in(b).size();
      arrived[b].values.reserve(rows, static_cast<size_t>(plan.size.room_for(static_cast<double>(rows))));
    }
  };
  const auto put_away = [&] {
    for (size_t b = 0; b < arrived.size(); ++b) shard.training.take(b, arrived[b]);
  };
  bool lacks_values = false;
  struct Sorted {
    OwnedInput block;
    std::vector<RowAssignment::Entry> entries;
    std::uint64_t fingerprint;
    bool lacks_values;
  };
  const auto sort = [&](size_t first, OwnedInput read) {
    Sorted sorted{std::move(read), {}, 0, false};
    const Input block = sorted.block.window();
    for (size_t r = 0; r < block.values.rows(); ++r) sorted.entries.push_back(stream.assignment().of(first + r));
    sorted.fingerprint = fingerprint(block, first);
    sorted.lacks_values = encoding.may_lack_rows() && !is_complete(block);
    return sorted;
  };
  // The validation rows count as the block after the last.
  const auto block_of = [&](const RowAssignment::Entry& entry) {
    return static_cast<std::uint32_t>(entry.use == RowUse::kTraining ? stream.block_of(entry) : arrived.size());
  };
  const auto home = [&](size_t block) -> OwnedInput& {
    return block < arrived.size() ? arrived[block] : shard.validation;
  };
  prepare_in_rounds(split, encoding, collective, sort, [&](const Sorted& sorted) {
    const Input block = sorted.block.window();
    if (shard.validation.values.columns() == 0)
      collective.together("making room for the rows", [&] { start(block.values); });
    shard.fingerprint += sorted.fingerprint;
    lacks_values = lacks_values || sorted.lacks_values;
    RowExchange exchange(collective);
    const Input stored{block.values, encoding.may_lack_rows() ? block.present : std::span<const float>()};
    for (size_t r = 0; r < block.values.rows(); ++r) {
      const RowAssignment::Entry& entry = sorted.entries[r];
      if (entry.use == RowUse::kTest) continue;
      collective.size() == 1 ? home(block_of(entry)).append(stored, r)
                             : exchange.post(entry.owner, block_of(entry), block, r);
    }
    exchange.deliver(block.values, encoding.may_lack_rows(),
                     [&](size_t own, const Input& row) { home(own).append(row); });
    if (!on_disk) return;
    size_t bytes = 0;
    for (const OwnedInput& rows : arrived) bytes += rows.values.bytes();
    if (collective.largest(bytes) >= plan.buffer_bytes) collective.together("writing rows to the disk", put_away);
  });
  collective.together("writing rows to the disk", put_away);
  shard.is_complete = collective.largest(lacks_values ? 1 : 0) == 0;
  // In halves, so that the sum over the ranks cannot overflow.
  std::array halves{static_cast<std::int64_t>(shard.fingerprint >> 32),
                    static_cast<std::int64_t>(shard.fingerprint & 0xffffffff)};
  collective.sum(std::span<std::int64_t>(halves));
  shard.fingerprint = (static_cast<std::uint64_t>(halves[0]) << 32) + static_cast<std::uint64_t>(halves[1]);
  return shard;
}

void check_values(const Split& split, const Encoding& encoding, Collective& collective) {
  read_in_rounds(split, encoding, collective, [](size_t /*first*/, const OwnedInput& /*block*/) {});
}

std::string fingerprint_name(const std::string& split, const Encoding& encoding) {
  return fmt::format("/{}/{} ({})", split, encoding.array, encoding.key);
}

namespace {

/// Puts off changes to a shard until its rows are needed, so that rows on disk are rewritten once for several.
class Editor {
 public:
  /// The validation rows count as the block after the last.
  using Change = std::function<void(size_t block, OwnedInput& rows)>;

  Editor(Shard& shard, Collective& collective) : shard_(&shard), collective_(&collective) {}

  void add(Change change) { waiting_.push_back(std::move(change)); }

  const ShardRows& apply() {
    const auto apply_all = [&](size_t block, OwnedInput& rows) {
      for (const Change& change : waiting_) change(block, rows);
    };
    if (waiting_.empty()) return shard_->training;
    collective_->together("transforming the rows", [&] {
      shard_->training.change(apply_all);
      apply_all(shard_->training.blocks(), shard_->validation);
    });
    waiting_.clear();
    return shard_->training;
  }

 private:
  Shard* shard_;
  Collective* collective_;
  std::vector<Change> waiting_;
};

Matrix column_means(const Scan& rows, Collective& collective) {
  const std::vector<double> exact = column_statistics(rows, collective).mean;
  const std::vector<float> means(exact.begin(), exact.end());
  return Matrix(as_row(std::span(means)));
}

}  // namespace

void fit_and_transform(Encoding& encoding, Shard& shard, std::span<const std::uint32_t> numbers, size_t file_rows,
                       Collective& collective) {
  const size_t blocks = shard.training.blocks();
  Editor editor(shard, collective);
  ShardRows marks(blocks + 1, shard.training.is_on_disk() && !encoding.marked.empty());
  if (shard.is_complete && encoding.marked.empty()) {
    // Rows that lack nothing pay nothing for being allowed to. The validation rows may be from another split.
    shard.training.drop_presence();
    if (encoding.allows_gaps())
      collective.together("transforming the rows", [&] { separate_gaps(shard.validation, {}); });
  } else if (encoding.allows_gaps()) {
    editor.add([&](size_t block, OwnedInput& rows) {
      OwnedInput own{separate_gaps(rows, encoding.marked), {}};
      if (!encoding.marked.empty()) marks.take(block, own);
    });
  }
  for (Transform& step : encoding.transforms) {
    if (step.type->fit != nullptr && step.statistics.empty())
      step.statistics = step.type->fit(editor.apply(), collective);
    if (step.type->projection != nullptr && step.statistics.empty()) {
      // A projection mixes the columns, so it takes a missing cell as its column's mean.
      const Matrix means = encoding.allows_gaps() ? column_means(editor.apply(), collective) : Matrix();
      if (encoding.allows_gaps())
        editor.add([&](size_t /*block*/, OwnedInput& rows) { fill_gaps(rows, means.flat()); });
      step.statistics = fit_projection(step, editor.apply(), numbers, file_rows, collective);
      if (encoding.allows_gaps()) step.statistics["fill"] = means;
    }
    // The file may have one split sparse and the other dense, and a transformer serves one kind.
    editor.add([by_kind = std::array{Transformer({&step, 1}), Transformer({&step, 1})}](
                   size_t /*block*/, OwnedInput& rows) { by_kind[rows.values.is_sparse() ? 1 : 0].apply(rows); });
  }
  if (!encoding.marked.empty()) {
    editor.add([&](size_t block, OwnedInput& rows) {
      OwnedInput space;
      append_marks(rows, marks.read(block, space).values);
    });
  }
  editor.apply();
}

}  // namespace manywing
