#include "trained/model_file.h"

#include "config/write.h"
#include "imputation/imputer.h"
#include "similarity/harmony.h"

namespace manywing {
namespace {

void read_arrays_into(const Node& group, const std::string& prefix, Arrays& arrays) {
  for (const std::string& name : group.children()) {
    const Node child = group.open(name);
    if (child.is_group()) {
      read_arrays_into(child, prefix + name + "/", arrays);
    } else {
      arrays[prefix + name] = child.read_matrix();
    }
  }
}

/// "views.bow" is kept at "transforms/views/bow".
std::string path_of(const Encoding& encoding, const std::string& group = "transforms") {
  std::string path = encoding.key;
  path[path.find('.')] = '/';
  return group + "/" + path;
}

void write_text_coding(const TextCoding& text, const Node& group) {
  group.set_attribute("text", name_of(text.kind));
  if (text.kind == TextCoding::Kind::kTags) group.set_attribute("separator", std::string(1, text.separator));
  if (text.kind != TextCoding::Kind::kDates) return;
  group.set_attribute("date_order", name_of(text.order));
  group.write<double>("knots", text.dates.knots, {text.dates.knots.size()}, Stored::kFloat64);
  group.write<double>("periods", text.dates.periods, {text.dates.periods.size()}, Stored::kFloat64);
}

template <class Choice>
Choice read_choice(const Node& group, const std::string& attribute, Choice otherwise) {
  const Words names = names_of(otherwise);
  const std::string name = group.text_attribute(attribute).value_or(name_of(otherwise));
  require_one_of(group.file() + ": the attribute " + attribute, name, names);
  return static_cast<Choice>(std::ranges::find(names, name) - names.begin());
}

TextCoding read_text_coding(const Node& group) {
  using Kind = TextCoding::Kind;
  TextCoding text{read_choice(group, "text", group.has("vocabulary") ? Kind::kAsciiWords : Kind::kNone)};
  text.separator = group.text_attribute("separator").value_or("|")[0];
  text.order = read_choice(group, "date_order", DateOrder::kUnknown);
  if (text.kind == Kind::kDates)
    text.dates = {group.open("knots").read_all<double>(), group.open("periods").read_all<double>()};
  return text;
}

void write_encoding(const Encoding& encoding, const Node& root) {
  const Node group = root.create_group(path_of(encoding));
  group.set_attribute("columns", static_cast<std::int64_t>(encoding.columns));
  for (size_t i = 0; i < encoding.transforms.size(); ++i) {
    const Node step = group.create_group("steps/" + std::to_string(i));
    step.set_attribute("name", std::string(encoding.transforms[i].type->name));
    for (const auto& [name, values] : encoding.transforms[i].statistics) write_array(step, name, values.window());
  }
  for (size_t c = 0; c < encoding.classes.size(); ++c) {
    const auto& classes = encoding.classes[c];
    group.write<std::int64_t>("classes/" + std::to_string(c), classes, {classes.size()}, Stored::kInt64);
  }
  for (size_t c = 0; c < encoding.class_texts.size(); ++c)
    group.write_texts("class_texts/" + std::to_string(c), encoding.class_texts[c]);
  if (!encoding.names.empty()) group.write_texts("names", encoding.names);
  if (!encoding.headings.empty()) group.write_texts("headings", encoding.headings);
  if (!encoding.synonyms.empty()) group.write_texts("synonyms", encoding.synonyms);
  if (encoding.unpacks) group.set_attribute("unpacks", std::int64_t{1});
  if (!encoding.vocabulary.empty()) group.write_texts("vocabulary", encoding.vocabulary);
  if (encoding.is_coded_text()) write_text_coding(encoding.text, group);
  if (!encoding.marked.empty())
    group.write<std::int64_t>("marked", encoding.marked, {encoding.marked.size()}, Stored::kInt64);
  if (!encoding.offsets.empty())
    group.write<double>("offsets", encoding.offsets, {encoding.offsets.size()}, Stored::kFloat64);
  if (!encoding.batches.array.empty()) group.write_texts("batch_names", encoding.batches.names);
  for (const auto& [name, values] : encoding.batches.statistics)
    group.write("batches/" + name, values.flat(), {values.rows(), values.columns()}, Stored::kFloat32);
  for (const auto& [name, member] : kRangeArrays) {
    const std::vector<float>& values = encoding.ranges.*member;
    if (values.empty()) continue;
    root.write<float>(path_of(encoding, "ranges") + "/" + name, values, {values.size()}, Stored::kFloat32);
  }
}

void read_batch_effects(const Node& group, Encoding& view) {
  view.batches.names = group.open("batch_names").read_texts();
  view.batches.statistics = read_arrays(group.open("batches"));
  if (!are_batch_effects(view.batches.statistics, view.batches.names.size(), view.width() - view.marked.size()))
    refuse("{}/batches does not fit that view.", group.where());
}

void read_encoding(const Node& root, Encoding& encoding) {
  const Node group = root.open(path_of(encoding));
  encoding.columns = static_cast<size_t>(group.integer_attribute("columns").at(0));
  for (size_t i = 0; i < encoding.transforms.size(); ++i) {
    encoding.transforms[i].statistics = read_arrays(group.open("steps/" + std::to_string(i)));
  }
  for (size_t c = 0; group.has("classes") && c < encoding.columns; ++c) {
    encoding.classes.push_back(group.open("classes/" + std::to_string(c)).read_all<std::int64_t>());
  }
  for (size_t c = 0; group.has("class_texts") && c < encoding.columns; ++c)
    encoding.class_texts.push_back(group.open("class_texts/" + std::to_string(c)).read_texts());
  if (group.has("names")) encoding.names = group.open("names").read_texts();
  if (group.has("vocabulary")) encoding.vocabulary = group.open("vocabulary").read_texts();
  const bool has_pairs = encoding.text.has_pairs;
  encoding.text = read_text_coding(group);
  encoding.text.has_pairs = has_pairs;
  if (group.has("marked")) encoding.marked = group.open("marked").read_all<std::int64_t>();
  if (group.has("offsets")) encoding.offsets = group.open("offsets").read_all<double>();
  for (const auto& [name, member] : kRangeArrays) {
    const std::string path = path_of(encoding, "ranges") + "/" + name;
    if (root.has(path)) encoding.ranges.*member = root.open(path).read_all<float>();
  }
  if (group.has("headings")) {
    encoding.headings = group.open("headings").read_texts();
  } else if (encoding.classes.empty() && !encoding.is_coded_text()) {
    encoding.headings = encoding.names;  // Before version 3, these are all that a model knows.
  }
  if (group.has("synonyms")) encoding.synonyms = group.open("synonyms").read_texts();
  if (!encoding.synonyms.empty() && encoding.synonyms.size() != encoding.headings.size())
    refuse("{}/synonyms must have a name for each heading.", group.where());
  encoding.unpacks = !group.integer_attribute("unpacks").empty();
  if (!encoding.batches.array.empty()) read_batch_effects(group, encoding);
}

void write_provenance(const TrainedModel& model, const Node& group) {
  Words arrays;
  std::vector<std::int64_t> fingerprints;
  for (const auto& [name, fingerprint] : model.schema.fingerprints) {
    arrays.push_back(name);
    fingerprints.push_back(static_cast<std::int64_t>(fingerprint));
  }
  group.set_attribute("epoch", static_cast<std::int64_t>(model.epoch));
  group.set_attribute("id_heading", model.schema.id_heading);
  group.write_texts("arrays", arrays);
  group.write<std::int64_t>("fingerprints", fingerprints, {fingerprints.size()}, Stored::kInt64);
  std::vector<std::uint8_t> uses;
  for (const RowUse use : model.schema.row_uses) uses.push_back(static_cast<std::uint8_t>(use));
  if (!uses.empty()) group.write<std::uint8_t>("row_uses", uses, {uses.size()}, Stored::kUint8);
  const std::vector<std::uint8_t>& folds = model.schema.row_folds;
  if (!folds.empty()) group.write<std::uint8_t>("row_folds", folds, {folds.size()}, Stored::kUint8);
  const std::vector<std::int64_t>& marks = model.schema.row_marks;
  if (!marks.empty()) group.write<std::int64_t>("row_marks", marks, {marks.size()}, Stored::kInt64);
  group.write_texts("inherited", model.inherited);
  group.write_texts("config_keys", {model.settings.config_keys.begin(), model.settings.config_keys.end()});
  const Node chosen = group.create_group("chosen");
  for (const auto& [name, value] : model.chosen) chosen.write<double>(name, {&value, 1}, {}, Stored::kFloat64);
}

std::vector<RowUse> read_row_uses(const Node& array) {
  std::vector<RowUse> uses;
  for (const std::uint8_t number : array.read_all<std::uint8_t>()) {
    if (uses.emplace_back(static_cast<RowUse>(number)) > RowUse::kTest)
      refuse("{} must hold 0, 1 or 2.", array.where());
  }
  return uses;
}

void read_provenance(const Node& group, TrainedModel& model) {
  const Words arrays = group.open("arrays").read_texts();
  const auto fingerprints = group.open("fingerprints").read_all<std::int64_t>();
  for (size_t i = 0; i < arrays.size(); ++i) {
    // Before version 5, these labels were listed even where a falling rate kept them from choosing an epoch.
    if (arrays[i].ends_with(" (evaluate.relevance)") && !model.settings.selects_by_retrieval()) continue;
    model.schema.fingerprints[arrays[i]] = static_cast<std::uint64_t>(fingerprints.at(i));
  }
  const Words config_keys = group.has("config_keys") ? group.open("config_keys").read_texts() : Words();
  model.settings.config_keys = {config_keys.begin(), config_keys.end()};
  model.epoch = static_cast<size_t>(group.integer_attribute("epoch").at(0));
  model.schema.id_heading = group.text_attribute("id_heading").value_or("");
  if (group.has("row_uses")) model.schema.row_uses = read_row_uses(group.open("row_uses"));
  if (group.has("row_folds")) model.schema.row_folds = group.open("row_folds").read_all<std::uint8_t>();
  if (group.has("row_marks")) model.schema.row_marks = group.open("row_marks").read_all<std::int64_t>();
  model.inherited = group.open("inherited").read_texts();
  const Node chosen = group.open("chosen");
  for (const std::string& name : chosen.children())
    model.chosen.emplace_back(name, chosen.open(name).read_all<double>().at(0));
}

void read_thresholds(const Node& group, TrainedModel& model) {
  for (size_t t = 0; t < model.settings.tasks.size(); ++t) {
    const TaskSettings& task = model.settings.tasks[t];
    if (!group.has(task.name)) continue;
    const auto values = group.open(task.name).read_all<float>();
    const size_t count = 2 + (task.threshold == ThresholdRule::kBalanced ? model.schema.tasks[t].width() : 0);
    if (values.size() != count) refuse("{}:/thresholds/{} must hold {} numbers.", group.file(), task.name, count);
    model.thresholds[task.name] = {values[0], values[1], {values.begin() + 2, values.end()}};
  }
}

/// Imported data moves with its run folder, which is that of the model or above that of a checkpoint.
std::string current_place_of(const std::string& data_file, const fs::path& model_file) {
  if (fs::path(data_file).filename() != kImportedFile) return data_file;
  const fs::path folder = fs::absolute(model_file).parent_path();
  const fs::path own = (folder.filename() == "checkpoints" ? folder.parent_path() : folder) / kImportedFile;
  return fs::exists(own) ? own.string() : data_file;
}

}  // namespace

const FileKind kModelFile{"a model", [](const fs::path& path) { return has_format(path, kModelFormat); }};

void write_array(const Node& group, const std::string& name, ConstWindow values) {
  const bool is_vector = values.rows == 1 && !name.ends_with("weight");
  group.write(name, values.flat(), is_vector ? Shape{values.columns} : Shape{values.rows, values.columns},
              Stored::kFloat32);
}

void write_parameters(const Parameters& parameters, const Node& group) {
  for (const auto& [path, parameter] : parameters) write_array(group, path, parameter.values());
}

Arrays read_arrays(const Node& group) {
  Arrays arrays;
  read_arrays_into(group, "", arrays);
  return arrays;
}

void write_model(const TrainedModel& model, const Node& root) {
  write_description(model, root);
  write_parameters(model.parameters, root.create_group("parameters"));
  for (const auto& [path, values] : model.imputer) write_array(root, "imputer/" + path, values.window());
}

void write_description(const TrainedModel& model, const Node& root) {
  root.write_text("config", to_toml(model.settings));
  root.write_texts("view_order", names_in(model.settings.views));
  for (const Encoding& view : model.schema.views) write_encoding(view, root);
  for (const Encoding& task : model.schema.tasks) write_encoding(task, root);
  const Node thresholds = root.create_group("thresholds");
  for (const auto& [task, threshold] : model.thresholds) {
    std::vector<float> values{threshold.factor, threshold.exponent};
    values.insert(values.end(), threshold.label_factors.begin(), threshold.label_factors.end());
    thresholds.write<float>(task, values, {values.size()}, Stored::kFloat32);
  }
  write_provenance(model, root.create_group("training"));
}

TrainedModel read_model(const Node& root) {
  TrainedModel model = read_description(root);
  model.parameters = read_parameters(root, model);
  if (!root.has("imputer")) return model;
  model.imputer = read_arrays(root.open("imputer"));
  if (!is_imputer(model.imputer, model.schema)) refuse("{}:/imputer does not fit the file's views.", root.file());
  return model;
}

Parameters read_parameters(const Node& root, const TrainedModel& described) {
  Parameters parameters(read_arrays(root.open("parameters")));
  for (const ParameterShape& shape : described.shapes()) {
    if (!parameters.fits(shape)) {
      refuse("{}:/parameters/{} is not {} x {}, as the file's config says.", root.file(), shape.path(), shape.rows,
             shape.columns);
    }
  }
  return parameters;
}

TrainedModel read_description(const Node& root) {
  require_readable_version(root, kModelFormat);
  require_readable_version(root, kCheckpointFormat);
  TrainedModel model(stored_settings({root.open("config").read_text(), root.file(), {}}));
  model.settings.data.file = current_place_of(model.settings.data.file, root.file());
  for (Encoding& view : model.schema.views) read_encoding(root, view);
  for (Encoding& task : model.schema.tasks) read_encoding(root, task);
  read_thresholds(root.open("thresholds"), model);
  read_provenance(root.open("training"), model);
  if (root.has("inherited")) model.inherited_values = Parameters(read_arrays(root.open("inherited")));
  return model;
}

void save_model(const TrainedModel& model, const fs::path& path) {
  SealedWriter(path, kModelFormat, [&](const Node& root) { write_model(model, root); }).commit();
}

void save_model_safely(const TrainedModel& model, const fs::path& path) {
  if (!kModelFile.may_replace(path)) refuse("{} is not a model, and would be lost. Give another name.", path.string());
  save_model(model, path);
}

fs::path model_path(const fs::path& file_or_run) {
  return fs::is_directory(file_or_run) ? file_or_run / "model.h5" : file_or_run;
}

Words warnings_of_loaded(const TrainedModel& model, const fs::path& file_or_run) {
  Words warnings;
  const bool is_run = fs::is_directory(file_or_run) && fs::exists(file_or_run / "log.jsonl");
  if (is_run && !fs::exists(file_or_run / "metrics.json"))
    warnings.push_back(file_or_run.string() + " has not finished, so its model.h5 may be from an earlier end.");
  if (const auto warning = model.precision_warning()) warnings.push_back(*warning);
  return warnings;
}

TrainedModel load_model(const fs::path& path) { return read_model(open_sealed(model_path(path))); }

}  // namespace manywing
