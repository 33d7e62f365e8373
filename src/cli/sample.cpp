#include "answers/outputs.h"
#include "cli/model_arguments.h"
#include "cli/ranks.h"
#include "core/text.h"
#include "generative/sampler.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

struct SampleArguments : ModelArguments {
  SampleRequest request;
  std::string out;
  bool force = false;
};

/// Without given views, data only shows the totals of counts.
Words count_views(const Settings& settings, const std::string& only) {
  Words names;
  for (const ViewSettings& view : settings.views) {
    if (view.domain() == Domain::kCount && (only.empty() || view.name == only)) names.push_back(view.name);
  }
  return names;
}

Sampler prepare(const SampleArguments& given, Pretrained& loaded) {
  TrainedModel& model = loaded.model;
  const bool has_given_views = !given.views.empty();
  require_distinct(given.out, {model_path(given.model), loaded.file, model.settings.data.file});
  require_replaceable(given.out, kSampleFile, given.force);
  for (const std::string& source : given.data) require_distinct(given.out, {file_of_source(source)});
  require_fitting_name(given.out);

  const Words to_read = has_given_views ? given.views : count_views(model.settings, given.request.view);
  if (given.gives_warnings && !has_given_views && !(given.data.empty() && given.split.empty()))
    warn("No view is --given, so the samples are new rows, which do not go with those of the data.");
  if (!has_given_views && (given.data.empty() || to_read.empty()))
    return {model, given.request, std::nullopt, std::nullopt};
  model.use_views(to_read, "--given");
  const Dataset data = given.open(given.data, model, Purpose::kApply);
  given.require_not_read(given.out, model.settings, data);
  if (!has_given_views) return {model, given.request, std::nullopt, data};
  return {model, given.request, given.select(model, data, given.split).rows, data};
}

int run_sample(SampleArguments& given, const SharedWork& work) {
  given.gives_warnings = work.is_root();
  std::optional<Pretrained> loaded;
  std::optional<Sampler> prepared;
  work.on_all("opening the model and the data", [&] {
    loaded = given.load_pretrained();
    prepared.emplace(prepare(given, *loaded));
  });
  const Sampler& sampler = prepared.value();
  for (const std::string& text : work.is_root() ? sampler.warnings() : Words()) warn(text);
  write_samples(sampler, work, given.out);
  if (work.is_root())
    tell(fmt::format("Wrote {}, {} of {}", given.out, counted(sampler.rows(), "row"),
                     join(names_in(sampler.outputs()))));
  return 0;
}

}  // namespace

Command sample_command() {
  const auto given = std::make_shared<SampleArguments>();
  SampleRequest& request = given->request;
  const std::vector<Option> options = given->around(
      {{"--rows", "N", "How many rows to draw. With --given, 0 means one for each row of the split", &request.rows},
       {"--out", "FILE", "A .csv or .tsv table; or HDF5, with /<view> for each view that is drawn", &given->out, true},
       {"--given", "A,B", "Take these views from the data, and draw the others to go with them", &given->views},
       {"--view", "NAME", "Draw only this view, from its own RBM", &request.view},
       {"--means", "", "End with the views' means given the hidden units, which make smoother pictures",
        &request.means},
       {"--steps", "N", "The steps of each row's chain", &request.steps},
       {"--seed", "N", "Draws the chains", &request.seed},
       force_option(given->force)});
  return {"sample", "Draw new rows from an RBM, a pretrained DBN or a harmonium.", options,
          [given] { return run_shared([&](const SharedWork& work) { return run_sample(*given, work); }); }};
}

}  // namespace manywing
