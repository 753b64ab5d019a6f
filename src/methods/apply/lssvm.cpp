#include "base/quantity.hpp"
#include "methods/apply/apply.hpp"
#include "methods/lssvm/predictions.hpp"
#include "methods/row_labels.hpp"

namespace sunder {
namespace {

class Prediction final : public Method {
 public:
  Prediction(LssvmModel model, Examples rows, DType type)
      : model_(std::move(model)),
        x_(std::move(rows.x)),
        truth_(std::move(rows.labels)),
        type_(type) {}

  Needs needs() const override {
    const int64_t columns = model_.classes.columns();
    const Array& support = *model_.decision.points;
    return {fmt::format("{} predictions from {} support vectors of {} features",
                        format_count(x_->rows()), format_count(support.rows()),
                        format_count(support.columns())),
            KernelMap::least_bytes(support.rows(), resident_width(support), columns),
            x_->rows() * (columns * size_of(type_) + 8), 0,
            8 * support.rows() * resident_width(support)};
  }

  void run(Runner& runner, const ResultGroup& result) override {
    put_row_labels(result, *x_);
    const std::optional<double> score = put_predictions(result.replicated(), model_.classes,
                                                        *model_.decide(runner, result, x_, type_),
                                                        type_, truth_, runner.device().context());
    if (score) result.set(score_name(model_.classes), *score);
  }

  Verification verify(const StoredGroup& result) const override {
    return model_.verify_decisions(result, x_);
  }

 private:
  LssvmModel model_;
  std::shared_ptr<const Array> x_;
  std::shared_ptr<const Array> truth_;  ///< may be null
  DType type_;
};

}  // namespace

std::unique_ptr<Method> make_prediction(LssvmModel model, Examples rows, DType type) {
  return std::make_unique<Prediction>(std::move(model), std::move(rows), type);
}

}  // namespace sunder
