package io.stateward.savepoint.type;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.ValueTooLargeException;
import java.util.ArrayList;
import java.util.List;

/// A depth-first search for the payload lengths of the unknown serializer snapshots in a header.
///
/// The first candidate for each snapshot is an empty payload, the most common case. After a parse
/// failure, the last visited payload is extended to the next offset at which the header could
/// continue. When it has no candidates left, the search backtracks to the previous payload.
final class PayloadLengthSearch {
  private static final int MAX_PAYLOAD_SIZE = 1 << 20;

  /// The maximum number of bytes that the search examines before it reports the header as corrupt.
  private static final long MAX_SEARCH_COST = 64L << 20;

  private static final int COST_PER_ATTEMPT = 1024;

  private record Span(long start, long end) {}

  private final ByteReader in;
  private final long headerEnd;
  private final List<Span> spans = new ArrayList<>();
  private int visitedSpanCount;
  private long searchCost;

  PayloadLengthSearch(ByteReader in, long headerEnd) {
    this.in = in;
    this.headerEnd = headerEnd;
  }

  /// Skips the payload of the next unknown snapshot, using its current candidate length.
  void skipPayload() {
    if (visitedSpanCount == spans.size()) {
      spans.add(new Span(in.offset(), in.offset()));
    }
    in.skip(spans.get(visitedSpanCount++).end() - in.offset());
  }

  void checkEnd() {
    if (visitedSpanCount > 0
        && headerEnd != SerializerSnapshotReader.UNKNOWN_END
        && in.offset() != headerEnd) {
      throw in.newCorruptionException(
          "state header end mismatch: expected offset " + headerEnd + ", found " + in.offset());
    }
  }

  /// Selects the next candidate after an attempt that failed at `parsedBytes` bytes. Returns false
  /// if there is none.
  boolean selectNextCandidate(long parsedBytes) {
    searchCost += parsedBytes + COST_PER_ATTEMPT;
    visitedSpanCount = 0;
    while (!spans.isEmpty() && searchCost < MAX_SEARCH_COST) {
      Span span = spans.removeLast();
      long limit = span.start() + MAX_PAYLOAD_SIZE;
      if (headerEnd != SerializerSnapshotReader.UNKNOWN_END) {
        limit = Math.min(limit, headerEnd);
      }
      for (long end = span.end() + 1; end <= limit; end++) {
        searchCost++;
        in.rewind(end - 1);
        if (!in.hasRemaining()) {
          break;
        }
        in.skip(1);
        if (isPlausibleBoundary(end)) {
          spans.add(new Span(span.start(), end));
          return true;
        }
      }
    }
    return false;
  }

  /// Whether a name or the header's end is at `offset`, or after a count or version at `offset`.
  private boolean isPlausibleBoundary(long offset) {
    try {
      for (int gap = 0; gap <= Integer.BYTES; gap += Short.BYTES) {
        in.rewind(offset);
        in.skip(gap);
        if (in.offset() == headerEnd || !in.hasRemaining() || startsWithName()) {
          return true;
        }
      }
      return false;
    } catch (DamagedSnapshotException | ValueTooLargeException _) {
      // Accepts the candidate: an attempt this close to the end of the input is cheap.
      return true;
    }
  }

  private boolean startsWithName() {
    int length = in.readUnsignedShort();
    if (length == 0 || length > 2048) {
      return false;
    }
    for (int i = 0; i < Math.min(length, 16); i++) {
      if (in.readUnsignedByte() < ' ') {
        return false;
      }
    }
    return true;
  }
}
