#pragma once

#include <mutex>

#include "base/stopwatch.hpp"
#include "engine/pacer.hpp"
#include "search/proof/descent.hpp"
#include "search/search.hpp"

namespace sunder {

/// Lets a device walk the stretches of a proof in which its bounds rule out little. Threads share
/// it.
class WideEnds {
 public:
  /// Whether a GPU gives this query's very scores, and compiles it quickly.
  static bool suits(const search::Query& query);

  WideEnds(Device& device, search::Query query, search::Incumbents& incumbents, int64_t keep);

  /// As Descent::search.
  bool search(search::Descent& descent, search::Subtrees& run, const Stopwatch& clock,
              double seconds);
  /// Walks the front of the run, and takes that off. Returns whether it was all. One thread at a
  /// time.
  bool walk(search::Subtrees& run);

 private:
  Device& device_;
  search::Query query_;
  search::Incumbents& incumbents_;
  int64_t keep_;
  std::mutex busy_;
  std::unique_ptr<search::Searcher> searcher_;  ///< compiled when it is first needed
  Pacer pacer_{1};
};

}  // namespace sunder
