package io.stateward.savepoint.ttl;

/// A row count, and the uncompressed size of those rows in bytes.
public record RowCountAndSize(long rows, long bytes) {
  RowCountAndSize plus(RowCountAndSize other) {
    return new RowCountAndSize(rows + other.rows, bytes + other.bytes);
  }
}
