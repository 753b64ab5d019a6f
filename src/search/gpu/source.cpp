// Writes a query as CUDA: a nest of loops over the suffix, with each term hoisted to the loop of
// the deepest item that it reads, and a test of the node's bounds at the top of each loop.
//
// Terms are moved but never reassociated or contracted, so they have the same bits as on the CPU.
// The two innermost loops are exchanged and blocked where that keeps table reads in registers.

#include "search/gpu/source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formula/backends/emitter.hpp"

namespace sunder::search::gpu {
namespace {

using fmt::format;
using formula::Emitter;

constexpr std::string_view portable_text =
#include "embedded/portable.hpp"
    ;
constexpr std::string_view launch_text =
#include "embedded/launch.hpp"
    ;
constexpr std::string_view thread_text =
#include "embedded/thread.cuh"
    ;
constexpr std::string_view bit_tiles_text =
#include "embedded/bit_tiles.cuh"
    ;
constexpr std::string_view skeleton_text =
#include "embedded/skeleton.cuh"
    ;

std::string places_array(std::string_view name, const TupleTree& tree) {
  std::string rows;
  for (const Place& place : tree.places()) {
    rows += format("{{Place::Kind({}), {}, {}, {}, {}L, {}L, {}L, {}L}},\n", int{place.kind},
                   place.first, place.length, place.step, place.largest, place.weight, place.gaps,
                   place.row);
  }
  return format("constexpr Place {}[] = {{\n{}{{}}}};\n", name, rows);
}

/// Writes score_tuple() and walk_suffixes(). In the code, `t` is the Thread of thread.cuh.
class Writer {
 public:
  Writer(const Query& query, const Plan& plan, const ThreadMapping& mapping)
      : query_(query),
        graph_(query.graph),
        tree_(query.window.tree()),
        plan_(plan),
        mapping_(mapping),
        last_(tree_.size() - 1),
        terms_(graph_.needed(all_roots())),
        emitter_(graph_, terms_, query.helpers) {}

  Program program() const {
    constexpr int longest_unrolled = 48;
    std::vector<Word> tables = emitter_.packed_tables();
    const bool is_narrow = std::ranges::all_of(
        tree_.places(), [](const Place& place) { return place.largest < INT32_MAX / 2; });
    std::string code = format(
        "using namespace search;\nusing namespace search::gpu;\nusing Item = {};\nusing Objective "
        "= "
        "{};\n"
        "constexpr int length = {}, prefix_length = {}, outer_length = {}, bins = {};\n"
        "constexpr bool is_grouped = {};\nconstexpr long table_words = {};\n",
        is_narrow ? "int" : "long", emitter_.type(query_.objective), tree_.size(),
        mapping_.prefix_length(), mapping_.outer().size(), query_.bins(), mapping_.is_grouped(),
        tables.size());
    code += format(
        "constexpr bool has_tiles = {};\nconstexpr int walk_threads = {}, walk_blocks = {};\n",
        mapping_.tiles().has_value(), mapping_.walk_threads(), mapping_.walk_blocks());
    code += places_array("places", tree_) + places_array("outer_places", mapping_.outer()) +
            places_array("head_places", mapping_.head()) + std::string(thread_text);
    code += function("score_tuple", tree_.size(),
                     emitter_.define(graph_.needed(query_.roots())) + single_leaf());
    if (mapping_.has_suffixes()) {
      const std::optional<BitTiles>& tiles = mapping_.tiles();
      if (tiles) code += tiles->constants() + std::string(bit_tiles_text);
      code += "#define SUNDER_HAS_SUFFIXES\n" +
              function("walk_suffixes", mapping_.prefix_length(),
                       tiles ? prefix_and_tiles(*tiles) : prefix_and_suffixes());
    }
    return {format("#define SUNDER_INLINE __forceinline__\n"
                   "#define SUNDER_EACH_PLACE _Pragma(\"unroll{}\")\n{}{}{}",
                   tree_.size() <= longest_unrolled ? "" : " 1", portable_text, launch_text,
                   emitter_.program(code + std::string(skeleton_text))),
            std::move(tables)};
  }

 private:
  std::vector<Id> all_roots() const {
    std::vector<Id> roots = query_.roots();
    for (int level = mapping_.prefix_length() - 1; level < last_; ++level) {
      std::ranges::copy(plan_.bounds[level].terms(), std::back_inserter(roots));
    }
    return roots;
  }

  std::string name(Id id) const { return emitter_.name(id); }
  std::string item(int level) const { return name(query_.items[level]); }
  std::string set_item(int level, const std::string& value) const {
    return format("const {} {} = t.c[{}] = {};\n", emitter_.type(query_.items[level]), item(level),
                  level, value);
  }

  template <class Predicate>
  std::string define_if(const std::vector<Id>& terms, Predicate wanted) const {
    std::string code;
    for (const Id id : terms) code += wanted(id) ? emitter_.define(id) : "";
    return code;
  }
  std::string define_level(int level) const {
    return define_if(terms_, [&](Id id) { return level_of(graph_, id) == level; });
  }

  std::string function(std::string_view title, int known, const std::string& body) const {
    std::string items;
    for (int level = 0; level < known; ++level) items += set_item(level, format("t.c[{}]", level));
    return format("SUNDER_INLINE void {}(Thread<{}>& t, Tables tables) {{\n{}{}}}\n", title, known,
                  items, body);
  }

  std::string tally() const {
    if (!query_.scores_all()) return "";
    return format("t.tally({});\n", name(query_.edges.empty() ? query_.objective : query_.score));
  }
  /// Without a filter the host knows the count.
  std::string count(const std::string& matches) const {
    return graph_.is(query_.where, 1) ? "" : format("t.matched += {};\n", matches);
  }

  std::string single_leaf() const {
    return format("if ({0}) t.fail();\n{1}if ({2}) {{\n{3}if ({4} >= t.cutoff) t.emit({4});\n}}\n",
                  name(query_.fault), count(name(query_.where)), name(query_.where), tally(),
                  format("Objective({})", name(query_.objective)));
  }

  std::string is_below_cutoff(int level) const {
    return format("{} < t.cutoff", name(plan_.bounds[level].upper_bound));
  }

  /// Leaves a node by the statement `leave` if its bounds allow.
  std::string prune_node(int level, std::string_view leave) const {
    const NodeBounds& node = plan_.bounds[level];
    return format(
        "if (!{0}) {1};\nif ({2} && {3}) {{\n{4}{1};\n}}\n", name(node.may_match), leave,
        name(node.all_match), is_below_cutoff(level),
        count(format("{}t.subtree({})", level < mapping_.prefix_length() ? "t.part > 0 ? 0 : " : "",
                     level)));
  }

  bool uses_mask(int level) const { return gpu::uses_mask(tree_[level]); }
  /// Whether threads take turns at this level's loop, which is then the outermost.
  bool is_shared(int level) const {
    const bool is_exchanged = mapping_.block() > 1 && mapping_.prefix_length() == last_ - 1;
    return mapping_.can_share() && level == (is_exchanged ? last_ : mapping_.prefix_length());
  }
  std::string part(int level) const { return is_shared(level) ? "t.part" : "0"; }
  std::string parts(int level) const { return is_shared(level) ? "t.parts" : "1"; }
  bool follows(int level, Place::Kind kind) const {
    return tree_[level].kind == kind && level > tree_[level].first;
  }
  /// The most items that a level's loop takes.
  int64_t trips(int level) const {
    const Place& place = tree_[level];
    return place.largest + 1 - (uses_mask(level) ? level - place.first : tree_.least_item(level));
  }
  /// Whether `value` is one of the items of its space before `end`.
  std::string repeats(const std::string& value, int level, int end) const {
    std::string code = "false";
    for (int at = tree_[level].first; at < end; ++at)
      code += format(" || {} == {}", value, item(at));
    return code;
  }

  /// Short innermost loops of fixed length are unrolled.
  std::string unrolling(int level) const {
    constexpr double most_unrolled = 300;
    const bool is_fixed =
        std::ranges::none_of(tree_.places().begin() + level, tree_.places().end(),
                             [](const Place& place) { return place.kind == Place::sorted; });
    const bool is_short = mapping_.block() == 1 && plan_.work_below(level - 1) <= most_unrolled;
    return is_fixed && is_short && !is_shared(level) ? "#pragma unroll\n" : "#pragma unroll 1\n";
  }

  /// Opens the loop over a level's items, up to `largest`.
  std::string open_loop(int level, const std::string& largest) const {
    const Place& place = tree_[level];
    if (uses_mask(level)) {
      const char* mask = place.largest < 32 ? "unsigned" : "unsigned long";
      std::string unused = format("{:#x}UL", ~0UL >> (63 - place.largest));
      for (int at = place.first; at < level; ++at)
        unused += format(" ^ ({})1 << {}", mask, item(at));
      return format(
                 "{0} m{1} = ({0})({2});\n{3}for (int i{1} = 0; i{1} < {4}; ++i{1}, m{1} &= m{1} - "
                 "1) {{\n",
                 mask, level, unused, unrolling(level), trips(level)) +
             set_item(level, format("lowest_bit(m{})", level));
    }
    const std::string index = format("i{}", level);
    const std::string least =
        follows(level, Place::sorted) ? format("{} + {}", item(level - 1), place.step) : "0";
    std::string code = format("{0}for (Item {1} = {2} + {4}; {1} <= {3}; {1} += {5}) {{\n",
                              unrolling(level), index, least, largest, part(level), parts(level));
    if (follows(level, Place::distinct))
      code += format("if ({}) continue;\n", repeats(index, level, level));
    return code + set_item(level, index);
  }
  std::string open_loop(int level) const {
    return open_loop(level, format("{}", tree_[level].largest));
  }

  std::string prefix_and_suffixes() const {
    const int length = mapping_.prefix_length();
    const int innermost = mapping_.block() > 1 ? last_ - 1 : last_;
    std::string code = define_if(terms_, [&](Id id) { return level_of(graph_, id) < length; });
    code += prune_node(length - 1, "return");
    for (int level = length; level < innermost; ++level) {
      code += open_loop(level) + define_level(level) + prune_node(level, "continue");
    }
    code += mapping_.block() > 1 ? blocked_levels()
                                 : open_loop(last_) + define_level(last_) + single_leaf() + "}\n";
    return code + std::string(innermost - length, '}') + "\n";
  }

  /// The warp fills a tile, and each lane then scores its own prefix with the tile's items.
  std::string prefix_and_tiles(const BitTiles& tiles) const {
    const std::vector<Id> terms = graph_.needed(query_.roots());
    const std::vector<Id>& products = tiles.products();
    std::string code = define_if(terms, [&](Id id) { return level_of(graph_, id) < last_; });
    code += tiles.share_prefixes(emitter_);
    code += format(
        "const Item least = {0};\n#pragma unroll 1\n"
        "for (Item base = least_in_warp(least) + t.part * tile_columns; base <= {1}; base += "
        "t.parts * tile_columns) {{\n{2}"
        "#pragma unroll 1\nfor (int j = 0; j < tile_columns; ++j) {{\n"
        "if (t.is_spare || base + j < least || base + j > {1} || {3}) continue;\n",
        follows(last_, Place::sorted) ? format("{} + {}", item(last_ - 1), tree_[last_].step) : "0",
        tree_[last_].largest, tiles.fill(emitter_),
        follows(last_, Place::distinct) ? repeats("base + j", last_, last_) : "false");
    code += set_item(last_, "base + j");
    for (size_t at = 0; at < products.size(); ++at) {
      code += format("const {} {} = tile_count({}, j, lane);\n", emitter_.type(products[at]),
                     name(products[at]), at);
    }
    code += define_if(graph_.needed(query_.roots(), products),
                      [&](Id id) { return level_of(graph_, id) == last_; });
    return code + single_leaf() + "}}\n";
  }

  /// The body for each item `j` of a block, with the last level's terms that `roots` need.
  std::string each_in_block(const std::vector<Id>& roots, const std::vector<Id>& held,
                            const std::string& body) const {
    std::string code =
        format("#pragma unroll\nfor (int j = 0; j < {}; ++j) {{\n", mapping_.block()) +
        set_item(last_, "base + j");
    for (const Id id : held)
      code += format("const {0} {1} = held_{1}[j];\n", emitter_.type(id), name(id));
    code +=
        define_if(graph_.needed(roots, held), [&](Id id) { return level_of(graph_, id) == last_; });
    return code + body + "}\n";
  }

  /// Opens the loop over blocks of the last place's items, from the top. The bits of `fresh` say
  /// which of a block's items are to be searched; the others are only safe to compute with.
  std::string open_blocks(const std::vector<Id>& held) const {
    const Place& place = tree_[last_];
    const int block = mapping_.block();
    const bool is_bounded = place.kind == Place::sorted && last_ - 1 > place.first;
    const std::string least = is_bounded ? format("{} + {}", item(last_ - 2), 2 * place.step)
                                         : format("{}", tree_.least_item(last_));
    std::string code = format(
        "#pragma unroll 1\nfor (Item top = {0} - {2} * {5}; top > {1}; top -= {2} * {6}) {{\n"
        "const Item base = op::maximum<Item>(top - {2}, {3});\n"
        "unsigned fresh = (1U << {4}) - 1;\n",
        place.largest + 1, least, block, tree_.least_item(last_),
        trips(last_) % block == 0 ? format("{}", block) : "(top - base)", part(last_),
        parts(last_));
    std::string body;
    for (const Id id : held) {
      code += format("{} held_{}[{}];\n", emitter_.type(id), name(id), block);
      body += format("held_{0}[j] = {0};\n", name(id));
    }
    if (place.kind == Place::distinct) {
      body += format("if ({}) fresh &= ~(1U << j);\n", repeats(item(last_), last_, last_ - 1));
    }
    return code + each_in_block(held, {}, body);
  }

  /// The last two loops, exchanged: what reads only the last item and the prefix is computed once
  /// for a block of items, and stays in registers while the item before it runs.
  std::string blocked_levels() const {
    const int before = last_ - 1;
    const int step = tree_[last_].step;
    const std::vector<Id> held = block_values(query_);
    std::string code = open_blocks(held);
    std::string live = "fresh";
    if (follows(last_, Place::sorted)) {
      code += open_loop(before, format("top - {}", 1 + step));
      live += format(" & ~0U << op::maximum<Item>({} + {} - base, 0)", item(before), step);
    } else {
      code += open_loop(before);
    }
    if (follows(last_, Place::distinct)) {
      live += format(" & ~({0} >= base && {0} < top ? 1U << ({0} - base) : 0)", item(before));
    }
    code += define_level(before);
    code += format("if (!{}) continue;\nconst unsigned live = {};\nbool matches[{}];\n",
                   name(plan_.bounds[before].may_match), live, mapping_.block());
    code +=
        each_in_block({query_.where, query_.fault}, held,
                      format("const bool is_live = live >> j & 1;\nif (is_live && {}) t.fail();\n"
                             "matches[j] = is_live && {};\n{}",
                             name(query_.fault), name(query_.where), count("matches[j]")));
    if (!query_.scores_all()) code += format("if ({}) continue;\n", is_below_cutoff(before));
    // Items that are not live seldom reach the cut-off, so it is cheaper to rule them out later.
    code += format("Objective objectives[{}];\nbool has_candidate = false;\n", mapping_.block());
    code += each_in_block(
        query_.roots(), held,
        format("objectives[j] = {};\nhas_candidate |= {} & (objectives[j] >= t.cutoff);\n"
               "if (matches[j]) {{\n{}}}\n",
               name(query_.objective), name(query_.where), tally()));
    return code + "if (!has_candidate) continue;\n" +
           each_in_block({}, {},
                         "if (matches[j] && objectives[j] >= t.cutoff) t.emit(objectives[j]);\n") +
           "}}\n";
  }

  const Query& query_;
  const Graph& graph_;
  const TupleTree& tree_;
  const Plan& plan_;
  const ThreadMapping& mapping_;
  int last_;
  std::vector<Id> terms_;
  Emitter emitter_;
};

}  // namespace

Program search_program(const Query& query, const Plan& plan, const ThreadMapping& mapping) {
  return Writer(query, plan, mapping).program();
}

Program evaluation_program(const Query& query, const std::vector<Id>& terms) {
  const Emitter emitter(query.graph, terms, query.helpers);
  std::string code =
      "extern \"C\" __global__ void sunder_evaluate(const long* tuples, long count, "
      "const long* tables, long* values) {\n"
      "const long row = blockIdx.x * long(blockDim.x) + threadIdx.x;\nif (row >= count) return;\n";
  for (size_t at = 0; at < query.items.size(); ++at) {
    code += format("const {} {} = tuples[row * {} + {}];\n", emitter.type(query.items[at]),
                   emitter.name(query.items[at]), query.items.size(), at);
  }
  code += emitter.define(query.graph.needed(terms));
  for (size_t at = 0; at < terms.size(); ++at) {
    code += format("values[row * {} + {}] = {};\n", terms.size(), at, emitter.word(terms[at]));
  }
  return {emitter.program(code + "}\n"), emitter.packed_tables()};
}

}  // namespace sunder::search::gpu
