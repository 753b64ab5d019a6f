#pragma once

#include <compare>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "formula/graph/range.hpp"
#include "formula/graph/table.hpp"

namespace sunder::formula {

/// A term's number in its graph. Arguments have lower numbers than the terms that use them.
using Id = int;

/// The two highest-numbered inputs that a term reads, or -1. Inputs with low numbers change least
/// often, so this says how far out of a loop nest the term can move.
struct Depth {
  int deepest = -1;
  int next = -1;

  auto operator<=>(const Depth&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Term {
  Op op = Op::constant;
  Type type = Type::integer;
  Word payload = 0;
  std::vector<Id> arguments;
  Range range;
  Depth depth;
  unsigned open_loops = 0;  ///< a bit for each nesting level whose index it reads
};

/// Joins a body's values from the left, for each value of an index.
struct Loop {
  Id index = -1;
  Id body = -1;
  Op join = Op::add;  ///< or minimum, maximum, bit_and or bit_or
  Word count = 0;
  Word cost = 0;  ///< in operations
};

/// A loop that sums popcount(left & right), where `right` reads the words of a table's row that the
/// deepest input alone chooses. Many rows against many values of `left` are a matrix product.
struct BitProduct {
  Id left;
  Id right;
};

/// A term that is rss or logdet of a subset. A search can bound it better than its operations show.
struct SubsetFunction {
  enum class Kind { rss, logdet };
  Kind kind;
  Id term;
  std::vector<Id> items;
  /// Symmetric, with a unit diagonal. For rss, its last row is that of y.
  TablePtr correlations;
  /// For rss, the total sum of squares. For logdet, the logarithm of each diagonal entry.
  std::vector<double> scales;
};

/// A second way to compute a term, for --verify, that does not share the weakness of the first.
struct CrossCheck {
  std::vector<Id> terms;
  /// From rows of values of `terms`: 0 if they are as accurate as promised, else the relative
  /// error.
  std::function<double(const std::vector<Word>& values)> error;
};

/// Straight-line code without side effects. Equal terms are stored once, and whatever constants or
/// ranges decide is folded away. Nothing here changes the rounding of a float.
class Graph {
 public:
  const Term& operator[](Id id) const { return terms_[id]; }
  int size() const { return static_cast<int>(terms_.size()); }
  const std::vector<TablePtr>& tables() const { return tables_; }
  const std::vector<Loop>& loops() const { return loops_; }

  Id constant(Type type, Word word);
  Id integer(Word value) { return constant(Type::integer, value); }
  Id real(double value) { return constant(Type::real, word_of(value)); }
  /// One end of a range, as a constant.
  Id bound(Type type, Range::Bound end) {
    return type == Type::real ? real(static_cast<double>(end)) : integer(static_cast<Word>(end));
  }
  /// An integer that folding does not see through.
  Id opaque(Word word);
  Id input(int number, Type type, const Range& range);
  /// A function of operations.hpp, on operands of one type.
  Id make(Op op, std::vector<Id> arguments);
  Id math(std::string_view name, std::vector<Id> arguments);
  Id helper(int number, std::vector<Id> arguments);
  /// The ranges of the offsets must keep their sum inside the table.
  Id load(const TablePtr& table, Id offset, Id second_offset);

  /// Counts from 0. `level` is the number of loops around its own.
  Id index(int level, Word count);
  /// A sum of integers must not be able to overflow.
  Id loop(Id index, Id body, Op join);
  const Loop& loop_of(Id id) const { return loops_[terms_[id].payload]; }
  std::optional<BitProduct> bit_product(Id id) const;
  bool reads_index(Id id, Id index) const {
    return (terms_[id].open_loops & terms_[index].open_loops) != 0;
  }
  /// The terms nearest to `root` that do not read the index, other than constants.
  std::vector<Id> captured_by(Id root, Id index) const;

  /// Table::extremes, computed once.
  TablePtr extremes(const TablePtr& table, Word width, bool of_rows, Op op);

  Id select(Id condition, Id a, Id b) { return make(Op::select, {condition, a, b}); }
  Id is_zero(Id integer_term) { return make(Op::equal, {integer_term, integer(0)}); }
  Id both(Id a, Id b) { return make(Op::bit_and, {a, b}); }
  Id either(Id a, Id b) { return make(Op::bit_or, {a, b}); }

  bool is_constant(Id id) const { return terms_[id].op == Op::constant; }
  /// Whether the term is this integer constant.
  bool is(Id id, Word value) const;
  bool is_real(Id id) const { return terms_[id].type == Type::real; }
  bool is_boolean(Id id) const { return !is_real(id) && terms_[id].range.within(0, 1); }
  /// Whether the term's own operation gives the same bits on a CPU and a GPU.
  bool rounds_alike(Id id) const;
  std::vector<Range> ranges_of(const std::vector<Id>& ids) const;
  /// The interpreter's code for a term that is computed from its arguments; null for a helper.
  Kernel kernel(const Term& term) const;

  /// The terms that `roots` need, in order. The search does not enter those in `given`.
  std::vector<Id> needed(const std::vector<Id>& roots, const std::vector<Id>& given = {}) const;

  /// The same, with the bodies of their loops.
  std::vector<Id> needed_with_bodies(const std::vector<Id>& roots) const;
  /// The operations that these terms take, once their arguments are known.
  Word cost(const std::vector<Id>& ids) const;

  std::vector<SubsetFunction> subset_functions;

  void add_cross_check(CrossCheck check) { cross_checks_.push_back(std::move(check)); }
  /// The worst of the first few cross-checks, each of which may read a whole table. `evaluate`
  /// gives the values of terms, row by row, for a few evaluations of the caller's choice.
  double cross_check(
      const std::function<std::vector<Word>(const std::vector<Id>&)>& evaluate) const;

 private:
  Id intern(Term term);
  /// An existing term that equals the operation, or -1.
  Id simplified(Op op, const std::vector<Id>& arguments);

  std::vector<Term> terms_;
  std::vector<TablePtr> tables_;
  std::vector<Loop> loops_;
  std::map<std::tuple<Id, Id, Op>, Id> known_loops_;
  std::vector<CrossCheck> cross_checks_;
  std::map<std::tuple<TablePtr, Word, bool, Op>, TablePtr> extremes_;
  std::map<std::tuple<Op, Type, Word, std::vector<Id>>, Id> known_;
};

}  // namespace sunder::formula
