package io.stateward.savepoint.io;

/// A value, record or block is larger than [ByteReader#MAX_ITEM_SIZE], a quarter of the heap. The
/// snapshot may be valid, and readable with a larger heap.
public final class ValueTooLargeException extends UnreadableSnapshotException {
  private static final long serialVersionUID = 1L;

  /// @param size the number of bytes that would have to be in memory at once
  public ValueTooLargeException(String file, long offset, long size) {
    this("%s at offset %d".formatted(file, offset), size);
  }

  ValueTooLargeException(String source, long size) {
    super(
        ("Cannot read %s: an item of at least %d bytes exceeds the limit of %d bytes, a quarter of"
                + " the heap.\nIncrease the maximum heap size (-Xmx).")
            .formatted(source, size, ByteReader.MAX_ITEM_SIZE));
  }
}
