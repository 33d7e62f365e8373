#include "optimization/reducer.h"

#include "kernels/vectors.h"

namespace manywing {
namespace {

class Allreducer final : public Reducer {
 public:
  Allreducer(Gradient& gradient, Collective& collective, bool apart)
      : gradient_(gradient), collective_(collective), apart_(apart) {}

  void add_products(const Parameter& parameter, const Rows& left, ConstWindow right) override {
    const size_t array = gradient_.layout().index_of(parameter);
    Multiplier().sum_outer_products(left, right, gradient_.of(array), gradient_.claim(array));
  }

  void add_rows(const Parameter& parameter, ConstWindow rows) override {
    const size_t array = gradient_.layout().index_of(parameter);
    const Window total = gradient_.of(array);
    if (gradient_.claim(array) == Write::kReplace) fill(total, 0);
    for (size_t r = 0; r < rows.rows; ++r) add_scaled(rows.row(r), 1, total.row(0));
  }

  void end_batch() override {}

  void finish(const Visit& visit) override {
    gradient_.close_sum();
    if (!apart_) collective_.sum(gradient_.flat());
    visit_slice(gradient_, {0, gradient_.flat().size()}, visit);
  }

 private:
  Gradient& gradient_;
  Collective& collective_;
  bool apart_;
};

}  // namespace

std::unique_ptr<Reducer> make_allreducer(Gradient& gradient, Collective& collective, bool apart) {
  return std::make_unique<Allreducer>(gradient, collective, apart);
}

void visit_slice(Gradient& gradient, Range slice, const Reducer::Visit& visit) {
  for (size_t array = 0; array < gradient.layout().arrays().size(); ++array) {
    const Range rows = gradient.layout().rows_in(slice, array);
    if (rows.count() > 0) visit(array, rows.first, gradient.of(array).slice_rows(rows.first, rows.count()));
  }
}

}  // namespace manywing
