#include "core/errors.h"
#include "kernels/batch.h"
#include "kernels/decompositions.h"
#include "kernels/products.h"

namespace manywing {
namespace {

/// It has each form of product, random numbers, sums within a row and over the rows, and work side by side.
Matrix trial_result(Tape* tape) {
  const Matrix input = random_normal(Key(1), 5, 37);
  const Matrix weight = random_normal(Key(2), input.columns(), 150);
  const Matrix bias = random_normal(Key(3), 1, weight.columns());
  const std::vector<std::uint32_t> numbers{3, 1, 4, 15, 9};
  Matrix hidden(input.rows(), weight.columns());
  Matrix visible = input;
  Matrix result(weight.rows() + 1, weight.columns());
  const Multiplier multiplier(Engine::kTiles);
  const auto step = [&](size_t number) {
    multiplier.multiply(input.window(), weight.window(), hidden.window());
    batch::activate(rules::Curve::kSigmoid, hidden.window(), bias.flat());
    batch::drop_out(hidden.window(), 0.5F, {Key(number), numbers});
    multiplier.multiply_transposed(hidden.window(), weight.window(), visible.window());
    batch::for_rows(visible.rows(), rules::Normalize{visible.window()});
    multiplier.sum_outer_products(visible.window(), hidden.window(), result.top(weight.rows()));
    batch::sum_rows(hidden.window(), result.row(weight.rows()), Write::kReplace);
    if (tape != nullptr) tape->fetch(result.window(), result.flat());
  };
  // The second is a graph's, with other random numbers.
  for (size_t number = 0; number < 2; ++number) tape != nullptr ? tape->run([&] { step(number); }) : step(number);
  return result;
}

}  // namespace

void require_sound(const std::shared_ptr<Gpu>& gpu) {
  Tape tape({gpu});
  Matrix difference = trial_result(&tape);
  subtract(difference.flat(), trial_result(nullptr).flat(), difference.flat());
  if (!all_within(difference.flat(), 1e-4F))
    refuse("The GPU {} gives wrong results for a trial step. Use device = \"cpu\".", gpu->card().name);
}

}  // namespace manywing
