#include "data/schema/schema.h"

#include <numeric>

#include "core/errors.h"
#include "core/text.h"

namespace manywing {
namespace {

using Effect = TransformType::Effect;

Words coded_names(const Encoding& encoding) {
  const UnitCoding& coding = *encoding.coding()->type->coding;
  Words names;
  for (const std::string& suffix : coding.suffixes) {
    for (size_t c = 0; c < encoding.columns; c += coding.columns)
      names.push_back((encoding.headings.empty() ? fmt::format("#{}", c) : encoding.headings[c]) + suffix);
  }
  return names;
}

/// Offsets need a view whose values lie around a centre. Categories, dates and flags are left as they are.
void plan_correction(const Settings& settings, std::vector<Encoding>& views) {
  for (size_t v = 0; v < views.size(); ++v) {
    Encoding& view = views[v];
    if (view.is_projected() || (!view.keeps_zeros() && view.coding() == nullptr)) {
      view.batches.array = settings.data.batch_key;
    } else if (settings.views[v].type == ViewType::kReal || settings.views[v].domain() == Domain::kCount) {
      refuse("data.batch_key cannot correct {}. Put \"standardize\" or \"denoise:64\" into its transform.", view.key);
    }
  }
  if (std::ranges::all_of(views, [](const Encoding& view) { return view.batches.array.empty(); }))
    refuse("data.batch_key has no view to correct: that takes numbers, counts, text or many flags. Remove it.");
}

}  // namespace

Encoding Encoding::as_written() const {
  Encoding written = *this;
  written.text = {};
  written.vocabulary.clear();
  written.columns = std::max<size_t>(1, headings.size());
  return written;
}

std::vector<size_t> Encoding::groups() const {
  if (coding() != nullptr) return {columns / coding()->type->coding->columns};
  if (classes.empty()) return {columns + marked.size()};
  std::vector<size_t> widths;
  for (const auto& group : classes) widths.push_back(group.size());
  return widths;
}

size_t Encoding::width() const {
  size_t result = read_width();
  for (const Transform& step : transforms) result = step.width_after(result);
  return result + marked.size();
}

size_t Encoding::read_width() const {
  if (classes.empty()) return columns;
  const std::vector<size_t> widths = groups();
  return std::accumulate(widths.begin(), widths.end(), size_t{0});
}

std::vector<std::string> Encoding::column_names() const {
  std::vector<std::string> all = names;
  for (size_t c = 0; is_projected() && c + marked.size() < width(); ++c) all.push_back(fmt::format("#{}", c));
  for (size_t c = 0; c < columns && names.empty() && !is_projected(); ++c) {
    if (classes.empty()) all.push_back(fmt::format("#{}", c));
    for (size_t i = 0; !classes.empty() && i < classes[c].size(); ++i)
      all.push_back(fmt::format("{}={}", columns == 1 ? array : fmt::format("#{}", c),
                                classes[c][i] == kMissingClass ? "missing" : std::to_string(classes[c][i])));
  }
  if (coding() != nullptr) all = coded_names(*this);
  for (const std::int64_t c : marked)
    all.push_back((headings.empty() ? fmt::format("#{}", c) : headings[c]) + " missing");
  return all;
}

Domain Encoding::file_domain() const {
  if (coding() != nullptr) return domain;
  for (const Transform& step : transforms) {
    if (step.type->effect != Effect::kKeepsSign) return Domain::kReal;
    if (step.type->needs_nonnegative && domain != Domain::kBinary) return Domain::kCount;
  }
  return domain;
}

bool Encoding::holds_labels() const {
  return domain == Domain::kLabels || domain == Domain::kClass || domain == Domain::kRanking ||
         domain == Domain::kCategories;
}

bool Encoding::holds_amounts() const {
  if (is_coded_text() || (!transforms.empty() && transforms[0].type->effect == Effect::kMakesBinary)) return false;
  return file_domain() == Domain::kReal || file_domain() == Domain::kCount;
}

std::string Encoding::shown_column(size_t column) const {
  return !is_coded_text() && !headings.empty() ? shown(headings[column]) : std::to_string(column);
}

bool Encoding::keeps_zeros() const {
  for (const Transform& step : transforms) {
    if (step.type->effect == Effect::kProjects) break;  // It takes sparse rows.
    if (step.type->effect == Effect::kMakesSigned || step.type->effect == Effect::kCodes) return false;
  }
  return true;
}

bool Encoding::reads_like(const Encoding& other) const {
  const auto same = [](const Transform& a, const Transform& b) {
    return a.type == b.type && a.columns == b.columns && a.statistics == b.statistics;
  };
  return array == other.array && mask == other.mask && domain == other.domain && missing == other.missing &&
         columns == other.columns && headings == other.headings && vocabulary == other.vocabulary &&
         text == other.text && offsets == other.offsets && batches.array == other.batches.array &&
         std::ranges::equal(transforms, other.transforms, same);
}

Schema::Schema(const Settings& settings) {
  for (const ViewSettings& view : settings.views) views.push_back(plan_view(view, settings.is_network()));
  for (const TaskSettings& task : settings.tasks) {
    tasks.push_back(plan_encoding("tasks." + task.name, task, name_of(task.type), task.domain()));
    tasks.back().is_ordered = task.type == TaskType::kOrdinal;
    tasks.back().reads_array = task.reads_array();
  }
  if (!settings.data.batch_key.empty()) plan_correction(settings, views);
}

std::vector<Encoding> Schema::unwhitened_views() const {
  const auto whitens = [](const Transform& step) { return step.type->projection == &kWhitening; };
  std::vector<Encoding> result = views;
  for (Encoding& view : result) {
    view.transforms.erase(std::ranges::find_if(view.transforms, whitens), view.transforms.end());
    view.batches = {};
  }
  return result;
}

Encoding plan_encoding(const std::string& key, const ArraySettings& settings, const std::string& type_name,
                       Domain domain, const std::string& coding) {
  Encoding encoding;
  encoding.key = key;
  encoding.array = settings.array;
  encoding.mask = settings.mask;
  encoding.domain = domain;
  encoding.missing = settings.missing;
  encoding.exclude = settings.exclude;
  encoding.most_words = settings.words;
  if (settings.words > 0) encoding.text.kind = TextCoding::Kind::kWords;
  if (settings.words > 0 && (encoding.holds_labels() || !coding.empty()))
    refuse("{}.words gives counts, which the type \"{}\" cannot hold. Use a type for counts.", key, type_name);
  if (!coding.empty()) {
    if (!settings.transform.empty())
      refuse("{}.transform must be empty: the type \"{}\" prepares its values itself.", key, type_name);
    encoding.transforms.push_back(plan_coding(coding));
  }
  bool is_signed = false;
  for (const std::string& name : settings.transform) {
    const TransformType& type = *encoding.transforms.emplace_back(plan_transform(name, key + ".transform")).type;
    if (type.needs_nonnegative && is_signed) {
      refuse(
          "{}.transform: \"{}\" cannot take the negative values that \"standardize\" or a projection gives. Put it "
          "first.",
          key, name);
    }
    if (type.effect != Effect::kKeepsSign) is_signed = type.effect != Effect::kMakesBinary;
  }
  if (encoding.holds_labels() && !encoding.transforms.empty()) {
    refuse("{}.transform must be empty: the type \"{}\" takes its labels as they are.", key, type_name);
  }
  if (is_signed && domain != Domain::kReal && domain != Domain::kSide) {
    refuse(
        "{}.transform gives negative values, which the type \"{}\" cannot hold. Remove \"standardize\" and any "
        "projection, or use the type \"real\".",
        key, type_name);
  }
  return encoding;
}

void plan_text_coding(const ViewSettings& view, Encoding& encoding) {
  encoding.text.has_pairs = view.word_pairs;
  if (view.word_pairs && view.words == 0)
    refuse("{}.word_pairs is for free text, which has `words`. Remove it.", encoding.key);
  if (view.type != ViewType::kDate && view.type != ViewType::kTags) return;
  if (view.words > 0)
    refuse("{}.words is for free text, and not for the type \"{}\".", encoding.key, name_of(view.type));
  encoding.text.kind = view.type == ViewType::kDate ? TextCoding::Kind::kDates : TextCoding::Kind::kTags;
  encoding.text.order = view.dates;
}

Encoding plan_view(const ViewSettings& view, bool is_network) {
  const std::string key = "views." + view.name;
  const bool is_free = is_network && (view.type == ViewType::kCount || view.domain() == Domain::kBinary);
  const bool is_made_real = is_free && std::ranges::any_of(view.transform, [&](const std::string& name) {
                              const Effect effect = plan_transform(name, key + ".transform").type->effect;
                              return effect == Effect::kMakesSigned || effect == Effect::kProjects;
                            });
  Encoding encoding = plan_encoding(key, view, name_of(view.type), is_made_real ? Domain::kReal : view.domain(),
                                    traits_of(view.type).coding);
  plan_text_coding(view, encoding);
  // These steps are for long tails, in which far values are to be expected and do little harm.
  const std::string first = view.transform.empty() ? "" : view.transform.front();
  encoding.ranges.are_counts = view.domain() == Domain::kCount || first == "log1p";
  if (encoding.ranges.are_counts || first == "sqrt" || first == "unskew") encoding.ranges.reach = Ranges::kLongReach;
  return encoding;
}

}  // namespace manywing
