#include "training/memory/limits.h"

#include "config/byte_count.h"
#include "core/errors.h"
#include "core/text.h"

namespace manywing {
namespace {

using Cause = Need::Cause;
using Holder = Need::Holder;
using Ahead = Need::Ahead;

/// What it is for, and what to do about it.
std::pair<const char*, const char*> words_for(Cause cause) {
  switch (cause) {
    case Cause::kProgram:
      return {"the program and its libraries", "Give it more, or set threads = 1."};
    case Cause::kRows:
      return {"the training rows", "Set data.memory to well below that limit, and they are streamed from the disk."};
    case Cause::kWholeArrays:
      return {"sparse arrays that are stored by column (CSC), and so are read whole", "Store them as CSR."};
    case Cause::kValidation:
      return {"the validation rows", "Use fewer: lower data.max_validation_rows, or shorten /validation."};
    case Cause::kProjection:
      return {"fitting a `transform`", "Project on fewer columns, or set data.memory."};
    case Cause::kModel:
      return {"the model and its optimiser", "Use smaller `hidden` sizes, or fewer columns."};
    case Cause::kBatch:
      return {"the work on one batch", "Lower batch_size, or add ranks."};
    case Cause::kTopics:
      return {"the topics", "Lower joint.hidden."};
    case Cause::kImputer:
      return {"the imputer", "Lower impute.rows, or set it to 0."};
    case Cause::kEvaluation:
      break;
  }
  return {"the final evaluation", "Set data.memory, or lower evaluate.baseline_rows and evaluate.max_queries."};
}

/// Little can be done about the program itself, so it is left out.
std::pair<Cause, double> largest_cause(const Needs& needs) {
  std::map<Cause, double> by_cause{{Cause::kProgram, 0}};
  for (const Need& need : needs) by_cause[need.cause] += need.cause == Cause::kProgram ? 0 : need.bytes;
  return *std::ranges::max_element(by_cause, {}, [](const auto& entry) { return entry.second; });
}

/// Calls `check(bytes)` before each large allocation, and after many small ones.
class Counts final : public MemoryCounter {
 public:
  explicit Counts(std::function<void(double)> check) : check_(std::move(check)) {}

  double of(Use use) const { return bytes_.at(static_cast<size_t>(use)); }

 private:
  void count(double bytes, Use use) override {
    constexpr double kBetweenChecks = 4e6;
    bytes_.at(static_cast<size_t>(use)) += bytes;
    unchecked_ += std::max(0.0, bytes);
    // While an error unwinds, the parameters of a stage move back into matrices of their own.
    if (unchecked_ < kBetweenChecks || bytes <= 0 || std::uncaught_exceptions() > 0) return;
    unchecked_ = 0;
    check_(use == Use::kWork ? bytes : 0);
  }

  std::function<void(double)> check_;
  std::array<double, 2> bytes_{};
  double unchecked_ = 0;
};

}  // namespace

std::string MemoryLimits::Shortage::text(size_t ranks) const {
  const auto [use, remedy] = words_for(cause);
  return fmt::format("On {}, each needs at least {} of memory, but has only {}. Of that, {} is for {}. {}",
                     counted(ranks, "rank"), format_bytes(needed), format_bytes(allowed), format_bytes(cause_bytes),
                     use, remedy);
}

MemoryLimits::MemoryLimits(const Collective& collective)
    : ranks_(collective.size()),
      ranks_on_host_(static_cast<double>(collective.ranks_on_host())),
      host_(host_allowance(collective.ranks_on_host())) {}

std::optional<MemoryLimits::Shortage> MemoryLimits::shortage(const Needs& needs) const {
  constexpr double kMargin = 1.05;
  double to_map = 0;
  double to_touch = 0;
  for (const Need& need : needs) {
    if (need.ahead == Ahead::kBoth || need.ahead == Ahead::kMapping) to_map += need.bytes;
    if (need.ahead == Ahead::kBoth || need.ahead == Ahead::kTouching)
      to_touch += need.bytes / (need.holder == Holder::kRoot ? ranks_on_host_ : 1);
  }
  const auto after = [](Allowance own, double more) { return Allowance{own.limit, own.used + kMargin * more}; };
  const std::array all{after(host_, to_touch), after(address_allowance(), to_map), after(data_allowance(), to_map)};
  const Allowance worst = std::ranges::max(all, {}, [](Allowance own) { return own.used / own.limit; });
  if (worst.used <= worst.limit) return std::nullopt;
  const auto [cause, bytes] = largest_cause(needs);
  const bool is_too_small_to_blame = bytes < std::min(0.1 * worst.limit, worst.used - worst.limit);
  if (is_too_small_to_blame) return Shortage{Cause::kProgram, worst.used, worst.limit, worst.used - bytes};
  return Shortage{cause, worst.used, worst.limit, std::min(bytes, worst.used)};
}

void MemoryLimits::require(const Needs& needs) const {
  if (const auto found = shortage(needs)) refuse("{}", found->text(ranks_));
}

void MemoryLimits::watch(Cause cause, const Needs& beside, double bytes_alike, const std::function<void()>& work,
                         const std::function<Needs()>& later) const {
  std::optional<Counts> counts;
  // What is mapped is measured, but a page may be touched long afterwards.
  const auto all_needs = [&] {
    const double bytes = counts->of(Counts::Use::kWork);
    return beside + Needs{{Cause::kModel, counts->of(Counts::Use::kWeights), Holder::kEveryRank, Ahead::kTouching},
                          {cause, std::min(bytes, bytes_alike), Holder::kEveryRank, Ahead::kTouching},
                          {cause, std::max(0.0, bytes - bytes_alike), Holder::kRoot, Ahead::kTouching}};
  };
  const auto refuse_unmapped = [&] {
    const auto [use, remedy] = words_for(largest_cause(all_needs() + Needs{{cause, 1}}).first);
    refuse("On {}, each needs more memory than it has, most of all for {}. {}", counted(ranks_, "rank"), use, remedy);
  };
  counts.emplace([&](double next) {
    require(all_needs() + Needs{{Cause::kProgram, next, Holder::kEveryRank, Ahead::kMapping}});
  });
  try {
    work();
    if (later) require(all_needs() + later());
  } catch (const std::bad_alloc&) {
    refuse_unmapped();
  } catch (const OutOfMemory&) {
    refuse_unmapped();
  }
}

}  // namespace manywing
