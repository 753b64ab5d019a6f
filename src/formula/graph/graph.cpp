// Builds the expression graph, with common subexpression elimination and constant folding.
//
// Invariant: a term's arguments come before it, no two terms are equal, and no rewrite changes a
// bit of any result. Constants are folded by the interpreter's own kernels for that reason. Shared
// terms are computed once, and each term's Depth lets a search compute it in the outermost loop.

#include "formula/graph/graph.hpp"

#include <algorithm>
#include <stdexcept>

namespace sunder::formula {
namespace {

bool is_any(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) > 0; }

Depth with_input(Depth depth, int input) {
  if (input > depth.deepest) return {input, depth.deepest};
  return input < depth.deepest ? Depth{depth.deepest, std::max(depth.next, input)} : depth;
}

}  // namespace

bool Graph::is(Id id, Word value) const {
  return is_constant(id) && !is_real(id) && terms_[id].payload == value;
}

bool Graph::rounds_alike(Id id) const {
  const Term& term = terms_[id];
  if (term.op != Op::math) return term.op != Op::helper;
  return (math_functions()[term.payload].traits & MathFunction::exact) != 0;
}

std::vector<Range> Graph::ranges_of(const std::vector<Id>& ids) const {
  std::vector<Range> ranges(ids.size());
  std::ranges::transform(ids, ranges.begin(), [&](Id id) { return terms_[id].range; });
  return ranges;
}

Kernel Graph::kernel(const Term& term) const {
  if (term.op == Op::helper || term.op == Op::loop) return nullptr;
  if (term.op == Op::load) return load_kernel();
  if (term.op == Op::math) return math_functions()[term.payload].kernel;
  return kernel_of(term.op, terms_[term.arguments[0]].type);
}

Id Graph::intern(Term term) {
  const auto is_known = [&](Id id) { return is_constant(id); };
  if (term.op <= Op::math && std::ranges::all_of(term.arguments, is_known)) {
    const Word* words[3] = {};
    std::ranges::transform(term.arguments, words, [&](Id id) { return &terms_[id].payload; });
    Word value = 0;
    kernel(term)(1, &value, words[0], words[1], words[2]);
    return constant(term.type, value);
  }
  if (term.op < Op::input && term.type == Type::integer && term.range.low == term.range.high) {
    return integer(static_cast<Word>(term.range.low));
  }
  const auto [entry, is_new] =
      known_.try_emplace({term.op, term.type, term.payload, term.arguments}, size());
  if (!is_new) return entry->second;
  for (const Id argument : term.arguments) {
    const Depth depth = terms_[argument].depth;
    term.depth = with_input(with_input(term.depth, depth.deepest), depth.next);
    term.open_loops |= terms_[argument].open_loops;
  }
  terms_.push_back(std::move(term));
  return entry->second;
}

Id Graph::constant(Type type, Word word) {
  return intern({Op::constant, type, word, {}, Range::of(type, {&word, 1})});
}

Id Graph::opaque(Word word) {
  tables_.push_back(std::make_shared<const Table>(Type::integer, std::vector{word}));
  return intern({Op::load,
                 Type::integer,
                 std::ssize(tables_) - 1,
                 {integer(0), integer(0)},
                 Range::everything(Type::integer)});
}

Id Graph::input(int number, Type type, const Range& range) {
  return intern({Op::input, type, number, {}, range, {number, -1}});
}

Id Graph::simplified(Op op, const std::vector<Id>& arguments) {
  const Id a = arguments.front();
  const Id b = arguments.back();
  const Range x = terms_[a].range;
  const Range y = terms_[b].range;
  const auto without = [&](Id neutral) { return a == neutral ? b : b == neutral ? a : -1; };
  const bool ordered = !x.may_be_nan && !y.may_be_nan;
  switch (op) {
    case Op::add:
      return without(integer(0));
    case Op::subtract:
      return is(b, 0) ? a : -1;
    case Op::multiply:
      return without(is_real(a) ? real(1) : integer(1));
    case Op::negate:
      return terms_[a].op == Op::negate ? terms_[a].arguments[0] : -1;
    case Op::absolute:
      return x.low > 0 || (x.low == 0 && !is_real(a)) ? a : -1;
    case Op::minimum:
    case Op::maximum: {
      if (a == b) return a;
      // Floats that compare equal may differ in the sign of zero.
      const auto below = [&](const Range& p, const Range& q) {
        return ordered && (p.high < q.low || (p.high == q.low && !is_real(a)));
      };
      if (below(x, y)) return op == Op::minimum ? a : b;
      return below(y, x) ? (op == Op::minimum ? b : a) : -1;
    }
    case Op::equal:
    case Op::not_equal:
      if (a == b && ordered) return integer(op == Op::equal ? 1 : 0);
      return is_boolean(a) && is_boolean(b) ? without(integer(op == Op::equal ? 1 : 0)) : -1;
    case Op::select:
      if (!x.holds(0) || arguments[1] == b) return arguments[1];
      if (is(a, 0)) return b;
      return is_boolean(a) && is(arguments[1], 1) && is(b, 0) ? a : -1;
    case Op::bit_and:
      return a == b ? a : without(integer(is_boolean(a) && is_boolean(b) ? 1 : -1));
    case Op::bit_or:
      if (is_boolean(a) && is_boolean(b) && (is(a, 1) || is(b, 1))) return integer(1);
      return a == b ? a : without(integer(0));
    default:
      return -1;
  }
}

Id Graph::make(Op op, std::vector<Id> arguments) {
  if (is_any(op, {Op::add, Op::multiply, Op::equal, Op::not_equal, Op::bit_and, Op::bit_or})) {
    std::ranges::sort(arguments);
  }
  if (const Id simpler = simplified(op, arguments); simpler >= 0) return simpler;
  Type type = op == Op::to_real ? Type::real : terms_[arguments.back()].type;
  if (is_any(op, {Op::less, Op::less_equal, Op::equal, Op::not_equal, Op::to_integer})) {
    type = Type::integer;
  }
  Range range = range_of(op, type, ranges_of(arguments));
  const bool is_square = op == Op::multiply && arguments[0] == arguments[1];
  if (is_square && (type == Type::real || !range.is_every_integer())) {
    range.low = std::max(range.low, 0.0L);
  }
  return intern({op, type, 0, std::move(arguments), range});
}

Id Graph::math(std::string_view name, std::vector<Id> arguments) {
  const int number = find_math_function(name);
  const Range range = range_of(math_functions()[number], ranges_of(arguments));
  return intern({Op::math, Type::real, number, std::move(arguments), range});
}

Id Graph::helper(int number, std::vector<Id> arguments) {
  return intern(
      {Op::helper, Type::real, number, std::move(arguments), Range::everything(Type::real)});
}

Id Graph::load(const TablePtr& table, Id offset, Id second_offset) {
  const auto first = static_cast<Word>(terms_[offset].range.low + terms_[second_offset].range.low);
  const auto last = static_cast<Word>(terms_[offset].range.high + terms_[second_offset].range.high);
  if (first < 0 || last >= table->size()) throw std::logic_error("a load may leave its table");
  const Type type = table->type();
  if (first == last) return constant(type, table->read({first, first + 1})[0]);
  auto entry = std::ranges::find(tables_, table);
  if (entry == tables_.end()) entry = tables_.insert(entry, table);
  constexpr Word longest_scan = 4096;
  const Range range = last - first < longest_scan ? Range::of(type, table->read({first, last + 1}))
                                                  : table->range();
  return intern({Op::load, type, entry - tables_.begin(), {offset, second_offset}, range});
}

TablePtr Graph::extremes(const TablePtr& table, Word width, bool of_rows, Op op) {
  TablePtr& known = extremes_[{table, width, of_rows, op}];
  if (!known) known = table->extremes(width, of_rows, op);
  return known;
}

std::vector<Id> Graph::needed(const std::vector<Id>& roots, const std::vector<Id>& given) const {
  std::vector<bool> seen(terms_.size());
  for (const Id id : given) seen[id] = true;
  std::vector<Id> found;
  const auto visit = [&](const std::vector<Id>& ids) {
    for (const Id id : ids) {
      if (!seen[id]) found.push_back(id);
      seen[id] = true;
    }
  };
  visit(roots);
  for (size_t next = 0; next < found.size();) visit(terms_[found[next++]].arguments);
  std::ranges::sort(found);
  return found;
}

double Graph::cross_check(
    const std::function<std::vector<Word>(const std::vector<Id>&)>& evaluate) const {
  constexpr size_t most_checks = 8;
  double error = 0;
  for (size_t i = 0; i < std::min(cross_checks_.size(), most_checks); ++i) {
    error = std::max(error, cross_checks_[i].error(evaluate(cross_checks_[i].terms)));
  }
  return error;
}

}  // namespace sunder::formula
