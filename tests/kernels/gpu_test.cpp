// The GPU's kernels against the processor's. Without a GPU they are skipped, unless MANYWING_CUDA_MODULE names the
// emulation, as tests/end_to_end/test_gpu.py does.
#include <gmock/gmock.h>

#include <numeric>

#include "core/errors.h"
#include "kernels/batch.h"
#include "kernels/cpu/updates.h"
#include "kernels/cuda/gathered_rows.h"
#include "kernels/cuda/schedule.h"
#include "kernels/decompositions.h"
#include "kernels/products.h"

namespace manywing {
namespace {

using rules::Curve;

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    try {
      find_cards();
    } catch (const InputError& lack) {
      GTEST_SKIP() << lack.what();
    }
    gpu_ = Gpu::open();
  }

  using Work = std::function<void(Window, size_t step)>;

  /// Runs three steps on random values, on the GPU and on the processor, and compares all that they leave.
  void expect_alike(size_t rows, size_t columns, float tolerance, const Work& work,
                    cuda::Arithmetic arithmetic = cuda::Arithmetic::kFloat32) {
    Matrix expected = random_normal(Key(rows).with(columns), rows, columns);
    Matrix found = expected;
    Tape tape({gpu_, arithmetic});
    tape.keep(found.flat());
    for (size_t step = 0; step < 3; ++step) {
      work(expected.window(), step);
      tape.run([&] { work(found.window(), step); });
    }
    tape.settle();
    for (size_t i = 0; i < found.size(); ++i) {
      ASSERT_NEAR(found.flat()[i], expected.flat()[i], tolerance * (1 + std::abs(expected.flat()[i])))
          << "at " << i << " of " << rows << " x " << columns;
    }
  }

  /// As `expect_alike`, with three windows side by side of each of some odd shapes.
  void expect_alike_on_odd_shapes(float tolerance, const std::function<void(Window, Window, Window, Noise)>& work) {
    for (const auto& shape : {std::pair{1, 1}, {3, 17}, {5, 129}, {2, 1031}, {131, 2}}) {
      const size_t columns = shape.second;
      std::vector<std::uint32_t> numbers(shape.first);
      std::iota(numbers.begin(), numbers.end(), 4'000'000'000U);
      expect_alike(numbers.size(), 3 * columns + 1, tolerance, [&](Window all, size_t step) {
        work(all.slice_columns(0, columns), all.slice_columns(columns, columns),
             all.slice_columns(2 * columns, columns), {Key(step), numbers});
      });
    }
  }

  std::shared_ptr<Gpu> gpu_;
};

TEST_F(OnGpu, RandomNumbersAreTheSame) {
  expect_alike_on_odd_shapes(0, [](Window a, Window b, Window c, Noise noise) {
    batch::sample_bernoulli(a, noise, b);
    batch::drop_out(c, 0.3F, noise.with(1));
  });
}

TEST_F(OnGpu, ActivationsAndTheirSlopesAreTheSame) {
  const Matrix bias = random_normal(Key(7), 1, 1031);
  for (const Curve curve : {Curve::kSigmoid, Curve::kRectifier, Curve::kStraight}) {
    expect_alike_on_odd_shapes(1e-6F, [&](Window a, Window b, Window /*c*/, Noise /*noise*/) {
      batch::activate(curve, a, bias.flat().first(a.columns));
      batch::multiply_by_slope(curve, b, a, 0.8F);
    });
  }
}

TEST_F(OnGpu, SumsAndLengthsAreTheSame) {
  expect_alike_on_odd_shapes(2e-5F, [](Window a, Window b, Window c, Noise /*noise*/) {
    batch::sum_rows(a, b.row(0), Write::kAdd);
    batch::sum_rows(a, c.row(0), Write::kReplace);
    batch::for_rows(a.rows, rules::Normalize{b, 0.1F});
    batch::for_rows(a.rows, rules::SumEachRow{b, c.slice_columns(0, 1)});
  });
}

TEST_F(OnGpu, TheMeansOfVisibleUnitsAreTheSame) {
  using rules::UnitMean;
  const Matrix bias = random_normal(Key(7), 1, 1031);
  std::map<size_t, std::vector<size_t>> groups;
  for (const UnitMean kind : {UnitMean::kBinary, UnitMean::kGaussian, UnitMean::kPoisson, UnitMean::kSoftmax}) {
    expect_alike_on_odd_shapes(2e-5F, [&](Window a, Window b, Window /*c*/, Noise /*noise*/) {
      const std::vector<size_t> widths = a.columns > 2 ? std::vector{size_t{2}, a.columns - 2} : std::vector{a.columns};
      const std::span<const size_t> own = groups.try_emplace(a.columns, widths).first->second;
      batch::fill(b, 2 / static_cast<float>(a.columns));
      batch::for_rows(a.rows, rules::VisibleMeans{kind, a, b, bias.window().slice_columns(0, a.columns), as_row(own)});
    });
  }
}

TEST_F(OnGpu, TheLossesOfHeadsAreTheSame) {
  using rules::Loss;
  std::vector<float> target(1031), unranked(1031);
  std::vector<std::uint32_t> order(1031);
  std::vector<double> totals(1031);
  for (const Loss kind :
       {Loss::kSquared, Loss::kLogistic, Loss::kPoisson, Loss::kSoftmax, Loss::kHinge, Loss::kRanking}) {
    ExactSum sum;
    expect_alike_on_odd_shapes(1e-4F, [&](Window scores, Window targets, Window start, Noise noise) {
      const auto scratch = [&](auto& values) { return as_scratch(values).slice_columns(0, scores.columns); };
      batch::copy(start, scores);
      batch::sample_bernoulli(start, noise, targets);
      batch::for_rows(scores.rows,
                      rules::HeadLoss{kind, 0.5F, scores, targets, Presence(Input()), &sum, scratch(target),
                                      scratch(unranked), scratch(order), scratch(totals)});
    });
  }
}

TEST_F(OnGpu, UpdatesAreTheSame) {
  for (const bool is_adam : {false, true}) {
    expect_alike(4, 1031, 1e-6F, [&](Window all, size_t step) {
      const auto row = [&](size_t r) { return all.slice_rows(r, 1); };
      if (step == 0) batch::fill(row(3), 0);
      const UpdateRates rates{0.1F, 0.25F, 0.01F};
      const AdamCorrections corrections(static_cast<double>(step + 1));
      const Window second = is_adam ? row(3) : Window();
      if (recorded(1, rules::UpdateRows{row(0), row(1), row(2), second, rates, 0.9F, corrections, {}})) return;
      is_adam ? adamw_update(all.row(0), all.row(1), all.row(2), all.row(3), rates, corrections)
              : momentum_update(all.row(0), all.row(1), all.row(2), rates, 0.9F);
    });
  }
}

TEST_F(OnGpu, ProductsOfEveryFormAreAsExactAsTheirArithmetic) {
  using cuda::Arithmetic;
  const Multiplier multiplier(Engine::kTiles);
  for (const auto& [arithmetic, tolerance] :
       {std::pair{Arithmetic::kFloat32, 5e-5F}, {Arithmetic::kTf32, 0.05F}, {Arithmetic::kBfloat16, 0.3F}}) {
    for (const std::array<size_t, 3> sizes : {std::array<size_t, 3>{1, 1, 1}, {5, 0, 3}, {7, 73, 1}, {33, 17, 81}}) {
      const auto work = [&](Window all, size_t step) {
        const auto [m, k, n] = sizes;
        const auto part = [&](size_t index, size_t rows, size_t columns) {
          return all.slice_rows(0, rows).slice_columns(index * 81, columns);
        };
        const Write write = step == 2 ? Write::kAdd : Write::kReplace;
        multiplier.multiply(part(0, m, k), part(1, k, n), part(2, m, n), write);
        multiplier.multiply_transposed(part(0, m, k), part(1, n, k), part(3, m, n), write);
        multiplier.sum_outer_products(part(0, k, m), part(1, k, n), part(4, m, n), write);
      };
      expect_alike(81, 5 * 81, tolerance, work, arithmetic);
    }
  }
}

// Windows that overlap in every way show whether the schedule keeps each order that matters.
TEST_F(OnGpu, RandomStepsGiveWhatTheyGiveInOrder) {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    const auto work = [&](Window all, size_t /*step*/) {
      size_t drawn = 0;
      const auto below = [&](size_t end) { return static_cast<size_t>(Key(1).uniform(seed, drawn++) * end); };
      const auto window = [&](size_t half) {
        const Window rows = all.slice_rows(8 * half, 8);
        const Window chosen =
            below(4) == 0 ? rows.alternate_rows(below(2)) : rows.slice_rows(below(3) / 2 * below(5), 4);
        return chosen.slice_columns(below(5) * 2, 4);
      };
      for (int entry = 0; entry < 25; ++entry) {
        const size_t half = below(2);
        const Window from = window(half);
        const Window to = window(1 - half);
        const size_t kind = below(5);
        if (kind == 0) Multiplier(Engine::kTiles).multiply(from, window(half), to);
        if (kind == 1) batch::sum_rows(from, to.row(1), Write::kReplace);
        if (kind >= 2) batch::add_scaled(from, 0.5F, to);
        batch::for_rows(to.rows, rules::Normalize{to, 0.5F});
      }
    };
    expect_alike(16, 12, 1e-3F, work);
    expect_alike(16, 12, 0.3F, work, cuda::Arithmetic::kBfloat16);
  }
}

TEST_F(OnGpu, RowsArriveAlikeWhetherTheyAreHeldOrSent) {
  OwnedInput source{RowStore(131, true), {}};
  for (std::uint32_t r = 0; r < 9; ++r) {
    const std::vector<std::uint32_t> columns{r, 130 - r};
    source.values.append_entries(std::span(columns).first(r % 3), std::vector<float>(r % 3, 1.5F + r));
    source.gaps.append_entries(std::span(columns).last(r % 2), std::vector<float>(r % 2, 1));
    source.present.push_back(r == 4 ? 0 : 1);
  }
  const std::vector<std::uint32_t> places{3, 4, 5, 6, 7};
  Matrix expected(places.size(), 131);
  const Input wanted = source.window().slice(3, places.size());
  const auto unfold = [](const Input& rows, Window to) {
    batch::copy(rows.values, to);
    batch::fill_gaps(rows, to, -1);
    batch::clear_absent(rows, to);
  };
  unfold(wanted, expected.window());
  for (const bool is_held : {false, true}) {
    Tape tape({gpu_});
    GatheredRows gathered(places.size(), 131);
    ASSERT_TRUE(!is_held || GatheredRows::hold(tape, source.window()));
    Matrix found(places.size(), 131);
    tape.run([&] {
      unfold((is_held ? gathered.pick(tape, source.window(), places) : gathered.send(tape, wanted)).window(),
             found.window());
      tape.fetch(found.window(), found.flat());
    });
    EXPECT_EQ(found, expected);
  }
}

TEST_F(OnGpu, TheBestScoresAreThoseOfTopKEvenAmongEquals) {
  Matrix scores = random_normal(Key(3), 3, 1031);
  for (float& score : scores.row(1)) score = std::round(score);
  std::ranges::fill(scores.row(2), 0.25F);
  for (const size_t k : {1, 10, 600, 1031}) {
    std::vector<Match> found(scores.rows() * k);
    Tape tape({gpu_});
    tape.run([&] {
      const auto kept = tape.temporary<Match>(scores.rows(), k);
      tape.add(kept.rows, rules::KeepBest{scores.window(), kept, {nullptr, 1, 1, 0}});
      tape.fetch(kept, std::span(found));
    });
    for (size_t r = 0; r < scores.rows(); ++r) {
      BestMatches best(k);
      best.add(std::span(found).subspan(r * k, k), 0);
      std::vector<Match> expected;
      top_k(scores.row(r), k, expected);
      EXPECT_EQ(std::move(best).sorted(), expected) << k << " in row " << r;
    }
  }
}

TEST(Schedule, FusesWhatGoesRowByRowAndPutsTheRestSideBySide) {
  Matrix values(4, 8);
  const Window left = values.window().slice_columns(0, 4);
  const Window right = values.window().slice_columns(4, 4);
  Outline outline;
  const auto add = [&](TapeEntry::Kind kind, Window written) {
    outline.entries.push_back({kind, {outline.uses.size(), outline.uses.size() + 1}});
    outline.uses.push_back(Use::of(written, Use::Mode::kWrites, kind == TapeEntry::Kind::kRule));
  };
  for (const Window half : {left, right}) {
    add(TapeEntry::Kind::kProduct, half);
    add(TapeEntry::Kind::kRule, half);
    add(TapeEntry::Kind::kRule, half);
  }
  add(TapeEntry::Kind::kRule, right.slice_rows(1, 3));
  const std::vector<Turn> turns = schedule(outline);
  using Chains = std::vector<std::vector<size_t>>;
  ASSERT_EQ(turns.size(), 3);
  EXPECT_THAT(turns[0].products, testing::ElementsAre(0, 3));
  EXPECT_EQ(turns[1].chains, (Chains{{1, 2}, {4, 5}}));
  EXPECT_EQ(turns[2].chains, (Chains{{6}}));
}

}  // namespace
}  // namespace manywing
