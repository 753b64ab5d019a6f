#include "methods/lssvm/saved_solve.hpp"

namespace sunder {
namespace {

/// Format 1 starts with the residual, which is never this.
constexpr double progress_follows = -1;

}  // namespace

void write_solve(StateWriter& writer, const SolveProgress& progress, const LssvmSolution& solution,
                 const ConjugateGradients* iteration) {
  const std::vector<double> none;
  ByteWriter fields;
  fields.put(progress_follows).put(progress).put(solution.outcome).put(solution.score);
  fields.put(solution.residual).put_vector(solution.residuals).put_string(solution.solver);
  writer.put_fields(fields.take());
  if (iteration == nullptr) {
    writer.put_replicated(solution.alpha);
  } else if (progress.has_recurrence != 0) {
    writer.put_replicated(none);
  } else {
    iteration->save_alpha(writer);
  }
  writer.put_fields(ByteWriter().put_vector(solution.bias).put_vector(none).take());
  if (iteration != nullptr && progress.has_recurrence != 0) iteration->save(writer);
}

void read_solve(StateReader& reader, SolveProgress& progress, LssvmSolution& solution) {
  progress = {};
  solution.residual = reader.get<double>();
  if (solution.residual == progress_follows) {
    progress = reader.get<SolveProgress>();
    solution.outcome = reader.get<LssvmSolution::Outcome>();
    solution.score = reader.get<double>();
    solution.residual = reader.get<double>();
  }
  solution.residuals = reader.get_vector();
  solution.solver = reader.get_string();
  for (std::vector<double>* part : {&solution.alpha, &solution.bias, &solution.fitted}) {
    *part = reader.get_vector();
  }
  if (!solution.fitted.empty()) progress.stage = SolveProgress::Stage::solved;
}

}  // namespace sunder
