#include "methods/combinations/problem.hpp"

#include <algorithm>

#include "base/quantity.hpp"
#include "base/text.hpp"
#include "device/gpu_claim.hpp"
#include "search/search.hpp"

namespace sunder {
namespace {

using formula::Compiler;
using formula::Formula;
using formula::Id;
using formula::Op;
using formula::Value;

/// Fewer are listed sooner than a proof starts.
constexpr int64_t most_listed_for_proof = 1000;

/// The user's names come last, so an axis may be called c.
void bind_inputs(Compiler& compiler, const Problem& problem, const SearchOptions& options,
                 SharedTables& tables) {
  formula::Graph& graph = compiler.graph();
  const auto value_of = [&](const std::shared_ptr<const Array>& array, const std::string& where) {
    if (const auto known = tables.find(array.get()); known != tables.end()) return known->second;
    Value value = formula::value_of(graph, array, where);
    if (!value.is_number()) tables[array.get()] = value;
    return value;
  };
  const auto& items = problem.query.items;
  const int length = tuple_length(problem.axes);
  compiler.bind("c", {Value::tuple({items.begin(), items.begin() + length})});
  const Axis& only = problem.axes[0];
  const bool is_swapped = only.name.empty() && only.holds_groups;
  compiler.bind("k", {Value::number(graph.integer(is_swapped ? only.space.n : length))});
  if (only.name.empty())
    compiler.bind("n", {Value::number(graph.integer(is_swapped ? length : only.space.n))});
  for (const auto& [name, array, where] : options.data)
    compiler.bind(name, {value_of(array, where)});
  auto next = items.begin();
  for (const Axis& axis : problem.axes) {
    Value value = axis.is_tuple ? Value::tuple({next, next + axis.space.k}) : Value::number(*next);
    if (axis.rows) value = compiler.row(value_of(axis.rows, axis.where), *next);
    if (!axis.name.empty()) compiler.bind(axis.name, {value});
    next += axis.space.k;
  }
}

/// Returns the faults of all of them.
std::vector<formula::Fault> bind_lets(Compiler& compiler,
                                      const std::vector<SearchOptions::Let>& lets,
                                      Problem& problem) {
  std::vector<formula::Fault> faults;
  for (const SearchOptions::Let& let : lets) {
    const Formula named = compiler.lower(let.formula);
    compiler.bind(let.name, named);
    faults.insert(faults.end(), named.faults.begin(), named.faults.end());
    const auto is_plain = [](const formula::Item& item) {
      return item.value.is_number() && item.present == formula::always;
    };
    if (named.value.is_number()) {
      problem.values.push_back({let.name, {named.value.id}});
    } else if (named.value.items && std::ranges::all_of(*named.value.items, is_plain)) {
      Problem::Named& tuple = problem.values.emplace_back(Problem::Named{let.name, {}, true});
      for (const formula::Item& item : *named.value.items) tuple.terms.push_back(item.value.id);
    }
  }
  return faults;
}

/// Outside a constrained space nothing matches, and nothing fails.
void add_rules(formula::Graph& graph, Problem& problem) {
  search::Query& query = problem.query;
  Id obeys = graph.integer(1);
  for (size_t first = 0; const Axis& axis : problem.axes) {
    const auto items =
        std::span(query.items).subspan(std::exchange(first, first + axis.space.k), axis.space.k);
    if (!axis.constraint) continue;
    for (const Id rule : axis.constraint->rules(graph, items)) obeys = graph.both(obeys, rule);
  }
  query.where = graph.both(obeys, query.where);
  query.fault = graph.both(obeys, query.fault);
}

void set_score(formula::Graph& graph, Id score, Problem& problem) {
  search::Query& query = problem.query;
  query.score = graph.is_real(score) ? score : graph.make(Op::to_real, {score});
  query.objective = score;
  if (!problem.minimizes) return;
  // -1 - x reverses the order of integers, and cannot overflow.
  query.objective = graph.is_real(score) ? graph.make(Op::negate, {score})
                                         : graph.make(Op::subtract, {graph.integer(-1), score});
}

}  // namespace

formula::Word Problem::score_of(int64_t key) const {
  if (!minimizes) return query.reordered(key);
  return has_real_score() ? query.reordered(-key) : -1 - key;
}

std::vector<int64_t> Problem::tuples_at(const std::vector<int64_t>& positions) const {
  return tuple_length(axes) > 0 ? query.tuples_at(positions) : std::vector<int64_t>();
}

std::vector<formula::Word> Problem::recompute(const std::vector<Id>& terms,
                                              const std::vector<int64_t>& positions) const {
  return recompute_tuples(terms, query.tuples_at(positions));
}

std::vector<formula::Word> Problem::recompute_tuples(const std::vector<Id>& terms,
                                                     const std::vector<int64_t>& tuples) const {
  if (!search::calls_helpers(query.graph, terms)) {
    return search::reference::evaluate(query, terms, tuples);
  }
  if (survey_gpus().gpus.empty())
    throw UserError("{}: checking a result needs a GPU for these", helpers_where);
  return search::evaluate(*open_gpu(current_gpu(), {}), query, terms, tuples);
}

std::string Problem::format_score(int64_t key) const {
  const formula::Word score = score_of(key);
  return has_real_score() ? fmt::format("{:.10g}", formula::real_of(score)) : std::to_string(score);
}

std::string Problem::describe_fault(Device& device, const Tuple& tuple) const {
  std::vector<Id> conditions(faults.size());
  std::ranges::transform(faults, conditions.begin(), &formula::Fault::condition);
  const auto holds = search::evaluate(device, query, conditions, tuple);
  // The CPU's math library may round the fault away. The first candidate then stands in.
  const size_t cause = (std::ranges::find(holds, 1) - holds.begin()) % holds.size();
  std::vector<std::string> items(tuple_length(axes));
  for (size_t at = 0; at < items.size(); ++at) items[at] = std::to_string(tuple[at]);
  return fmt::format("{}\n    for the tuple ({})", faults[cause].message, join(items, ", "));
}

std::string Problem::describe() const {
  const std::string all = range.is_huge()
                              ? fmt::format("about 1e{}", range.size.get_str().size() - 1)
                              : format_count(range.count());
  return fmt::format("{}{} tuples of {}",
                     is_sampled ? format_count(query.window.count()) + " of " : "", all,
                     tuple_length(axes));
}

void Problem::require_device_for_helpers(const Device& device) const {
  if (!query.helpers.functions.empty() && !device.is_gpu()) {
    throw UserError("{}: CUDA functions need a GPU, and this run is on the CPU", helpers_where);
  }
}

Problem compile_problem(const SearchOptions& options, const SearchOptions::Group& group,
                        SharedTables& tables, const Context& context) {
  using enum SearchOptions::Goal;
  // A proof takes a constrained space as a filter on the plain one. Other work lists its tuples.
  const bool is_proved = !options.counts_matches && options.wants_few();
  const bool is_filtered =
      is_proved && group.range.is_whole_space && group.range.size > most_listed_for_proof &&
      !group.sample && options.helpers.functions.empty() &&
      (group.range.is_huge() ||
       std::ranges::max(spaces_of(group.axes), {}, &Space::n).n <= widest_proof);
  const std::vector<Space> spaces = spaces_of(group.axes);
  const search::Window plain =
      has_constraints(group.axes)
          ? search::Window(spaces, 0, PositionRange{0, count_product(spaces)}.count())
          : search::Window(spaces, group.range.start, group.range.count());
  Problem problem{.axes = group.axes,
                  .query = {.window = plain,
                            .helpers = options.helpers,
                            .edges = options.edges,
                            .counts_matches = !is_proved},
                  .minimizes = options.goal == minimize,
                  .range = group.range,
                  .is_sampled = group.sample.has_value(),
                  .helpers_where = options.helpers_where};
  search::Query& query = problem.query;
  if (group.sample || (has_constraints(group.axes) && !is_filtered)) {
    query.list = std::make_shared<search::TupleList>(factors_of(group.axes), group.range.start,
                                                     group.range.size, group.sample);
    query.window = {{{Space::Type::product, query.list->count(), 1}}, 0, query.list->count()};
  }
  Compiler compiler(options.helpers, context);
  formula::Graph& graph = compiler.graph();
  query.items = search::item_terms(graph, plain.tree());
  bind_inputs(compiler, problem, options, tables);

  std::vector<formula::Fault> if_matched = bind_lets(compiler, options.lets, problem);
  query.where = graph.integer(1);
  if (options.filter) {
    Formula filter = compiler.lower_condition(*options.filter);
    query.where = filter.value.id;
    problem.faults = std::move(filter.faults);
  }
  // The values under `let` are stored for the best tuples, and any match may be one of them.
  if (options.goal != maximize && options.goal != minimize) if_matched.clear();
  Formula score{Value::number(graph.integer(0))};
  if (options.goal != none && options.goal != pareto) score = compiler.lower_number(options.score);
  for (const SearchOptions::Criterion& criterion : options.criteria) {
    Formula value = compiler.lower_number(criterion.formula);
    compiler.require_signed(value);
    problem.criteria.push_back({value.value.id, criterion.minimizes});
    if_matched.insert(if_matched.end(), value.faults.begin(), value.faults.end());
  }
  if (compiler.is_unsigned(score.value.id)) {
    context.warn(options.score.where +
                 ": the score is a uint64 value, which reads as negative from 2^63 on");
  }
  if_matched.insert(if_matched.end(), score.faults.begin(), score.faults.end());
  for (formula::Fault& fault : if_matched) {
    problem.faults.push_back({graph.both(query.where, fault.condition), std::move(fault.message)});
  }
  set_score(graph, score.value.id, problem);
  query.fault = compiler.any_fault(problem.faults);
  if (!query.list) add_rules(graph, problem);
  query.graph = std::move(graph);
  return problem;
}

}  // namespace sunder
