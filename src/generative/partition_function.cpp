#include "generative/partition_function.h"

#include <numeric>

#include "kernels/processor.h"
#include "kernels/threads.h"

namespace manywing {
namespace {

using Numbers = std::vector<double>;
using Computation = std::function<Numbers(size_t first, size_t count)>;

/// Joins what `compute` gives for the pieces of `piece` items that cover `total`. A rank takes `pieces_at_once`.
Numbers in_pieces(const std::string& what, size_t total, size_t piece, size_t pieces_at_once, const SharedWork& work,
                  const Computation& compute) {
  const auto make = [&](size_t first_piece, size_t pieces) {
    std::vector<Numbers> results(pieces);
    in_parallel_blocks(pieces, 1, [&](size_t own, size_t /*one*/) {
      const FlushSubnormals flush;
      const size_t first = (first_piece + own) * piece;
      results[own] = compute(first, std::min(piece, total - first));
    });
    Parcel parcel;
    for (const Numbers& result : results) pack(parcel.for_all, result);
    return parcel;
  };
  Numbers all;
  const auto take = [&](size_t /*first*/, size_t /*count*/, const Parcel& parcel) {
    for (Unpacker unpacker(parcel.for_all); !unpacker.done();)
      std::ranges::copy(unpacker.take<Numbers>(), std::back_inserter(all));
  };
  const size_t pieces = divided_up(total, piece);
  work.in_blocks(what, pieces, work.even_block(pieces, pieces_at_once), make, take);
  return all;
}

/// `run(first chain, noise)` gives an estimate for each chain that the noise has a row for.
Numbers run_chains(const std::string& what, size_t chains, size_t seed, const SharedWork& work,
                   const std::function<Numbers(size_t, Noise)>& run) {
  constexpr size_t kChainsAtOnce = 16;
  constexpr size_t kPiecesAtOnce = 8;
  return in_pieces(what, chains, kChainsAtOnce, kPiecesAtOnce, work, [&](size_t first, size_t count) {
    std::vector<std::uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return run(first, {Key(seed).with(what), numbers});
  });
}

/// The error of a mean that is 1 is, to first order, that of its logarithm.
Estimate log_mean_exp(std::span<const double> values) {
  const double result = log_sum_exp(values) - std::log(static_cast<double>(values.size()));
  Numbers ratios;
  for (const double value : values) ratios.push_back(std::exp(value - result));
  return {result, estimate_mean(ratios).standard_error};
}

/// For each total, the log of the sum over the runs of `terms`, each of which has a term for every total.
Numbers join_sums(const Numbers& terms, size_t totals) {
  Numbers sums;
  for (size_t t = 0; t < totals; ++t) {
    Numbers own;
    for (size_t i = t; i < terms.size(); i += totals) own.push_back(terms[i]);
    sums.push_back(log_sum_exp(own));
  }
  return sums;
}

}  // namespace

Estimate estimate_mean(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / (count - 1) / count)};
}

bool is_cheap_to_enumerate(const RbmDensity& rbm, size_t totals) {
  constexpr double kMostLogarithms = 0x1p34;
  // In vector logarithms, for each state and for each of its totals.
  constexpr size_t kOverhead = 32;
  constexpr size_t kCostOfTotal = 8;
  const size_t cost = rbm.state_cost() + kOverhead + kCostOfTotal * totals;
  return std::ldexp(static_cast<double>(cost), static_cast<int>(rbm.state_bits())) <= kMostLogarithms;
}

Numbers enumerate(const RbmDensity& rbm, std::span<const Stratum> strata, const SharedWork& work) {
  constexpr size_t kValuesInCache = 1 << 15;
  constexpr size_t kBlocksOfPiece = 256;
  constexpr size_t kPiecesAtOnce = 32;
  std::vector<float> totals;
  for (const Stratum& stratum : strata) totals.push_back(stratum.total);
  const size_t block = std::max<size_t>(8, kValuesInCache / (rbm.state_cost() + rbm.state_bits()));
  const auto sum_piece = [&](size_t first, size_t count) {
    Numbers terms;
    for (size_t done = 0; done < count; done += block)
      std::ranges::copy(rbm.sum_states(first + done, std::min(block, count - done), totals), std::back_inserter(terms));
    return join_sums(terms, totals.size());
  };
  const size_t states = size_t{1} << rbm.state_bits();
  return join_sums(in_pieces("enumerating", states, block * kBlocksOfPiece, kPiecesAtOnce, work, sum_piece),
                   totals.size());
}

std::vector<Estimate> anneal(const RbmDensity& rbm, std::span<const Stratum> strata, const Annealing& how,
                             const SharedWork& work) {
  constexpr size_t kFewestChains = 2;
  std::vector<size_t> counts;
  std::vector<float> totals;
  for (const auto& [total, share] : strata) {
    counts.push_back(std::max<size_t>(kFewestChains, std::lround(share * static_cast<double>(how.chains))));
    totals.insert(totals.end(), counts.back(), total);
  }
  const Numbers estimates = run_chains("annealing", totals.size(), how.seed, work, [&](size_t first, Noise noise) {
    return rbm.anneal(std::span(totals).subspan(first, noise.rows.size()), how.steps, noise);
  });
  std::vector<Estimate> results;
  for (size_t s = 0, first = 0; s < strata.size(); first += counts[s++])
    results.push_back(log_mean_exp(std::span(estimates).subspan(first, counts[s])));
  return results;
}

Numbers anneal_back(const RbmDensity& rbm, const Rows& starts, std::span<const float> totals, const Annealing& how,
                    const SharedWork& work) {
  return run_chains("annealing in reverse", starts.rows(), how.seed, work, [&](size_t first, Noise noise) {
    Matrix rows(noise.rows.size(), starts.columns());
    starts.slice(first, rows.rows()).copy_to(rows.window());
    return rbm.anneal_back(rows.window(), totals.subspan(first, rows.rows()), how.steps, noise);
  });
}

}  // namespace manywing
