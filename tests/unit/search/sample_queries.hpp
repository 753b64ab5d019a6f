#pragma once

#include "sample_formulas.hpp"
#include "search/query.hpp"

namespace sunder::search {

inline Query query_of(const std::vector<Space>& factors, const std::string& where,
                      const std::string& objective, const std::string& helpers = "") {
  Query query{
      .window = {factors, 0, std::min<mpz_class>(count_product(factors), INT64_MAX).get_si()},
      .helpers = formula::read_helpers(helpers)};
  formula::Compiler compiler(query.helpers);
  query.items = item_terms(compiler.graph(), query.window.tree());
  formula::bind_samples(compiler, query.items, static_cast<int>(factors.back().n));
  query.where = compiler.lower_condition({"where", where}).value.id;
  const formula::Formula score = compiler.lower_number({"objective", objective});
  query.objective = query.score = score.value.id;
  query.fault = compiler.any_fault(score.faults);
  query.graph = compiler.graph();
  return query;
}

}  // namespace sunder::search
