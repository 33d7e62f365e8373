#include "nuswide/tree.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "nuswide/text_table.h"

namespace manywing {
namespace {

namespace fs = std::filesystem;

bool same_content(const fs::path& a, const fs::path& b) {
  if (fs::equivalent(a, b)) return true;
  std::ifstream first(a, std::ios::binary);
  std::ifstream second(b, std::ios::binary);
  return std::equal(std::istreambuf_iterator(first), {}, std::istreambuf_iterator(second), {});
}

}  // namespace

NuswideTree::NuswideTree(const std::vector<fs::path>& folders, std::optional<NuswideEdition> edition) {
  std::set<fs::path> visited;
  for (const fs::path& folder : folders) {
    if (!fs::exists(folder)) refuse("{} does not exist.", folder.string());
    if (!fs::is_directory(folder))
      refuse("{} is not a folder. Unpack the NUS-WIDE archives, and give the folder that holds them.", folder.string());
    using Options = fs::directory_options;
    for (fs::recursive_directory_iterator
             entry(folder, Options::follow_directory_symlink | Options::skip_permission_denied),
         end;
         entry != end; ++entry) {
      std::error_code broken_link;
      if (entry->is_regular_file(broken_link)) files_.emplace(lower(entry->path().filename().string()), entry->path());
      // Links may form a circle.
      if (entry->is_directory(broken_link) && !visited.insert(fs::canonical(entry->path())).second)
        entry.disable_recursion_pending();
    }
  }
  const auto has = [&](bool lite) {
    return std::ranges::any_of(files_, [&](const auto& file) {
      const std::string& name = file.first;
      const bool is_data =
          name.find("normalized_") != std::string::npos || name.starts_with(lite ? "lite_" : "labels_");
      return is_data && (name.find("lite_") != std::string::npos) == lite;
    });
  };
  edition_ = edition.value_or(has(true) && !has(false) ? NuswideEdition::kLite : NuswideEdition::kFull);
}

std::optional<fs::path> NuswideTree::find(const std::string& name) const {
  const auto [first, end] = files_.equal_range(lower(name));
  if (first == end) return std::nullopt;
  for (auto other = std::next(first); other != end; ++other) {
    if (same_content(first->second, other->second)) continue;
    refuse("{} and {} differ. Give only the folders that belong together.", first->second.string(),
           other->second.string());
  }
  return first->second;
}

NuswideFiles NuswideTree::either(const std::string& pattern, const std::string& unsplit) const {
  const auto named = [&](const char* split) { return std::string(pattern).replace(pattern.find("{}"), 2, split); };
  const auto train = find(named("Train"));
  const auto test = find(named("Test"));
  if (train && test) return {{*train, *test}};
  if (const auto all = find(unsplit)) return {{*all}};
  if (train || test)
    refuse("{} is there, but {} is missing.", (train ? *train : *test).string(), named(train ? "Test" : "Train"));
  return {};
}

NuswideFiles NuswideTree::features(const std::string& stem) const {
  if (edition_ == NuswideEdition::kLite) return either("Normalized_" + stem + "_Lite_{}.dat");
  return either("{}_Normalized_" + stem + ".dat", "Normalized_" + stem + ".dat");
}

NuswideFiles NuswideTree::words() const {
  if (edition_ == NuswideEdition::kFull) return either("BoW_{}_int.dat", "BoW_int.dat");
  // Most copies of Lite have no bag of words, and its name in the others is not fixed.
  const auto found = std::ranges::find_if(files_, [](const auto& file) {
    const auto holds = [&](const char* part) { return file.first.find(part) != std::string::npos; };
    return holds("bow") && holds("lite") && holds("train") && !file.first.starts_with('.') &&
           file.first.ends_with(".dat");
  });
  if (found == files_.end()) return {};
  return either(std::string(found->first).replace(found->first.find("train"), 5, "{}"));
}

NuswideFiles NuswideTree::tags() const {
  return edition_ == NuswideEdition::kLite ? either("Lite_Tags1k_{}.txt") : either("{}_Tags1k.dat", "AllTags1k.txt");
}

NuswideFiles NuswideTree::labels(const std::string& concept_name) const {
  const std::string stem = "Labels_" + concept_name;
  return edition_ == NuswideEdition::kLite ? either("Lite_" + stem + "_{}.txt")
                                           : either(stem + "_{}.txt", stem + ".txt");
}

NuswideFiles NuswideTree::image_lists() const {
  if (edition_ == NuswideEdition::kLite) return either("{}_imageOutPutFileList.txt");
  // One list without the other, as some copies have it, is of no use and does no harm.
  const bool has_both = find("TrainImagelist.txt") && find("TestImagelist.txt");
  return has_both || find("Imagelist.txt") ? either("{}Imagelist.txt", "Imagelist.txt") : NuswideFiles();
}

std::vector<std::string> NuswideTree::concepts() const {
  const std::string prefix = edition_ == NuswideEdition::kLite ? "lite_labels_" : "labels_";
  std::set<std::string> found;
  for (const auto& [name, path] : files_) {
    if (!name.starts_with(prefix) || !name.ends_with(".txt")) continue;
    found.insert(name.substr(prefix.size(), name.find_first_of("_.", prefix.size()) - prefix.size()));
  }
  const auto list = found.empty() ? std::nullopt : find("Concepts81.txt");
  if (!list) return {found.begin(), found.end()};
  TextTable table(*list);
  std::vector<std::string> names = table.texts();
  for (std::size_t row = 0; row < names.size(); ++row) {
    if (found.erase(lower(names[row])) == 0)
      refuse("{} names the concept \"{}\", which has no label files or is named twice.", table.where(row), names[row]);
  }
  if (!found.empty())
    refuse("{} does not name the concept \"{}\", which has label files.", table.name(), *found.begin());
  return names;
}

}  // namespace manywing
