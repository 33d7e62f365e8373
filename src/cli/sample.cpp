#include "cli/model_arguments.h"
#include "cli/ranks.h"
#include "core/text.h"
#include "inference/model_file.h"
#include "inference/sample_file.h"

namespace manywing {
namespace {

struct Arguments : ModelArguments {
  SampleRequest request;
  std::string out;
  bool force = false;
};

Sampler prepare(const Arguments& given, TrainedModel& model) {
  const bool has_given_views = !given.views.empty();
  if (!has_given_views && !given.split.empty())
    refuse("--split chooses the rows of the --given views, but none are given.");
  model.use_views(has_given_views || given.request.view.empty() ? given.views : Words{given.request.view},
                  has_given_views ? "--given" : "--view");
  require_distinct(given.out, {model_path(given.model), model.settings.data.file});
  require_replaceable(given.out, kSampleFile, given.force);
  if (!has_given_views && given.data.empty()) return {model, given.request, std::nullopt, std::nullopt};

  const Dataset data = given.open(given.data, model, Purpose::kApply);
  given.require_not_read(given.out, model.settings, data);
  if (!has_given_views) return {model, given.request, std::nullopt, data};
  return {model, given.request, given.select(model, data, given.split).rows, data};
}

int run(Arguments& given, const SharedWork& work) {
  given.gives_warnings = work.is_root();
  std::optional<TrainedModel> model;
  std::optional<Sampler> prepared;
  work.on_all("opening the model and the data", [&] {
    given.reclaim_model(given.data);
    model = given.load_pretrained();
    prepared.emplace(prepare(given, *model));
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
  const auto given = std::make_shared<Arguments>();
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
          [given] { return run_shared([&](const SharedWork& work) { return run(*given, work); }); }};
}

}  // namespace manywing
