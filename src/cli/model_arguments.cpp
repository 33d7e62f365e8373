#include "cli/model_arguments.h"

#include "answers/row_warnings.h"
#include "answers/writer.h"
#include "data/schema/finder.h"
#include "data/schema/matching.h"
#include "storage/foreign_formats.h"
#include "tables/formats.h"
#include "tables/import.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

Dataset read_tables(ImportRequest request, const Words& files, std::vector<ArrayForm> known) {
  for (const std::string& file : files) {
    if (is_data_file(file))
      refuse("{} is a data file, which must be the only one. Put all arrays into that file.", file);
  }
  request.sources = files;
  std::erase_if(known, [](const ArrayForm& form) { return !form.is_wanted; });
  request.options.known = std::move(known);
  request.options.is_for_model = true;
  return Dataset(read_files(checked(std::move(request))));
}

void require_model(const std::string& path) {
  if (path.empty()) refuse("MODEL is required: a model, a checkpoint or a run folder. Put it before --data.");
}

void assume_date_order(const std::string& name, Schema& schema) {
  if (name.empty()) return;
  for (Encoding& view : schema.views) view.text.order = date_order_named(name);
}

}  // namespace

std::vector<Option> ModelArguments::around(const std::vector<Option>& own) {
  std::vector<Option> all{
      {"MODEL", "MODEL.h5", "A model, a checkpoint or a run folder", &model},
      {"--data", "FILE", "A data file, or any sources that import reads; by default, the training file", &data, false,
       true},
      {"--split", "NAME", "Its rows: train, validation, test or all. By default test, or else what the file has",
       &split},
      {"--dates", "dmy|mdy|ymd", "What comes first in dates whose column does not show it; by default, as in training",
       &dates}};
  all.insert(all.end(), own.begin(), own.end());
  all.push_back({"--allow-shift", "", "Answer even for rows that are grossly unlike the training rows", &allows_shift});
  std::ranges::copy(table_options(tables), std::back_inserter(all));
  return all;
}

std::vector<Option> ModelArguments::for_rows(std::vector<Option> own) {
  own.push_back({"--views", "A,B", "Use only these views; the file need not have the others", &views});
  return around(own);
}

Option ModelArguments::device_option() {
  return {"--device", "cpu|cuda", "Where the model embeds and searches; by default, on the processor", &device};
}

std::vector<Option> ModelArguments::for_searching(std::vector<Option> own) {
  own.push_back(device_option());
  own.push_back({"--query-views", "A,B", "Embed the queries from these views alone", &views});
  own.push_back({"--gallery-views", "A,B", "Embed the rows that are searched from these views alone", &gallery_views});
  return around(own);
}

Dataset ModelArguments::open(const Words& files, const TrainedModel& user, Purpose purpose) const {
  if (files.empty()) return Dataset::open(user.settings.data.file);
  if (files.size() == 1 && is_data_file(files[0])) return Dataset::open(files[0]);
  auto known = arrays_of_model(user.schema, user.settings.evaluate.relevance, purpose == Purpose::kMeasure);
  if (!user.schema.id_heading.empty()) known.push_back({"ids", {user.schema.id_heading}});
  return read_tables(tables, files, std::move(known));
}

Dataset ModelArguments::open_for(const std::string& array) const {
  if (data.size() == 1 && is_data_file(data[0])) return Dataset::open(data[0]);
  const std::vector<ArrayForm> wanted{{array, {}, 0, false, true}};
  return find_arrays(read_tables(tables, data, wanted), wanted);
}

Selection ModelArguments::select(const TrainedModel& user, const Dataset& opened, const std::string& name,
                                 Purpose purpose) const {
  Selection selection = user.select(opened, name, purpose);
  if (purpose == Purpose::kMeasure && !selection.training)
    selection.training = training_rows_elsewhere(selection.rows, user.settings, user.schema);
  if (gives_warnings) check_rows(user, selection, purpose, warn);
  return selection;
}

TrainedModel ModelArguments::load() const {
  require_model(model);
  TrainedModel loaded = load_model(model);
  loaded.allows_shift = allows_shift;
  loaded.use_device(device_named(device, "--device"), place_on_host);
  assume_date_order(dates, loaded.schema);
  if (!gives_warnings) return loaded;
  for (const std::string& text : warnings_of_loaded(loaded, model)) warn(text);
  return loaded;
}

std::optional<TrainedModel> ModelArguments::load_if_given() const {
  if (!model.empty()) return load();
  if (device_named(device, "--device") == Device::kCuda) refuse("--device cuda needs a MODEL.");
  return std::nullopt;
}

Pretrained ModelArguments::load_pretrained() const {
  require_model(model);
  Pretrained loaded = manywing::load_pretrained(model);
  loaded.model.allows_shift = allows_shift;
  assume_date_order(dates, loaded.model.schema);
  if (gives_warnings) {
    for (const std::string& text : loaded.warnings) warn(text);
    if (loaded.file != model_path(model)) tell(fmt::format("Using {}, from before fine-tuning", loaded.file.string()));
  }
  return loaded;
}

void ModelArguments::require_not_read(const std::string& out, const Settings& settings, const Dataset& opened) const {
  Words arrays{settings.evaluate.relevance};
  for (const ViewSettings& view : settings.views) arrays.insert(arrays.end(), {view.array, view.mask});
  for (const TaskSettings& task : settings.tasks) arrays.insert(arrays.end(), {task.array, task.mask});
  require_distinct(out, {model_path(model), opened.source().file()});
  for (const std::string& source : data) require_distinct(out, {file_of_source(source)});
  for (const std::string& name : Words{"train", "validation", "test", split}) {
    for (const std::string& array : arrays) require_distinct(out, {opened.file_of(name, array)});
  }
}

}  // namespace manywing
