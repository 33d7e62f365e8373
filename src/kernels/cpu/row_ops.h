#pragma once

#include "core/exact_sum.h"
#include "core/rows.h"
#include "kernels/cpu/activations.h"
#include "kernels/cpu/sort.h"
#include "kernels/cpu/vectors.h"

namespace manywing {

/// What a rule may do to a row, on the processor. Those without a comment are the functions of the same name.
struct CpuOps {
  using In = std::span<const float>;
  using Out = std::span<float>;

  /// Calls `work(i)` for each i below `count`, in any order or all at once.
  static void each(size_t count, const auto& work) {
    for (size_t i = 0; i < count; ++i) work(i);
  }
  /// For work that cannot be shared.
  static void once(const auto& work) { work(); }
  /// The same, for work that gives a number.
  static double from_one(const auto& work) { return work(); }
  static void once_for_each_nonzero(const Rows& rows, size_t r, const auto& visit) { rows.for_each_nonzero(r, visit); }

  // These two may only be called inside those four.

  static void add(ExactSum& sum, double term) { sum.add(term); }
  /// By rising key, and among equals by the index itself.
  static void sort_by(std::span<std::uint32_t> indices, In keys) {
    std::ranges::sort(indices, {}, [&](std::uint32_t index) { return std::pair(keys[index], index); });
  }

  /// As Rows::values.
  static In stored(const Rows& rows, size_t r) { return rows.values(r); }
  static void copy_row(const Rows& rows, size_t r, Out to) { rows.copy_row(r, to); }
  static void set(float& place, float value) { place = value; }
  static void fill(Out x, float value) { std::ranges::fill(x, value); }
  static void copy(In from, Out to) { std::copy_n(from.data(), from.size(), to.data()); }
  static bool are_zeros(In x) { return all_within(x, 0); }
  static size_t index_of_largest(In x) { return manywing::index_of_largest(x); }
  /// The highest of the scores above 0, in the order of `top_k`. Places that are left over get no such score.
  static void top_few(In scores, std::span<Match> best) {
    std::ranges::fill(best, Match{});
    for (std::uint32_t index = 0; index < scores.size(); ++index) {
      const float score = scores[index];
      if (!(score > best.back().score)) continue;
      size_t place = best.size() - 1;
      for (; place > 0 && score > best[place - 1].score; --place) best[place] = best[place - 1];
      best[place] = {score, index};
    }
  }

  static float sum(In x) { return manywing::sum(x); }
  static float dot(In x, In y) { return manywing::dot(x, y); }
  static double precise_dot(In x, In y) { return manywing::precise_dot(x, y); }
  static void affine(In x, float scale, float shift, Out y) { manywing::affine(x, scale, shift, y); }
  static void add_scaled(In x, float scale, Out y) { manywing::add_scaled(x, scale, y); }
  static float subtract(In x, In y, Out difference) { return manywing::subtract(x, y, difference); }
  static void normalize_softly(Out x, float softness) { manywing::normalize_softly(x, softness); }
  static void add_bias_sigmoid(Out x, In bias) { manywing::add_bias_sigmoid(as_row(x), bias); }
  static float sigmoid_with_softplus(Out x) { return manywing::sigmoid_with_softplus(x); }
  static float exponentiate(Out x) { return manywing::exponentiate(x); }
  static double softmax(Out x, float total) { return manywing::softmax(x, total); }
};

}  // namespace manywing
