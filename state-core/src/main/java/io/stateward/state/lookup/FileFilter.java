package io.stateward.state.lookup;

import io.stateward.state.rocks.SstFile;
import org.jspecify.annotations.Nullable;

/// The Bloom filter of one file's keys, or of its groups. It excludes nothing until it is built.
final class FileFilter {
  /// For a false positive rate of about 1%.
  static final int MAX_BITS_PER_KEY = 12;

  /// For a false positive rate of about 30%.
  private static final int MIN_BITS_PER_KEY = 3;

  /// One read takes about as long as scanning this many entries, or this many bytes of the file.
  private static final int ENTRIES_SCANNED_PER_READ = 100;

  private static final int BYTES_SCANNED_PER_READ = 4 << 10;

  /// If every read of an absent key is wasted, the build starts this many times as early.
  private static final int URGENCY = 8;

  private static final int MIN_EMPTY_READS = 16;

  private final SstFile file;
  private final long entryCount;
  private final LookupMemory memory;
  private @Nullable BloomFilter filter;
  private @Nullable FilterBuild build;
  private long reservedBytes;
  private long emptyReadCount;

  FileFilter(SstFile file, long entryCount, LookupMemory memory) {
    this.file = file;
    this.entryCount = entryCount;
    this.memory = memory;
  }

  long getSizeBytes() {
    return reservedBytes;
  }

  boolean isBuilt() {
    return filter != null;
  }

  boolean mightContain(long hash) {
    return filter == null || filter.mightContain(hash);
  }

  /// Counts a read of the file that found nothing, and returns whether to call [#startBuild].
  ///
  /// @param isOnlyFilter whether no other filter of the file has excluded most such reads
  boolean recordEmptyRead(boolean isOnlyFilter) {
    if (build != null && build.result.isDone()) {
      filter = build.result.join();
      build = null;
      setReservedBytes(filter == null ? 0 : filter.getSizeBytes());
    }
    long scanCost = entryCount / ENTRIES_SCANNED_PER_READ + file.bytes() / BYTES_SCANNED_PER_READ;
    return filter == null
        && build == null
        && ++emptyReadCount >= MIN_EMPTY_READS + scanCost / (isOnlyFilter ? URGENCY : 1);
  }

  /// Starts to build a filter of at most `maxBytes`, unless that is too small to be useful.
  ///
  /// @param readers null for a filter of whole keys
  void startBuild(long maxBytes, @Nullable GroupLengthReaders readers) {
    emptyReadCount = 0;
    long bytes = Math.min(maxBytes, entryCount * MAX_BITS_PER_KEY / Byte.SIZE + 1);
    // The number of groups is unknown, and may be much lower than the number of entries.
    long minBits = readers == null ? entryCount * MIN_BITS_PER_KEY : entryCount;
    if (bytes * Byte.SIZE > minBits) {
      build = new FilterBuild(file, bytes, readers == null ? null : readers.createReader());
      setReservedBytes(bytes);
      memory.getFilterBuilder().execute(build);
    }
  }

  /// Frees the filter, or cancels its build.
  void free() {
    if (build != null) {
      build.result.complete(null);
      filter = build.result.join();
      build = null;
    }
    if (filter != null) {
      filter.free();
      filter = null;
    }
    setReservedBytes(0);
  }

  private void setReservedBytes(long bytes) {
    if (bytes != reservedBytes) {
      memory.addFilterBytes(bytes - reservedBytes);
      reservedBytes = bytes;
    }
  }
}
