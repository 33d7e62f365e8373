#include "explanation/network_trace.h"

#include "core/errors.h"
#include "explanation/differences.h"
#include "kernels/cpu/activations.h"
#include "kernels/cpu/bins.h"
#include "kernels/cpu/vectors.h"
#include "kernels/products.h"

namespace manywing {
namespace {

using Kind = Operation::Kind;

const Multiplier kInOrder(Engine::kTiles);

void add_rows(ConstWindow values, float factor, Window target) {
  for (size_t r = 0; r < target.rows; ++r) add_scaled(values.row(r), factor, target.row(r));
}

float share_of_each(const Operation& sum) {
  return sum.kind == Kind::kMean ? 1 / static_cast<float>(sum.inputs.size()) : 1;
}

Matrix through_layer(const Operation& layer, ConstWindow input, Matrix& before_activation) {
  Matrix result(input.rows, layer.weight->columns());
  kInOrder.multiply(input, layer.weight->values(), result.window());
  for (size_t r = 0; r < input.rows && layer.bias != nullptr; ++r)
    add_scaled(layer.bias->flat(), layer.bias_per_count ? sum(input.row(r)) : 1, result.row(r));
  if (layer.activation == Activation::kLinear) return result;
  before_activation = Matrix(result.window());
  const std::vector<float> none(result.columns());
  (layer.activation == Activation::kRelu ? add_bias_rectify : add_bias_sigmoid)(result.window(), none);
  return result;
}

}  // namespace

NetworkTrace::NetworkTrace(const std::vector<Operation>& operations, std::span<const Input> views)
    : operations_(operations),
      views_(views),
      before_activation_(operations.size()),
      multipliers_(views.size() + operations.size()),
      of_absence_(views.front().values.rows() - 1, views.size()) {
  for (size_t i = 0; i < operations.size(); ++i) results_.push_back(run(operations[i], before_activation_[i]));
}

Matrix NetworkTrace::run(const Operation& operation, Matrix& before_activation) const {
  const ConstWindow first = value(operation.inputs.front());
  if (operation.kind == Kind::kDense) return through_layer(operation, first, before_activation);
  size_t columns = operation.kind == Kind::kBins ? first.columns + operation.weight->columns() : first.columns;
  for (size_t i = 1; i < operation.inputs.size() && operation.kind == Kind::kConcatenate; ++i)
    columns += value(operation.inputs[i]).columns;
  Matrix result(first.rows, columns);
  copy(first, result.window());
  switch (operation.kind) {
    case Kind::kBins:
      for (size_t r = 0; r < first.rows; ++r)
        code_by_bins(first.row(r), operation.weight->values(), result.row(r).subspan(first.columns));
      break;
    case Kind::kUnit:
      for (size_t r = 0; r < first.rows; ++r) normalize_softly(result.row(r), operation.softness);
      break;
    case Kind::kZeroIfAbsent:
    case Kind::kOtherIfAbsent:
      views_[operation.inputs[1]].clear_absent(result.window());
      for (size_t r = 0; r < first.rows && operation.kind == Kind::kOtherIfAbsent; ++r) {
        if (!views_[operation.inputs[1]].has(r)) add_scaled(value(operation.inputs[2]).row(r), 1, result.row(r));
      }
      break;
    case Kind::kConcatenate:
      for (size_t i = 1, start = first.columns; i < operation.inputs.size();
           start += value(operation.inputs[i++]).columns)
        copy(value(operation.inputs[i]), result.window().slice_columns(start, columns - start));
      break;
    default:
      expect(operation.kind == Kind::kSum || operation.kind == Kind::kMean, "topic models are not explained");
      for (size_t i = 1; i < operation.inputs.size(); ++i) add_rows(value(operation.inputs[i]), 1, result.window());
      scale(result.flat(), share_of_each(operation));
  }
  return result;
}

void NetworkTrace::go_back(Matrix of_embedding) {
  for (size_t number = 0; number + 1 < multipliers_.size(); ++number)
    multipliers_[number] = Matrix(rows(), value(number).columns);
  multipliers_.back() = std::move(of_embedding);
  for (size_t i = operations_.size(); i-- > 0;) go_back(operations_[i], views_.size() + i);
}

void NetworkTrace::go_back(const Operation& operation, size_t number) {
  const ConstWindow above = multipliers_[number].window();
  switch (operation.kind) {
    case Kind::kDense:
      return back_through_layer(operation, number);
    case Kind::kBins:
      return back_through_bins(operation, number);
    case Kind::kZeroIfAbsent:
    case Kind::kOtherIfAbsent:
      return back_through_absence(operation, number);
    case Kind::kUnit:
      return add_rows(back_through_length(value(operation.inputs[0]), value(number), above).window(), 1,
                      multipliers_[operation.inputs[0]].window());
    default:
      break;
  }
  size_t start = 0;
  for (const size_t input : operation.inputs) {
    const Window below = multipliers_[input].window();
    add_rows(above.slice_columns(start, below.columns), share_of_each(operation), below);
    start += operation.kind == Kind::kConcatenate ? below.columns : 0;
  }
}

void NetworkTrace::back_through_layer(const Operation& layer, size_t number) {
  const Window above = multipliers_[number].window();
  const Window below = multipliers_[layer.inputs[0]].window();
  if (layer.activation != Activation::kLinear)
    back_by_secants(before_activation_[number - views_.size()].window(), value(number), above);
  kInOrder.multiply_transposed(above, layer.weight->values(), below, Write::kAdd);
  for (size_t r = 0; r < rows() && layer.bias_per_count; ++r)
    affine(below.row(r), 1, dot(above.row(r), layer.bias->flat()), below.row(r));
}

void NetworkTrace::back_through_bins(const Operation& bins, size_t number) {
  const ConstWindow above = multipliers_[number].window();
  const ConstWindow input = value(bins.inputs[0]);
  const std::span columns = bins.weight->values().row(kBinColumn);
  // What each column adds to the output by its code stands in for the step's values, of which the reference's are 0.
  Matrix by_code(input.rows, input.columns);
  std::vector<float> rise(above.columns);
  for (size_t r = 0; r < rows(); ++r) {
    find_difference(value(number), r, rise);
    for (size_t b = 0, place = input.columns; b < columns.size(); ++b, ++place)
      by_code(r, std::min(static_cast<size_t>(columns[b]), input.columns - 1)) += above(r, place) * rise[place];
  }
  Matrix secants(rows(), input.columns);
  fill(secants.window(), 1);
  back_by_secants(input, by_code.window(), secants.window());
  add_rows(above.slice_columns(0, input.columns), 1, secants.window());
  add_rows(secants.window(), 1, multipliers_[bins.inputs[0]].window());
}

void NetworkTrace::back_through_absence(const Operation& choice, size_t number) {
  const size_t view = choice.inputs[1];
  const std::span reference = value(number).row(rows());
  for (size_t r = 0; r < rows(); ++r) {
    const std::span above = multipliers_[number].row(r);
    const bool has_view = views_[view].has(r);
    // The reference may have gone the other way.
    float other_way = -dot(above, reference);
    if (has_view || choice.kind == Kind::kOtherIfAbsent) {
      const size_t taken = choice.inputs[has_view ? 0 : 2];
      add_scaled(above, 1, multipliers_[taken].row(r));
      other_way += dot(above, value(taken).row(rows()));
    }
    of_absence_(r, view) += other_way;
  }
}

}  // namespace manywing
