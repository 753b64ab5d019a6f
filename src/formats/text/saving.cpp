#include "formats/text/saving.hpp"

namespace sunder::arrays {
namespace {

using Store = std::shared_ptr<SpillStore>;
using Contents = std::shared_ptr<const std::string>;

// Each type lists its fields once, for both directions.

template <class Self, class Type>
concept Is = std::same_as<std::remove_const_t<Self>, Type>;

void fields(Is<Table> auto& table, auto& visit) {
  visit(table.files, table.names, table.notes, table.rows, table.width, table.facts, table.blocks,
        table.libsvm, table.indices, table.empty_rows, table.passed, table.stores,
        table.is_cut_short, table.has_row_names, table.warnings);
}

void fields(Is<ParsedBlock> auto& parsed, auto& visit) {
  visit(parsed.block, parsed.empty_rows, parsed.passed, parsed.is_utf8);
}

void fields(Is<ParsedText> auto& parsed, auto& visit) {
  visit(parsed.store, parsed.blocks, parsed.facts, parsed.indices, parsed.failure);
}

void fields(Is<ParsedEntries> auto& parsed, auto& visit) {
  auto& sorted = parsed.sorted;
  visit(sorted.store, sorted.runs, sorted.starts_offset, parsed.count, parsed.is_real);
}

void fields(Is<StoredRows> auto& rows, auto& visit) {
  visit(rows.columns, rows.type, rows.blocks, rows.stores);
}

void fields(Is<TextFile> auto& file, auto& visit) {
  auto& dialect = file.dialect;
  visit(file.path, file.size, dialect.libsvm, dialect.contents, dialect.encoding, dialect.syntax,
        dialect.are_quotes_stated, dialect.numbers, dialect.has_decimal_marks, dialect.first_line,
        dialect.wanted_rows, dialect.passed, dialect.names, dialect.header_line, dialect.only_line,
        dialect.numeric, dialect.spelled, dialect.notes, dialect.warnings, dialect.can_be_split);
}

struct Saver {
  ByteWriter& writer;

  void operator()(const auto&... values) { (put(values), ...); }
  void put(const std::string& text) { writer.put_string(text); }
  void put(const Store& store) { store->share(writer); }
  void put(const Contents& contents) {
    writer.put(contents != nullptr);
    if (contents) put(*contents);
  }
  void put(const std::optional<Error>& failure) {
    writer.put(failure.has_value());
    if (failure) writer.put(failure->kind()).put_string(failure->what());
  }
  template <class T>
  void put(const std::vector<T>& values) {
    writer.put(values.size());
    for (const T& value : values) put(value);
  }
  template <class T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      writer.put(value);
    } else {
      fields(value, *this);
    }
  }
};

struct Restorer {
  ByteReader& reader;
  const Context& context;  ///< for stores

  void operator()(auto&... values) { (get(values), ...); }
  void get(std::string& text) { text = reader.get_string(); }
  void get(Store& store) { store = std::make_shared<SpillStore>(context, reader); }
  void get(Contents& contents) {
    if (reader.get<bool>()) contents = std::make_shared<std::string>(reader.get_string());
  }
  void get(std::optional<Error>& failure) {
    if (!reader.get<bool>()) return;
    const auto kind = reader.get<Error::Kind>();
    failure.emplace(kind, reader.get_string());
  }
  template <class T>
  void get(std::vector<T>& values) {
    for (auto left = reader.get<size_t>(); left > 0; --left) values.push_back(next<T>());
  }
  template <class T>
  void get(T& value) {
    if constexpr (Plain<T>) {
      value = reader.get<T>();
    } else {
      fields(value, *this);
    }
  }
  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }
};

Bytes save(const auto& value) {
  ByteWriter writer;
  Saver{writer}.put(value);
  return writer.take();
}

template <class T>
T load(const Bytes& bytes, const Context& context) {
  ByteReader reader(bytes);
  return Restorer{reader, context}.next<T>();
}

}  // namespace

Bytes save_table(const Table& table) { return save(table); }

Table load_table(const Bytes& bytes, const Context& context) { return load<Table>(bytes, context); }

Bytes save_parsed(const ParsedText& parsed) { return save(parsed); }

ParsedText load_parsed(const Bytes& bytes, const Context& context) {
  return load<ParsedText>(bytes, context);
}

Bytes save_entries(const ParsedEntries& parsed) { return save(parsed); }

ParsedEntries load_entries(const Bytes& bytes, const Context& context) {
  return load<ParsedEntries>(bytes, context);
}

Bytes save_rows(const StoredRows& rows) { return save(rows); }

StoredRows load_rows(const Bytes& bytes, const Context& context) {
  return load<StoredRows>(bytes, context);
}

Bytes save_text_files(const std::vector<TextFile>& files) { return save(files); }

std::vector<TextFile> load_text_files(const Bytes& bytes) {
  return load<std::vector<TextFile>>(bytes, {});
}

}  // namespace sunder::arrays
