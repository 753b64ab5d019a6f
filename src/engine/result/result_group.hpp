#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/dtype.hpp"
#include "base/interval.hpp"
#include "engine/result/attribute.hpp"

namespace sunder {

struct ArrayInfo;

/// Writes rows of a dataset, as they are stored, to `out`.
using NumberRows = std::function<void(Interval rows, void* out)>;
/// Rows of a dataset of text, in row-major order.
using TextRows = std::function<std::vector<std::string>(Interval rows)>;

/// How much of either a store asks for in one call.
inline constexpr int64_t numbers_at_once = 1 << 18;
inline constexpr int64_t texts_at_once = 1 << 14;
/// A dataset's rows in blocks of about this many elements; none if it has no elements.
std::vector<Interval> blocks_of(const Shape& shape, int64_t elements_at_once);

/// The parts of a result that are stored when the job ends. Rank 0's copy is the one written,
/// except of what is replicated.
struct SmallResults {
  struct Numbers {
    DType type;
    Shape shape;
    NumberRows read;
    bool is_complex = false;
    bool is_replicated = false;
  };
  struct Strings {
    Shape shape;
    TextRows read;
  };
  std::map<std::string, Numbers> numbers;
  std::map<std::string, Strings> strings;
  std::map<std::string, Attributes> attributes;  ///< by the path of their dataset or group
  /// Groups and datasets whose large datasets, if any were filled, are removed.
  std::vector<std::string> discarded;
  /// Not stored: by the path of a group, the input that its rows belong to, for later steps.
  std::map<std::string, std::shared_ptr<const ArrayInfo>> inputs;
};

/// The group of a result that a job writes into. Names may have slashes; groups are made as needed.
/// Datasets that the ranks compute are not put here: they are the targets of a Fill, at path(name).
class ResultGroup {
 public:
  explicit ResultGroup(SmallResults& results, std::string prefix = "")
      : results_(&results), prefix_(std::move(prefix)) {}

  std::string path(const std::string& name) const { return prefix_ + "/" + name; }
  /// A group below this one, or a dataset whose attributes are to be set.
  ResultGroup child(const std::string& name) const {
    ResultGroup below = *this;
    below.prefix_ = path(name);
    return below;
  }
  /// The same group, for numbers that every rank puts alike and can read from any row on. Each rank
  /// then writes a share of those that are large.
  ResultGroup replicated() const {
    ResultGroup same = *this;
    same.is_replicated_ = true;
    return same;
  }

  /// All that has been put so far, in any group.
  const SmallResults& contents() const { return *results_; }

  /// For a dataset too large to hold. After Method::run has returned, `read` is asked on rank 0 for
  /// blocks of a few megabytes, in order; a later step may ask again. It may use the method, its
  /// inputs and the device, but not the Runner.
  void put_rows(const std::string& name, DType type, Shape shape, NumberRows read,
                bool is_complex = false) const;
  void put_text_rows(const std::string& name, Shape shape, TextRows read) const;

  void put_bytes(const std::string& name, DType type, Shape shape, Bytes bytes,
                 bool is_complex = false) const;
  template <class T>
  void put(const std::string& name, const Shape& shape, const std::vector<T>& values) const {
    const auto* bytes = reinterpret_cast<const char*>(values.data());
    put_bytes(name, dtype_of<T>, shape, Bytes(bytes, bytes + values.size() * sizeof(T)));
  }
  void put(const std::string& name, Shape shape, std::vector<std::string> values) const;
  template <class T>
  void put(const std::string& name, const std::vector<T>& values) const {
    put(name, {std::ssize(values)}, values);
  }
  /// Attributes of the root group are also the headline figures of the run's summary.
  void set(const std::string& attribute, Attribute value) const;
  /// Takes back all that has been put or filled here.
  void discard() const;
  void set_input(std::shared_ptr<const ArrayInfo> rows) const {
    results_->inputs[path("")] = std::move(rows);
  }

 private:
  SmallResults* results_;
  std::string prefix_;
  bool is_replicated_ = false;
};

}  // namespace sunder
