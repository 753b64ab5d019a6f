// Each reader parses a part of a Matrix Market file into sorted runs. Then each rank merges a range
// of rows from the runs of all, which it takes in the order of the file. So repeated entries add up
// as they do on one rank.

#include "jobs/inputs/matrix_division.hpp"

#include <filesystem>
#include <numeric>

#include "formats/text/saving.hpp"
#include "jobs/inputs/text_division.hpp"

namespace sunder::arrays {
namespace {

/// Every rank will hold what any rank keeps in memory, so several share a small allowance.
int64_t allowance_of_each(const Communicator& ranks, const Resources& resources) {
  if (ranks.size() == 1) return resources.memory / 12;
  return std::min<int64_t>(32 << 20, resources.memory / 16) / ranks.size();
}

/// Collective: nothing if other readers take the whole file.
std::optional<TextPart> own_part(const MatrixFile& file, const Readers& readers) {
  Communicator& ranks = readers.ranks;
  const Bytes size =
      ranks.broadcast(ByteWriter().put(File(file.path, File::Mode::read).size()).take());
  const std::vector<OwnPart> parts = divide_text({{file.path,
                                                   ByteReader(size).get<int64_t>(),
                                                   {.syntax = {.comment = 0, .has_quotes = false},
                                                    .first_line = file.header.first_line,
                                                    .can_be_split = file.header.can_be_split}}},
                                                 readers);
  return parts.empty() ? std::nullopt : std::optional(parts[0].part);
}

/// Collective: the runs of all readers, in the order of the file. `own_file` is then the one that
/// holds this rank's, if they have spilled.
std::vector<ParsedEntries> parse_parts(const MatrixFile& file, const Readers& readers,
                                       const Resources& resources, std::string& own_file) {
  Communicator& ranks = readers.ranks;
  if (ranks.size() == 1) return {file.parse({}, 0, resources, {})};
  const std::optional<TextPart> part = own_part(file, readers);
  const auto parse = [&](int64_t above) {
    return file.parse(*part, above, resources, allowance_of_each(ranks, resources));
  };
  // Nearly always each line above the part is an entry, which spares a pass to count them. If
  // comments or blank lines prove that wrong, the part is parsed again.
  const int64_t supposed =
      part ? std::max<int64_t>(0, part->first_line - file.header.first_line) : 0;
  std::optional<ParsedEntries> own;
  std::exception_ptr fault;
  const std::vector<Bytes> counts = Readers{ranks}.divide(0, [&](Interval) {
    int64_t count = 0;
    try {
      if (part) count = own.emplace(parse(supposed)).count;
    } catch (const UserError&) {
      fault = std::current_exception();
      if (part->bytes.end < INT64_MAX) count = file.count_entries(*part);
    }
    return ByteWriter().put(count).take();
  });
  int64_t above = 0;
  for (int rank = 0; rank < ranks.rank(); ++rank) above += ByteReader(counts[rank]).get<int64_t>();
  if (above != supposed) own.reset();
  std::vector<Bytes> saved = Readers{ranks}.divide(0, [&](Interval) {
    if (fault && above == supposed) std::rethrow_exception(fault);
    return part ? save_entries(own ? *own : parse(above)) : "";
  });
  own.reset();
  if (part) own_file = SpillStore::file_of(saved[ranks.rank()]);
  std::vector<ParsedEntries> all;
  for (Bytes& bytes : saved) {
    if (!bytes.empty()) all.push_back(load_entries(std::exchange(bytes, {}), *resources.context));
  }
  return all;
}

/// Collective. Ranks get equal shares of the entries and the rows, counted together.
std::vector<StoredRows> merge_shares(std::vector<SortedRuns> sorters, int64_t rows,
                                     Communicator& ranks, const Resources& resources) {
  const auto work_above = [&](int64_t row) { return row + entries_above(sorters, row); };
  const auto row_at = [&](int64_t work) {
    Interval open{0, rows};
    while (!open.empty()) {
      const int64_t middle = std::midpoint(open.begin, open.end);
      open =
          work_above(middle) < work ? Interval{middle + 1, open.end} : Interval{open.begin, middle};
    }
    return open.begin;
  };
  StoredRows own{.stores = {std::make_shared<SpillStore>(*resources.context,
                                                         allowance_of_each(ranks, resources))}};
  std::vector<Bytes> saved = Readers{ranks}.divide(work_above(rows), [&](Interval share) {
    const Interval own_rows{row_at(share.begin), row_at(share.end)};
    merge_runs(std::move(sorters), own_rows, resources, own);
    return ranks.size() > 1 ? save_rows(own) : "";
  });
  std::vector<StoredRows> all(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) {
    all[rank] =
        rank == ranks.rank() ? own : load_rows(std::exchange(saved[rank], {}), *resources.context);
  }
  return all;
}

}  // namespace

MatrixFile examine_matrix(const std::string& path, bool transposes, Communicator& ranks,
                          const Resources& resources) {
  MatrixFile file{path, transposes};
  const std::vector<Bytes> headers = Readers{ranks}.divide(1, [&](Interval share) {
    if (!share.empty()) file.read_header(resources);
    return ByteWriter().put(file.header).take();
  });
  file.header = ByteReader(headers[0]).get<MatrixHeader>();
  return file;
}

StoredRows parse_matrix(const MatrixFile& file, const Readers& readers,
                        const Resources& resources) {
  StoredRows matrix{.columns = file.columns(), .type = DType::i64};
  std::string own_file;
  std::vector<SortedRuns> sorters;
  int64_t count = 0;
  for (ParsedEntries& parsed : parse_parts(file, readers, resources, own_file)) {
    count += parsed.count;
    if (parsed.is_real) matrix.type = DType::f64;
    sorters.push_back(std::move(parsed.sorted));
  }
  file.require_entries(count);
  for (const StoredRows& share :
       merge_shares(std::move(sorters), file.rows(), readers.ranks, resources))
    matrix.append(share);
  // No rank needs the runs any more, and they are larger than the matrix.
  std::error_code stays_in_scratch;
  if (!own_file.empty()) std::filesystem::remove(own_file, stays_in_scratch);
  return matrix;
}

}  // namespace sunder::arrays
