#include "search/search.hpp"

#include <algorithm>

#include "search/gpu/source.hpp"

namespace sunder::search {
namespace {

void join_neighbours(std::vector<MatchSpan>& spans) {
  std::vector<MatchSpan> joined;
  for (const MatchSpan& span : spans) {
    if (joined.empty() || joined.back().positions.end != span.positions.begin) {
      joined.push_back(span);
    } else {
      joined.back().positions.end = span.positions.end;
      joined.back().matches += span.matches;
    }
  }
  spans = std::move(joined);
}

}  // namespace

PartialResult Searcher::search(const Window& window, Interval positions, Request request) {
  PartialResult all;
  for (Interval rest = positions; !rest.empty() && !all.fault;) {
    const Segment segment = window.segment(rest);
    all.merge(search_segment(segment, request), request.keep);
    join_neighbours(all.spans);
    rest.begin = segment.positions.end;
    if (all.spans.empty() || all.spans[0].positions != Interval{positions.begin, rest.begin}) break;
    request.cutoff = stricter(request.cutoff, cutoff_of(all.best, request.keep));
  }
  return all;
}

std::vector<int64_t> Searcher::first_matches(Interval positions, int64_t most) {
  MatchBitmap bitmap(positions);
  // Without a filter a GPU's kernels count no matches, and so would set no bit.
  if (query_.graph.is(query_.where, 1)) {
    bitmap.set(positions);
  } else {
    search(positions, {.bitmap = &bitmap});
  }
  return bitmap.first(most);
}

std::unique_ptr<Searcher> make_searcher(Device& device, Query& query) {
  if (query.list) return make_list_searcher(device, query);
  if constexpr (has_cuda) {
    if (device.is_gpu()) return gpu::make_searcher(device, query);
  }
  return cpu::make_searcher(device, query);
}

std::string cuda_source(Query query) {
  if (query.list) return gpu::evaluation_program(query, query.roots()).source;
  const Plan plan(query);
  return gpu::search_program(query, plan, gpu::ThreadMapping(query, plan, 90)).source;
}

bool calls_helpers(const Graph& graph, const std::vector<Id>& terms) {
  return std::ranges::any_of(graph.needed_with_bodies(terms),
                             [&](Id id) { return graph[id].op == formula::Op::helper; });
}

std::vector<Word> evaluate([[maybe_unused]] Device& device, const Query& query,
                           const std::vector<Id>& terms, const std::vector<int64_t>& tuples) {
  if constexpr (has_cuda) {
    if (!tuples.empty() && calls_helpers(query.graph, terms)) {
      return gpu::evaluate(device, query, terms, tuples);
    }
  }
  return reference::evaluate(query, terms, tuples);
}

}  // namespace sunder::search
