#include "jobs/inputs/loader.hpp"

#include <filesystem>

#include "base/quantity.hpp"
#include "base/text.hpp"
#include "data/views.hpp"
#include "formats/table_builder.hpp"
#include "formats/text/edges.hpp"
#include "formats/text/tenx_folder.hpp"
#include "jobs/inputs/generated.hpp"
#include "jobs/inputs/matrix_division.hpp"
#include "jobs/inputs/options.hpp"
#include "jobs/inputs/paths.hpp"
#include "jobs/inputs/shards.hpp"
#include "jobs/inputs/text_keys.hpp"

namespace sunder::arrays {
namespace {

Number parse_value(const Node& node) {
  std::string word = to_lower(node.text);
  if (!node.quoted && (word == "true" || word == "false")) word = word == "true" ? "1" : "0";
  if (word.ends_with(".inf") || word == ".nan") std::erase(word, '.');
  if (node.is_number()) std::erase(word, '_');
  return parse_number(word, {});
}

void add_values(const Node& node, const Shape& shape, size_t axis, BlockBuilder& builder) {
  if (node.array) node.fail("is an array in memory, which cannot be an item of a list");
  if (node.is_map()) node.fail("needs a number or a list, not a map");
  if (axis == shape.size()) {
    if (node.is_list()) node.fail("is a list, but the first item at this depth is not");
    const auto column = static_cast<int64_t>(builder.cells.size() % builder.facts.size());
    if (!node.quoted) return builder.add(column, parse_value(node), node.text, node.line);
    return builder.add_spelled(column, parse_value(node), node.text, node.line, true);
  }
  if (std::ssize(node.items) != shape[axis]) {
    node.fail("needs {} items, like the first list at this depth", shape[axis]);
  }
  for (const Node& item : node.items) add_values(item, shape, axis + 1, builder);
}

Loaded load_values(const Node& values) {
  Shape shape;
  for (const Node* first = &values; first->is_list(); first = first->items.data()) {
    if (first->items.empty()) first->fail("is empty");
    shape.push_back(std::ssize(first->items));
  }
  const int64_t width = Source{{shape}}.columns();
  if (width > 10'000'000) values.fail("its lists differ in length");
  BlockBuilder builder{.facts = std::vector<ColumnFacts>(width)};
  add_values(values, shape, 0, builder);
  return {.table = std::make_shared<Table>(small_table(builder, values.source)), .shape = shape};
}

void warn_of_feature_types(const std::vector<std::string>& types, const std::string& path,
                           const Context& context) {
  const auto genes = std::ranges::count(types, "Gene Expression");
  if (genes == 0 || genes == std::ssize(types)) return;
  const auto other = std::ranges::find_if(
      types, [](const std::string& type) { return type != "Gene Expression"; });
  context.warn_about_input(fmt::format(
      "{} has {} beside its genes, from column {} on, such as {}; `columns:` leaves them out", path,
      counted(std::ssize(types) - genes, "other feature"), other - types.begin(), quote(*other)));
}

bool reads_as_table(const Node& options) {
  return options.find("skip") != nullptr || text_or(options, "format", "") == "text";
}

Shape row_shape(const Source& source) {
  const Shape& shape = source.info.shape;
  return shape.empty() ? shape : Shape(shape.begin() + 1, shape.end());
}

}  // namespace

Loaded Loader::load(const Node& options) {
  if (const Node* file = options.find("file")) return load_files(options, *file);
  if (const Node* values = options.find("values")) return load_values(*values);
  Loaded loaded;
  if (const Node* step = options.find("step")) {
    if (!step_source) step->fail("only a job under `steps` can use an earlier step's result");
    const Node& dataset = *options.find("dataset");
    loaded.numbers = as_source(step_source(*step, dataset));
    loaded.name = fmt::format("{} of step {}", dataset.text, step->text);
  } else if (const Node* given = options.find("array")) {
    loaded.origin = fmt::format("{}", static_cast<const void*>(given->array.get()));
    if (const auto* table = dynamic_cast<const TableArray*>(given->array.get())) {
      loaded.table = table->table();
      return loaded;
    }
    loaded.numbers = as_source(given->array);
    loaded.numbers.info.description = "in memory";
  } else {
    loaded.numbers = generate(options);
    const Node* random = options.find("random");
    loaded.numbers.info.description =
        random == nullptr
            ? "generated"
            : fmt::format("random ({}, seed {})", random->text, text_or(options, "seed", "0"));
  }
  if (flag(options, "transpose") == true) {
    loaded.numbers = transposed(std::move(loaded.numbers), resources_);
  }
  return loaded;
}

Loaded Loader::load_files(const Node& options, const Node& file) {
  const std::vector<std::string> paths = find_files(file, job_folder_);
  const std::string dataset = text_or(options, "dataset", "");
  Loaded loaded{.files = plain_files(paths)};
  files_.note(loaded.files);
  loaded.name = paths.size() == 1
                    ? paths[0]
                    : fmt::format("{} files, {} to {}", format_count(std::ssize(paths)),
                                  paths.front(), paths.back());
  const BinaryFormat* format = detect_format(paths[0], dataset);
  // With `skip`, the lines below such a file's keys are read as a table.
  if (format != nullptr && format->is_text && reads_as_table(options)) format = nullptr;
  for (const std::string& path : paths) {
    if (&path != paths.data() && (detect_format(path, dataset) == nullptr) !=
                                     (detect_format(paths[0], dataset) == nullptr)) {
      throw UserError("{} cannot be stacked under {}: only one of them is text", path, paths[0]);
    }
    loaded.origin += std::filesystem::canonical(path).string() + '\n';
  }
  const std::string stated = text_or(options, "format", "");
  const bool is_text_stated = stated == "text" || stated == "libsvm" || stated == "edges";
  if (!stated.empty() && (format != nullptr ? format->name != stated : !is_text_stated)) {
    options.find("format")->fail("{} is not in this format; leave the key out", paths[0]);
  }
  if ((format == nullptr || !format->has_datasets) && options.find("dataset") != nullptr) {
    throw UserError("{} is not an HDF5 file, so it has no dataset '{}'", paths[0],
                    options.find("dataset")->text);
  }
  const ForeignFormats* sheets =
      format != nullptr && format->name == "excel" ? resources_.context->formats : nullptr;
  if (format != nullptr && sheets == nullptr) {
    refuse_text_options(options, "a binary file");
    const std::string key =
        fmt::format("{} {} {}", join(paths, "\n"), dataset, flag(options, "transpose") == true);
    if (const auto known = binaries_.find(key); known != binaries_.end()) return known->second;
    load_binary(paths, options, loaded);
    return binaries_[key] = loaded;
  }
  loaded.origin += dataset;
  loaded.table = load_text(paths, options, sheets, loaded.origin);
  if (stated == "edges") {
    const Node* base = options.find("index_base");
    loaded.numbers =
        edge_matrix(std::exchange(loaded.table, nullptr),
                    base != nullptr ? std::optional(base->as_integer()) : std::nullopt, resources_);
    loaded.origin += "edges";
  } else if (!loaded.table->libsvm) {
    for (const char* key : {"index_base", "features"}) {
      if (const Node* value = options.find(key)) value->fail("applies to LIBSVM files only");
    }
  }
  return loaded;
}

std::optional<Contents> Loader::open(const BinaryFormat& format, const std::string& path,
                                     const std::string& dataset, TableBuilder& table) {
  if (format.open != nullptr) return format.open(path, dataset, resources_);
  if (format.name == "10x") {
    return open_tenx_folder(
        path, [&](const std::string& matrix) { return load_matrix_market(matrix, true); });
  }
  const ForeignFormats* foreign = resources_.context->formats;
  if (foreign == nullptr) {
    throw UserError("{} is {}, or run the job through sunder's Python package, which reads it",
                    path, format.refusal);
  }
  std::optional<Source> numbers = foreign->read(format.name, path, dataset, table);
  if (!numbers) return std::nullopt;
  return Contents{.numbers = std::move(*numbers), .dataset = dataset};
}

void Loader::load_binary(const std::vector<std::string>& paths, const Node& options,
                         Loaded& loaded) {
  std::vector<Source> parts;
  BlockBuilder labels{.facts = {{}}};
  TableBuilder table(std::make_shared<SpillStore>(
      *resources_.context, std::min<int64_t>(32 << 20, resources_.memory / 16)));
  const std::string dataset = text_or(options, "dataset", "");
  const bool transposes = flag(options, "transpose") == true;
  for (const std::string& path : paths) {
    const BinaryFormat& format = *detect_format(path, dataset);
    // Its entries are sorted anyway, so they are transposed as they are parsed.
    const bool is_mtx = format.name == "mtx";
    std::optional<Contents> opened = is_mtx ? Contents{load_matrix_market(path, transposes)}
                                            : open(format, path, dataset, table);
    if (!opened) continue;
    Contents& contents = *opened;
    loaded.files.insert(loaded.files.end(), contents.other_files.begin(),
                        contents.other_files.end());
    files_.note(contents.other_files);
    loaded.origin += contents.dataset;
    if (options.find("columns") == nullptr && options.find("exclude") == nullptr)
      warn_of_feature_types(contents.feature_types, path, *resources_.context);
    if (contents.add_to_table) {
      contents.add_to_table(table);
      continue;
    }
    if (contents.texts) {
      for (const std::string& text : *contents.texts) {
        labels.add_spelled(0, parse_number(text, {}), text, 0, true);
      }
      continue;
    }
    loaded.was_row = contents.was_row && paths.size() == 1;
    parts.push_back(std::move(contents.numbers));
    if (transposes && !is_mtx) parts.back() = transposed(std::move(parts.back()), resources_);
    if (row_shape(parts.back()) != row_shape(parts[0])) {
      throw UserError("{} cannot be stacked under {}: its shape is {}, and that one's is {}", path,
                      paths[0], format_shape(parts.back().info.shape),
                      format_shape(parts[0].info.shape));
    }
    const std::vector<std::string>& names = parts.back().info.column_names;
    if (!names.empty() && !parts[0].info.column_names.empty() &&
        names != parts[0].info.column_names)
      throw UserError("{} cannot be stacked under {}: it has other columns", path, paths[0]);
  }
  if (table.is_begun()) {
    if (!parts.empty() || !labels.cells.empty())
      throw UserError("{}: only some are tables", loaded.name);
    loaded.table = std::make_shared<Table>(table.take());
    if (loaded.table->rows == 0) throw UserError("{} has no rows", loaded.name);
    loaded.origin += dataset;
  } else if (parts.empty()) {
    loaded.table = std::make_shared<Table>(small_table(labels, loaded.name));
  } else if (parts.size() < paths.size()) {
    throw UserError("{}: some hold text and some numbers", loaded.name);
  } else {
    loaded.numbers = stacked(std::move(parts), resources_);
  }
}

std::shared_ptr<const Table> Loader::load_text(const std::vector<std::string>& paths,
                                               const Node& options, const ForeignFormats* sheets,
                                               std::string& origin) {
  const Context& context = *resources_.context;
  const std::vector<std::string> stamps = files_.stamps_by_rank(paths);
  const TextShards shards(paths, options, sheets, readers_of(stamps, ranks_));
  origin += shards.reading();
  const std::string key = ranks_.broadcast(origin + shards.spelling() + stamps[0]);
  if (const auto known = parsed_.tables.find(key); known != parsed_.tables.end())
    return known->second;
  std::optional<Table> kept = find_kept_table(key, ranks_, resources_);
  const bool was_kept = kept.has_value();
  Table table = was_kept ? std::move(*kept) : shards.parse(resources_);
  if (ranks_.is_root()) {
    if (was_kept) context.note(fmt::format("{} was parsed by an earlier run", paths[0]));
    for (const std::string& warning : table.warnings) context.warn_about_input(warning);
  }
  if (table.blocks.size() > 1) table.divide = std::bind_front(&Readers::divide, Readers{ranks_});
  auto shared = std::make_shared<const Table>(std::move(table));
  if (!shared->is_cut_short) parsed_.tables[key] = shared;
  return shared;
}

Source Loader::load_matrix_market(const std::string& path, bool transposes) {
  const Context& context = *resources_.context;
  const std::vector<std::string> stamps = files_.stamps_by_rank({path});
  const MatrixFile file = examine_matrix(path, transposes, ranks_, resources_);
  const std::string key = ranks_.broadcast(fmt::format(
      "matrix {} {} {}", std::filesystem::canonical(path).string(), transposes, stamps[0]));
  if (!parsed_.matrices.contains(key)) {
    std::optional<StoredRows> kept = find_kept_matrix(key, ranks_, resources_);
    if (kept && ranks_.is_root()) context.note(path + " was parsed by an earlier run");
    parsed_.matrices[key] = std::make_shared<const StoredRows>(
        kept ? std::move(*kept) : parse_matrix(file, readers_of(stamps, ranks_), resources_));
  }
  Source source = stored_source(parsed_.matrices[key], context);
  source.info.description = file.describe();
  return source;
}

void Loader::keep_parsed_text() const { keep_tables(parsed_, *resources_.context); }

}  // namespace sunder::arrays
