// Ranks take equal shares of the bytes. But a line break may lie inside a quoted field, and a
// message needs its line's number, and both depend on all that comes before.
//
// So each rank supposes that a record begins at the line where its share does, and scans to the
// end of its share. Where the rank before it ends elsewhere, it scans again from there. The first
// rank is right, so each round settles at least one more; a wrong start soon falls into step with
// the true records, so the second round nearly always settles all.

#include "jobs/inputs/text_division.hpp"

#include "formats/text/boundaries.hpp"

namespace sunder::arrays {
namespace {

/// What one rank's share has of one file.
struct Piece {
  int rank = 0;
  int64_t file = 0;
  Interval share;  ///< in bytes; it ends at INT64_MAX if the file has no more pieces
  Stretch records;

  bool is_first() const { return share.begin == 0; }
};

int64_t reads_of(const TextFile& file) {
  return std::max<int64_t>(1, ceil_div(file.size, text_read_bytes));
}

std::vector<Piece> cut_into_pieces(const std::vector<TextFile>& files, const Readers& readers) {
  int64_t total = 0;
  for (const TextFile& file : files) total += reads_of(file);
  std::vector<Piece> pieces;
  int rank = 0;
  int64_t first = 0;
  for (int64_t index = 0; index < std::ssize(files); first += reads_of(files[index++])) {
    const int64_t reads = reads_of(files[index]);
    for (int64_t at = 0; at < reads;) {
      while (readers.share_of(total, rank).end <= first + at) ++rank;
      const int64_t end =
          files[index].dialect.can_be_split ? readers.share_of(total, rank).end - first : reads;
      pieces.push_back(
          {rank, index, {at * text_read_bytes, end < reads ? end * text_read_bytes : INT64_MAX}});
      at = end;
    }
  }
  return pieces;
}

void scan(Piece& piece, const TextFile& file, int64_t begin) {
  piece.records = piece.share.end == INT64_MAX ? Stretch{{begin, INT64_MAX}}
                                               : scan_records(file, begin, piece.share.end);
}

/// Collective.
void exchange_records(std::vector<Piece>& pieces, Communicator& ranks) {
  ByteWriter own;
  for (const Piece& piece : pieces) {
    if (piece.rank == ranks.rank()) own.put(piece.records);
  }
  auto piece = pieces.begin();
  for (const Bytes& bytes : ranks.all_gather(own.take())) {
    for (ByteReader in(bytes); !in.at_end(); ++piece) piece->records = in.get<Stretch>();
  }
}

/// Returns whether every piece began where the one before it ended.
bool scan_misplaced(std::vector<Piece>& pieces, const std::vector<TextFile>& files, int rank) {
  bool is_settled = true;
  for (size_t i = 1; i < pieces.size(); ++i) {
    const int64_t begin = pieces[i - 1].records.bytes.end;
    if (pieces[i].is_first() || pieces[i].records.bytes.begin == begin) continue;
    is_settled = false;
    if (pieces[i].rank == rank) scan(pieces[i], files[pieces[i].file], begin);
  }
  return is_settled;
}

}  // namespace

std::vector<OwnPart> divide_text(const std::vector<TextFile>& files, const Readers& readers) {
  const int rank = readers.ranks.rank();
  std::vector<Piece> pieces = cut_into_pieces(files, readers);
  for (Piece& piece : pieces) {
    const TextFile& file = files[piece.file];
    if (piece.rank != rank) continue;
    scan(piece, file, piece.is_first() ? 0 : line_start(file.path, piece.share.begin));
  }
  do {
    exchange_records(pieces, readers.ranks);
  } while (!scan_misplaced(pieces, files, rank));

  std::vector<OwnPart> own;
  int64_t line = 1;
  for (const Piece& piece : pieces) {
    if (piece.is_first()) line = 1;
    if (piece.rank == rank && !piece.records.bytes.empty())
      own.push_back({piece.file, {piece.records.bytes, line}});
    line += piece.records.lines;
  }
  return own;
}

}  // namespace sunder::arrays
