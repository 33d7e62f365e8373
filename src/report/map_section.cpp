// Draws the map. Radio buttons choose its colours, so the page needs no script.
#include <cmath>

#include "report/sections.h"

namespace manywing {
namespace {

constexpr float kWidth = 1000;
constexpr float kHeight = 720;
constexpr size_t kMostGroups = 60;

struct Place {
  float x;
  float y;
};

std::vector<Place> places_in_picture(const Matrix& points) {
  constexpr float kMargin = 0.04F;
  const Matrix by_axis = transposed(points.window());
  const auto [left, right] = std::ranges::minmax(by_axis.row(0));
  const auto [top, bottom] = std::ranges::minmax(by_axis.row(1));
  const auto share = [](float value, float low, float high) {
    return high > low ? kMargin + (1 - 2 * kMargin) * (value - low) / (high - low) : 0.5F;
  };
  std::vector<Place> places;
  for (size_t r = 0; r < points.rows(); ++r)
    places.push_back({kWidth * share(points(r, 0), left, right), kHeight * share(points(r, 1), top, bottom)});
  return places;
}

/// The place that has most others near it, since a group may lie in several pieces.
Place densest(std::span<const Place> places) {
  constexpr size_t kCompared = 150;
  constexpr float kNear = 40;
  const Groups sample = draw_rows(Key(0), places.size(), kCompared);
  const auto density = [&](std::uint32_t one) {
    float total = 0;
    for (const std::uint32_t other : sample)
      total += std::max(0.0F, kNear - std::hypot(places[one].x - places[other].x, places[one].y - places[other].y));
    return total;
  };
  return places[std::ranges::max(sample, {}, density)];
}

/// Whether a group has a fair share of the points around a place. If not, its name there would mislead.
bool stands_out(size_t group, Place place, std::span<const std::vector<Place>> members) {
  constexpr float kNear = 15;
  const auto around = [&](const std::vector<Place>& own) {
    return std::ranges::count_if(own, [&](Place one) { return std::hypot(one.x - place.x, one.y - place.y) < kNear; });
  };
  std::ptrdiff_t all = 0;
  for (const std::vector<Place>& own : members) all += around(own);
  return 4 * around(members[group]) >= all;
}

/// The names of the groups, but for those that are scattered or would cover an earlier one.
Html names_on_map(const Colouring& colouring, std::span<const std::vector<Place>> members) {
  constexpr float kLetter = 8;
  constexpr float kLineHeight = 20;
  constexpr size_t kLongest = 24;
  Html names;
  std::vector<std::pair<Place, float>> taken;
  for (size_t g = 0; g < members.size(); ++g) {
    if (members[g].empty()) continue;
    const float reach = kLetter * static_cast<float>(std::min(kLongest, colouring.names[g].size()) + 1) / 2;
    Place place = densest(members[g]);
    if (!stands_out(g, place, members)) continue;
    place.x = std::clamp(place.x, 2 * reach, kWidth - 2 * reach);
    const auto is_within = [&](float times) {
      return std::ranges::any_of(taken, [&](const auto& other) {
        return std::abs(other.first.x - place.x) < times * (reach + other.second) &&
               std::abs(other.first.y - place.y) < times * kLineHeight;
      });
    };
    if (is_within(1)) continue;
    // On a phone the letters take twice as much of the picture.
    names += tag(fmt::format("span class='name{}' style='left:{:.1f}%;top:{:.1f}%'", is_within(2.2F) ? " wide" : "",
                             100 * place.x / kWidth, 100 * place.y / kHeight),
                 colouring.names[g]);
    taken.emplace_back(place, reach);
  }
  return names;
}

/// The groups take turns, so that none is drawn over all others.
Html dots(std::span<const std::vector<Place>> members, const std::function<std::string(size_t)>& colour_of) {
  constexpr size_t kTurns = 8;
  Html paths;
  for (size_t turn = 0; turn < kTurns; ++turn) {
    for (size_t g = 0; g < members.size(); ++g) {
      std::string path;
      for (size_t i = kTurns - 1 - turn; i < members[g].size(); i += kTurns)
        path += fmt::format("M{:.0f} {:.0f}h0", members[g][i].x, members[g][i].y);
      if (!path.empty()) paths += tag(fmt::format("path stroke='{}' d='{}'", colour_of(g), path), {});
    }
  }
  return paths;
}

Html coloured_map(const Colouring& colouring, std::span<const Place> places) {
  const size_t groups = std::min(kMostGroups, colouring.names.size());
  std::vector<std::vector<Place>> members(groups + 1);
  for (size_t r = 0; r < places.size(); ++r)
    members[std::min<size_t>(groups, colouring.of_row[r])].push_back(places[r]);
  const auto colour_of = [&](size_t g) -> std::string {
    return g == groups            ? "#c9cdd3"
           : colouring.is_ordered ? shade(static_cast<double>(g) / std::max(1.0, static_cast<double>(groups) - 1))
                                  : colour(g);
  };
  Html legend;
  for (size_t g = 0; g < groups; ++g) legend += legend_entry(colouring.names[g], colour_of(g));
  if (!members.back().empty())
    legend += legend_entry(groups < colouring.names.size() ? "others" : "none", colour_of(groups));
  const bool is_named = colouring.title == "label" || colouring.title == "cluster";
  const double size = std::clamp(330 / std::sqrt(static_cast<double>(places.size())), 3.0, 11.0);
  const Html picture =
      tag(fmt::format("svg class='dots' viewBox='0 0 {} {}' stroke-width='{:.1f}' role='img'", kWidth, kHeight, size),
          dots(members, colour_of));
  return tag("figure", tag("div class='plane'",
                           picture + (is_named ? names_on_map(colouring, std::span(members).first(groups)) : Html())) +
                           tag("div", legend));
}

}  // namespace

Html map_section(const RowMap& map, size_t run_number) {
  const std::vector<Place> places = places_in_picture(map.points);
  Html choices;
  for (size_t i = 0; i < map.colourings.size(); ++i) {
    const std::string id = fmt::format("map{}-{}", run_number, i);
    choices +=
        Html::raw(fmt::format("<input type='radio' name='map{}' id='{}'{}>", run_number, id, i == 0 ? " checked" : ""));
    choices += tag(fmt::format("label for='{}'", id), "by " + map.colourings[i].title) +
               coloured_map(map.colourings[i], places);
  }
  const std::string rows = places.size() < map.all_rows ? fmt::format("{} of the {} rows", places.size(), map.all_rows)
                                                        : fmt::format("All {} rows", places.size());
  return section("Map of the embedding",
                 rows + ". Points that are close are neighbours, but distances between groups mean little.",
                 tag("div class='map'", choices));
}

}  // namespace manywing
