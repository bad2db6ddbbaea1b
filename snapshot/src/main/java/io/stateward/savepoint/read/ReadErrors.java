package io.stateward.savepoint.read;

import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.MissingFileException;
import io.stateward.savepoint.io.SnapshotException;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// The errors of a read of a snapshot, for scans, verification and rows alike. Each cause is listed
/// once, however often it occurs. It is not thread-safe.
public final class ReadErrors implements Serializable {
  private static final long serialVersionUID = 1L;

  /// Errors beyond this number are counted but not stored.
  private static final int MAX_STORED_ERRORS = 100_000;

  /// One error.
  ///
  /// @param file null, like `offset`, unless the error is a [DamagedSnapshotException]
  public record Item(String message, @Nullable String file, @Nullable Long offset)
      implements Serializable {}

  private final Map<String, Item> items = new LinkedHashMap<>();
  private long unlisted;
  private long occurrenceCount;

  /// Whether `failure` proves that a snapshot is corrupt: its bytes are invalid, or a file is
  /// missing. An unreachable file system or an unsupported format proves nothing.
  public static boolean isCorruption(SnapshotException failure) {
    return failure instanceof DamagedSnapshotException || failure instanceof MissingFileException;
  }

  public void add(RecordReadError error) {
    add(error.formatMessage(), error.cause());
  }

  public void add(SnapshotException failure) {
    add(String.valueOf(failure.getMessage()), failure);
  }

  public void addAll(ReadErrors other) {
    other.items.forEach(this::put);
    unlisted += other.unlisted;
    occurrenceCount += other.occurrenceCount;
  }

  public boolean isEmpty() {
    return items.isEmpty();
  }

  public List<Item> items() {
    return List.copyOf(items.values());
  }

  /// The number of errors omitted from [#items()].
  public long getOmittedCount() {
    return unlisted;
  }

  /// The number of errors added, including duplicates.
  public long getOccurrenceCount() {
    return occurrenceCount;
  }

  private void add(String message, RuntimeException cause) {
    occurrenceCount++;
    put(
        cause instanceof SnapshotException ? String.valueOf(cause.getMessage()) : message,
        cause instanceof DamagedSnapshotException corruption
            ? new Item(message, corruption.file(), corruption.offset())
            : new Item(message, null, null));
  }

  private void put(String cause, Item item) {
    if (items.size() < MAX_STORED_ERRORS) {
      items.putIfAbsent(cause, item);
    } else if (!items.containsKey(cause)) {
      unlisted++;
    }
  }
}
