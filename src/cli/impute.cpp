#include "answers/filled_rows.h"
#include "answers/outputs.h"
#include "answers/row_warnings.h"
#include "cli/model_arguments.h"
#include "cli/ranks.h"
#include "core/text.h"

namespace manywing {
namespace {

struct ImputeArguments : ModelArguments {
  FillRequest request;
  std::string out;
  bool force = false;
};

/// The rows to fill in, if --out may be written.
Split open_rows(const ImputeArguments& given, const TrainedModel& model) {
  const TrainedModel reader = as_imputer_reads(model);
  const Dataset data = given.open(given.data, reader, Purpose::kApply);
  given.require_not_read(given.out, model.settings, data);
  require_distinct(given.out, {model.settings.data.file});
  require_fitting_name(given.out);
  require_replaceable(given.out, kFilledViewsFile, given.force);
  const Selection selection = model.select(data, given.split);
  if (given.gives_warnings) check_rows(reader, selection, Purpose::kApply, warn);
  return selection.rows;
}

int run_impute(ImputeArguments& given, const SharedWork& work) {
  given.gives_warnings = work.is_root();
  std::optional<TrainedModel> loaded;
  std::optional<Split> rows;
  work.on_all("opening the model and the data", [&] {
    loaded = given.load();
    loaded->use_views(given.request.only, "--only");
    loaded->use_views(given.views, "--views");
    rows = open_rows(given, *loaded);
  });
  TrainedModel& model = loaded.value();
  if (model.imputer.empty()) {
    model.imputer = work.collective().from_root("fitting an imputer", [&] {
      Arrays fitted = fit_imputer_afterwards(model.settings, model.schema);
      tell(fmt::format("The model has no imputer, so one was fitted on {}. With impute.rows, training stores one.",
                       model.settings.data.file));
      return fitted;
    });
  }
  const FilledRows filled(model, model.imputer, given.request, rows.value());
  write_filled_views(filled, work, given.out);
  if (!work.is_root()) return 0;
  for (const std::string& text : filled.warnings()) warn(text);
  tell(fmt::format("Wrote {}, {} of {}, with {} filled in", given.out, counted(filled.rows(), "row"),
                   counted(filled.outputs().size(), "view"), counted(filled.filled_cells(), "cell")));
  return 0;
}

}  // namespace

Command impute_command() {
  const auto given = std::make_shared<ImputeArguments>();
  const std::vector<Option> options = given->for_rows(
      {{"--out", "FILE", "A .csv or .tsv table; or HDF5, with /<view> for each view and /ids", &given->out, true},
       {"--only", "A,B", "Write only these views", &given->request.only},
       {"--means", "", "Give a missing 0 or 1 as its probability", &given->request.means},
       force_option(given->force)});
  return {"impute", "Fill in missing cells and missing views.", options,
          [given] { return run_shared([&](const SharedWork& work) { return run_impute(*given, work); }); }};
}

}  // namespace manywing
