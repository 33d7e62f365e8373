#include "training/memory/limits.h"

namespace manywing {

MemoryLimits::MemoryLimits(const Collective& collective, double counted_bytes)
    : ranks_on_host_(static_cast<double>(collective.ranks_on_host())),
      allowances_{{Kind::kHost, host_allowance(collective.ranks_on_host())},
                  {Kind::kAddresses, address_allowance()},
                  {Kind::kData, data_allowance()}} {
  for (auto& [kind, allowance] : allowances_) allowance.used = std::max(0.0, allowance.used - counted_bytes);
}

double MemoryLimits::share_of(const Need& need, Kind kind, double team) const {
  const bool is_shared = need.holder == Need::Holder::kTeam && team > 1;
  if (kind != Kind::kHost) return kind == Kind::kData && is_shared ? 0 : need.bytes;
  if (!need.is_touched) return 0;
  return need.bytes / (is_shared ? team : need.holder == Need::Holder::kRoot ? ranks_on_host_ : 1);
}

std::optional<MemoryLimits::Shortage> MemoryLimits::shortage(const std::vector<Moment>& moments, double team) const {
  constexpr double kMargin = 1.05;
  std::optional<Shortage> worst;
  for (const auto& [kind, allowance] : allowances_) {
    for (const Moment& moment : moments) {
      std::map<Need::Cause, double> by_cause{{Need::Cause::kProgram, allowance.used}};
      double total = allowance.used;
      for (const Need& need : moment) {
        by_cause[need.cause] += share_of(need, kind, team);
        total += kMargin * share_of(need, kind, team);
      }
      if (total / allowance.limit <= (worst ? worst->needed / worst->allowed : 1)) continue;
      // Little can be done about the program itself, so it is named only if it leaves no room.
      if (by_cause[Need::Cause::kProgram] < 0.9 * allowance.limit) by_cause[Need::Cause::kProgram] = 0;
      const auto [cause, bytes] =
          *std::ranges::max_element(by_cause, {}, [](const auto& entry) { return entry.second; });
      worst = {total, allowance.limit, cause, bytes};
    }
  }
  return worst;
}

}  // namespace manywing
