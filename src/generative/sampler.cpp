#include "generative/sampler.h"

#include <numeric>

#include "core/limits.h"
#include "data/schema/block_reader.h"
#include "generative/whole_rows.h"
#include "kernels/cpu/vectors.h"
#include "kernels/threads.h"
#include "models/units/thurstonian.h"

namespace manywing {
namespace {

constexpr size_t kRowsOfThread = 32;

std::vector<float> totals_in(const Dataset& data, const TrainedModel& model, size_t view) {
  Schema schema = model.schema;
  for (size_t v = 0; v < schema.views.size(); ++v) schema.views[v].is_withheld = v != view;
  const std::string split = data.has("train") ? "train" : "";
  return summarize_whole_rows(schema.views[view],
                              select_rows(data, split, Purpose::kApply, model.settings, schema).rows)
      .totals;
}

std::vector<float> find_totals(const TrainedModel& model, size_t view, const std::optional<Dataset>& examples) {
  const std::string& array = model.schema.views[view].array;
  const std::string& file = model.settings.data.file;
  std::vector<float> totals;
  if (examples && examples->has_anywhere(array)) totals = totals_in(*examples, model, view);
  if (totals.empty() && std::filesystem::exists(file)) totals = totals_in(Dataset::open(file), model, view);
  if (totals.empty()) {
    refuse(
        "The model has not learnt what the counts of {} add up to, and its training file cannot tell. Give data with "
        "some rows of that view.",
        model.settings.views[view].name);
  }
  return totals;
}

/// Turns the utilities of ordinal units into the scores of their levels.
void observe(const TrainedModel& model, size_t view, Window rows) {
  const ViewSettings& settings = model.settings.views[view];
  const Thurstonian* kind = units_of(settings.type).thurstonian;
  if (kind == nullptr || kind->observe == nullptr) return;
  const Encoding& encoding = model.schema.views[view];
  const Scale scale{encoding.groups().front(), encoding.coding_statistics(),
                    model.parameters.find(LayerId::of_view(settings.name), Role::kCutPoints)};
  for (size_t r = 0; r < rows.rows; ++r) {
    for (size_t unit = 0; unit < scale.units; ++unit) rows(r, unit) = kind->observe(scale, rows(r, unit), unit);
  }
}

}  // namespace

Sampler::Sampler(const TrainedModel& model, SampleRequest request, std::optional<Split> given,
                 const std::optional<Dataset>& examples)
    : model_(&model), request_(std::move(request)), given_(std::move(given)) {
  if (request_.steps < 1 || request_.steps > limits::kChainSteps)
    refuse("--steps is {}, but must be from 1 to {}.", request_.steps, limits::kChainSteps);
  if (given_ && !request_.view.empty())
    refuse("--view draws from one view's own RBM, which knows of no --given views.");
  settle_rows();
  generator_ = make_generator();
  for (size_t v = 0; v < model.schema.views.size(); ++v) {
    const Encoding& view = model.schema.views[v];
    const std::string& name = model.settings.views[v].name;
    const bool is_drawn = given_ ? view.is_withheld : request_.view.empty() || name == request_.view;
    if (is_drawn) outputs_.push_back({v, name, Decoder(view)});
    // A given view is drawn too in the rows that lack it.
    const bool needs_totals = view.domain == Domain::kCount && (is_drawn || given_);
    totals_.push_back(needs_totals ? find_totals(model, v, examples) : std::vector{1.0F});
  }
  if (outputs_.empty()) refuse("All of the model's views are given, so none is left to draw.");
}

void Sampler::settle_rows() {
  if (!given_) {
    if (request_.rows > 0 && request_.rows <= limits::kRows) return;
    refuse("--rows must say how many rows to draw, from 1 to {}.", limits::kRows);
  }
  if (given_->rows() == 0) refuse("{} has no rows.", given_->where());
  if (request_.rows > given_->rows())
    refuse("--rows is {}, but {} gives only {}.", request_.rows, given_->where(), given_->rows());
  if (request_.rows > 0 && request_.rows < given_->rows()) given_ = given_->slice(0, request_.rows);
  request_.rows = given_->rows();
}

std::unique_ptr<Generator> Sampler::make_generator() const {
  const Settings& settings = model_->settings;
  GeneratorSource source{settings, model_->parameters, {}};
  for (const Encoding& view : model_->schema.views) source.groups.push_back(view.groups());
  if (!request_.view.empty()) {
    const size_t view = model_->find_view(request_.view, "--view");
    model_->require_rbm(LayerId::of_view(request_.view));
    return rbm_generator(source, view);
  }
  if (settings.is_harmonium()) return harmonium_generator(source);
  const size_t top = given_ ? 0 : settings.joint.hidden.size() - 1;
  for (const ViewSettings& view : settings.views) {
    for (size_t depth = 0; depth < view.hidden.size(); ++depth) model_->require_rbm(LayerId::of_view(view.name, depth));
  }
  for (size_t depth = 0; depth <= top; ++depth) model_->require_rbm(LayerId::joint(depth));
  return dbn_generator(source, top);
}

Words Sampler::warnings() const {
  Words all;
  for (const Output& output : outputs_) {
    if (const Transform* step = output.decoder.obstacle()) {
      all.push_back(
          fmt::format("The transform \"{}\" cannot be undone, so {} has the values that it gives, not the file's.",
                      step->type->name, output.name));
    } else if (const Encoding& view = model_->schema.views[output.view];
               view.domain == Domain::kCount && !view.transforms.empty()) {
      all.push_back(fmt::format(
          "The counts of {} are drawn after their transform, so in the file's units they can be far too large. For "
          "true counts, train with {}.transform = [].",
          output.name, view.key));
    }
  }
  return all;
}

std::vector<Matrix> Sampler::draw(size_t first, std::span<const Input> views) const {
  const FlushSubnormals flush;
  std::vector<std::uint32_t> numbers(views.front().values.rows());
  std::iota(numbers.begin(), numbers.end(), first);
  const Key key(request_.seed);
  Matrix totals(views.size(), numbers.size());
  std::vector<Evidence> evidence;
  for (size_t v = 0; v < views.size(); ++v) {
    const Key choices = key.with("totals").with(v);
    for (size_t r = 0; r < numbers.size(); ++r)
      totals(v, r) = std::round(totals_[v][choices.with(numbers[r]).bits() % totals_[v].size()]);
    evidence.push_back({views[v], totals.row(v)});
  }
  std::vector<Matrix> all = generator_->draw(evidence, {request_.steps, request_.means, {key.with("chains"), numbers}});
  std::vector<Matrix> drawn;
  for (const Output& output : outputs_) {
    if (!all_within(all[output.view].flat(), std::numeric_limits<float>::max()))
      refuse("The chain has run away in the view {}. Train again with lower learning rates.", output.name);
    observe(*model_, output.view, all[output.view].window());
    drawn.push_back(std::move(all[output.view]));
  }
  return drawn;
}

void Sampler::run(const SharedWork& work, const Visit& visit) const {
  const std::vector<Encoding>& encodings = model_->schema.views;
  std::optional<BlockReader> reader;
  work.on_all("opening the given views", [&] {
    if (given_) reader.emplace(*given_, pointers_to(encodings));
  });
  const auto make = [&](size_t first, size_t count) {
    std::vector<OwnedInput> fields = reader ? reader->read(first, count) : std::vector<OwnedInput>();
    while (fields.size() < encodings.size()) fields.push_back(absent_field(count, encodings[fields.size()].width()));
    const std::vector<Input> views = inputs_of(fields);
    std::vector<Matrix> drawn;
    for (const Output& output : outputs_) drawn.emplace_back(count, encodings[output.view].width());
    in_parallel_blocks(count, kRowsOfThread, [&](size_t start, size_t rows) {
      const std::vector<Matrix> own = draw(first + start, slice_all(views, start, rows));
      for (size_t i = 0; i < own.size(); ++i) copy(own[i].window(), drawn[i].window().slice_rows(start, rows));
    });
    Parcel parcel;
    for (const Matrix& values : drawn) pack(parcel.for_root, values);
    return parcel;
  };
  const auto take = [&](size_t first, size_t /*count*/, const Parcel& parcel) {
    if (!work.is_root()) return;
    Unpacker unpacker(parcel.for_root);
    std::vector<Cells> cells;
    for (const Output& output : outputs_)
      cells.push_back(output.decoder.decode(unpacker.take<Matrix>().window(), request_.means));
    visit(first, cells);
  };
  constexpr size_t kValuesOfBlock = 1 << 22;
  const std::vector<size_t> widths = model_->view_widths();
  const size_t most = kValuesOfBlock / std::accumulate(widths.begin(), widths.end(), size_t{0});
  work.in_blocks("sampling", rows(), work.even_block(rows(), std::clamp<size_t>(most, 1, 8 * kRowsOfThread)), make,
                 take);
}

}  // namespace manywing
