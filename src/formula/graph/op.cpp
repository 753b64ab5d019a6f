// The interpreter's instructions: each function of operations.hpp and of the C library, as a loop
// over lanes. The loops have no aliasing and no side effects, so the compiler vectorizes them, and
// an AVX2 version is chosen at run time. Every version rounds alike, since nothing is contracted.

#include "formula/graph/op.hpp"

#include <stdexcept>
#include <vector>

#include "formula/graph/operations.hpp"

namespace sunder::formula {
namespace {

template <class Result, class T, class... Others>
[[gnu::always_inline]] inline Word apply(Result (*function)(T, Others...), int lane, const Word* a,
                                         const Word* b, const Word* c) {
  const auto at = [lane](const Word* words) { return std::bit_cast<T>(words[lane]); };
  if constexpr (sizeof...(Others) == 0) {
    return std::bit_cast<Word>(function(at(a)));
  } else if constexpr (sizeof...(Others) == 1) {
    return std::bit_cast<Word>(function(at(a), at(b)));
  } else {
    return std::bit_cast<Word>(function(at(a), at(b), at(c)));
  }
}

template <auto function>
void lanewise(int lanes, Word* __restrict out, const Word* a, const Word* b, const Word* c) {
  for (int lane = 0; lane < lanes; ++lane) out[lane] = apply(function, lane, a, b, c);
}

/// No CPU divides integers in vectors. But of 32-bit ones, the truncated quotient in float64 is
/// exact: it is at least 2^-31 of itself away from any whole number that it does not equal.
template <bool gives_rest>
void divide_integers(int lanes, Word* __restrict out, const Word* a, const Word* b, const Word* c) {
  uint64_t beyond = 0;
#pragma omp simd reduction(| : beyond)
  for (int lane = 0; lane < lanes; ++lane)
    beyond |= (static_cast<uint64_t>(a[lane]) + (1 << 30)) >> 31 |
              (static_cast<uint64_t>(b[lane]) - 1) >> 30;
  if (beyond != 0) {
    return lanewise < gives_rest ? operations::modulo<Word>
                                 : operations::floor_divide < Word >> (lanes, out, a, b, c);
  }
#pragma omp simd
  for (int lane = 0; lane < lanes; ++lane) {
    const auto x = static_cast<int32_t>(a[lane]);
    const auto y = static_cast<int32_t>(b[lane]);
    const auto quotient = static_cast<int32_t>(static_cast<double>(x) / y);
    const int32_t rest = x - quotient * y;
    out[lane] = gives_rest ? rest + (rest < 0 ? y : 0) : quotient - (rest < 0 ? 1 : 0);
  }
}

void gather(int lanes, Word* __restrict out, const Word* a, const Word* b, const Word* table) {
#pragma GCC unroll 4
  for (int lane = 0; lane < lanes; ++lane) out[lane] = table[a[lane] + b[lane]];
}

#ifdef __x86_64__
template <Kernel kernel>
[[gnu::target("avx2,fma,popcnt"), gnu::flatten]] void with_avx2(int lanes, Word* __restrict out,
                                                                const Word* a, const Word* b,
                                                                const Word* c) {
  kernel(lanes, out, a, b, c);
}
#endif

template <Kernel kernel>
Kernel fastest() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return with_avx2<kernel>;
  }
#endif
  return kernel;
}

struct Operation {
  Op op;
  std::string_view name;
  Kernel on_integers;
  Kernel on_reals;
};

#define SUNDER_OPERATION(name, Integer, Real) \
  { Op::name, #name, Integer(name, Word), Real(name, double) }
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SUNDER_YES(name, T) fastest<lanewise<operations::name<T>>>()
#define SUNDER_NO(name, T) nullptr
#define SUNDER_ON_BOTH(name) SUNDER_OPERATION(name, SUNDER_YES, SUNDER_YES)
#define SUNDER_ON_INTEGERS(name) SUNDER_OPERATION(name, SUNDER_YES, SUNDER_NO)
#define SUNDER_ON_REALS(name) SUNDER_OPERATION(name, SUNDER_NO, SUNDER_YES)

const Operation& operation_of(Op op) {
  static const Operation table[] = {
      SUNDER_ON_BOTH(add),
      SUNDER_ON_BOTH(subtract),
      SUNDER_ON_BOTH(multiply),
      SUNDER_ON_BOTH(negate),
      SUNDER_ON_BOTH(absolute),
      SUNDER_ON_BOTH(minimum),
      SUNDER_ON_BOTH(maximum),
      {Op::modulo, "modulo", fastest<divide_integers<true>>(), SUNDER_YES(modulo, double)},
      {Op::floor_divide, "floor_divide", fastest<divide_integers<false>>(),
       SUNDER_YES(floor_divide, double)},
      SUNDER_ON_BOTH(less),
      SUNDER_ON_BOTH(less_equal),
      SUNDER_ON_BOTH(equal),
      SUNDER_ON_BOTH(not_equal),
      SUNDER_ON_INTEGERS(select),
      SUNDER_ON_INTEGERS(bit_and),
      SUNDER_ON_INTEGERS(bit_or),
      SUNDER_ON_INTEGERS(bit_xor),
      SUNDER_ON_INTEGERS(shift_left),
      SUNDER_ON_INTEGERS(shift_right),
      SUNDER_ON_INTEGERS(popcount),
      SUNDER_ON_INTEGERS(add_overflows),
      SUNDER_ON_INTEGERS(subtract_overflows),
      SUNDER_ON_INTEGERS(multiply_overflows),
      SUNDER_ON_INTEGERS(gcd),
      SUNDER_ON_INTEGERS(choose),
      SUNDER_ON_INTEGERS(to_real),
      SUNDER_ON_REALS(to_integer),
      SUNDER_ON_REALS(divide),
      SUNDER_ON_REALS(multiply_add),
      SUNDER_ON_REALS(add_error)};
  for (const Operation& operation : table) {
    if (operation.op == op) return operation;
  }
  throw std::logic_error("not a function of operations.hpp");
}

template <double (*function)(double)>
MathFunction unary(std::string_view name, int traits = 0, double least = -INFINITY,
                   double greatest = INFINITY) {
  const bool is_instruction = (traits & MathFunction::exact) != 0;
  return {name,   1,     is_instruction ? fastest<lanewise<function>>() : lanewise<function>,
          traits, least, greatest};
}

template <double (*function)(double, double)>
MathFunction binary(std::string_view name, int traits = 0) {
  return {name, 2, lanewise<function>, traits};
}

/// lgamma itself writes a global, which threads would race on.
double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

}  // namespace

std::string_view name_of(Op op) { return operation_of(op).name; }

Kernel kernel_of(Op op, Type operands) {
  const Operation& operation = operation_of(op);
  return operands == Type::integer ? operation.on_integers : operation.on_reals;
}

Kernel load_kernel() { return gather; }

std::span<const MathFunction> math_functions() {
  constexpr int exact = MathFunction::exact;
  constexpr int increasing = MathFunction::increasing;
  static const std::vector<MathFunction> table = {unary<::sqrt>("sqrt", exact | increasing, 0),
                                                  unary<::floor>("floor", exact | increasing),
                                                  unary<::ceil>("ceil", exact | increasing),
                                                  unary<::rint>("rint", exact | increasing),
                                                  unary<::exp>("exp", increasing),
                                                  unary<::exp2>("exp2", increasing),
                                                  unary<::expm1>("expm1", increasing),
                                                  unary<::log>("log", increasing, 0),
                                                  unary<::log2>("log2", increasing, 0),
                                                  unary<::log10>("log10", increasing, 0),
                                                  unary<::log1p>("log1p", increasing, -1),
                                                  unary<::cbrt>("cbrt", increasing),
                                                  unary<::sinh>("sinh", increasing),
                                                  unary<::tanh>("tanh", increasing),
                                                  unary<::asin>("asin", increasing, -1, 1),
                                                  unary<::atan>("atan", increasing),
                                                  unary<::asinh>("asinh", increasing),
                                                  unary<::acosh>("acosh", increasing, 1),
                                                  unary<::atanh>("atanh", increasing, -1, 1),
                                                  unary<::erf>("erf", increasing),
                                                  unary<::sin>("sin"),
                                                  unary<::cos>("cos"),
                                                  unary<::tan>("tan"),
                                                  unary<::cosh>("cosh"),
                                                  unary<::acos>("acos"),
                                                  unary<::erfc>("erfc"),
                                                  unary<::tgamma>("tgamma"),
                                                  unary<log_gamma>("lgamma"),
                                                  binary<::pow>("pow"),
                                                  binary<::atan2>("atan2"),
                                                  binary<::hypot>("hypot"),
                                                  binary<::fmod>("fmod", exact),
                                                  binary<::remainder>("remainder", exact),
                                                  binary<::copysign>("copysign", exact),
                                                  binary<::nextafter>("nextafter", exact)};
  return table;
}

int find_math_function(std::string_view name) {
  const auto functions = math_functions();
  for (int index = 0; index < std::ssize(functions); ++index) {
    if (functions[index].name == name) return index;
  }
  return -1;
}

}  // namespace sunder::formula
