package io.stateward.state.cache;

import io.stateward.state.rocks.RocksTable;
import io.stateward.state.rocks.SstFileBuilder;
import io.stateward.state.rocks.WriterThread;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;

/// Writes frozen ranges of the log to RocksDB on the writer thread, as one SST file for each table.
final class Flusher {
  /// Ingestion bypasses RocksDB's write stalls. A flush waits at this many level-0 files, to bound
  /// read amplification.
  private static final int MAX_LEVEL0_FILES = 32;

  private static final Duration COMPACTION_POLL_INTERVAL = Duration.ofMillis(20);

  private final CacheLog log;
  private final WriterThread writer;
  private final List<CachedTable> tables;
  private final Deque<Flush> pendingFlushes = new ArrayDeque<>();

  /// Held while RocksDB's rows and [#getFlushedAddress] change atomically.
  private final Object ingestionLock = new Object();

  private volatile long flushed;

  private final AtomicLong flushNanos = new AtomicLong();
  private final AtomicLong stallNanos = new AtomicLong();

  private record Flush(long from, Future<Boolean> done) {}

  Flusher(CacheLog log, WriterThread writer, List<CachedTable> tables) {
    this.log = log;
    this.writer = writer;
    this.tables = tables;
  }

  /// RocksDB has every dirty entry before this address.
  long getFlushedAddress() {
    return flushed;
  }

  long getFlushNanos() {
    return flushNanos.get();
  }

  long getStallNanos() {
    return stallNanos.get();
  }

  /// Runs `read` while RocksDB has exactly the entries before [#flushed].
  <T> T runWithIngestionLock(Supplier<T> read) {
    synchronized (ingestionLock) {
      return read.get();
    }
  }

  /// Freezes the log and queues the newly frozen range for flushing. Does not block.
  void startFlush() {
    while (!pendingFlushes.isEmpty() && pendingFlushes.getFirst().from() < flushed) {
      pendingFlushes.removeFirst();
    }
    if (log.getFrozenAddress() < log.getTail()) {
      writer.checkHealthy();
      FrozenLogRange range = log.freeze();
      pendingFlushes.addLast(
          new Flush(range.from(), writer.submitOrFailStore(() -> writeRange(range))));
    }
  }

  /// Blocks until RocksDB has every entry before `address`.
  void flushUpTo(long address) {
    if (log.getFrozenAddress() < address) {
      startFlush();
    }
    while (flushed < address && !pendingFlushes.isEmpty()) {
      awaitOldestFlush();
    }
  }

  /// Blocks until at most `count` flushes are queued, which bounds the latency of a checkpoint.
  void limitBacklog(int count) {
    while (pendingFlushes.size() > count) {
      awaitOldestFlush();
    }
  }

  private void awaitOldestFlush() {
    long start = System.nanoTime();
    WriterThread.awaitResult(pendingFlushes.getFirst().done());
    stallNanos.addAndGet(System.nanoTime() - start);
    pendingFlushes.removeFirst();
  }

  private void writeRange(FrozenLogRange range) {
    long start = System.nanoTime();
    List<SstFileBuilder> files = new ArrayList<>();
    try {
      SstWriter sstWriter = new SstWriter(range.pages(), files);
      range.forEachDirty(sstWriter);
      sstWriter.finishTable();
      files.forEach(SstFileBuilder::finish);
      synchronized (ingestionLock) {
        files.forEach(SstFileBuilder::ingest);
        flushed = range.to();
      }
    } finally {
      files.forEach(SstFileBuilder::close);
      flushNanos.addAndGet(System.nanoTime() - start);
    }
  }

  /// Starts a new SST file whenever the table id changes.
  private final class SstWriter implements Consumer<LogEntry> {
    private final PageTable pages;
    private final List<SstFileBuilder> files;
    private int table = -1;
    private long rowCount;
    private long insertedCount;

    SstWriter(PageTable pages, List<SstFileBuilder> files) {
      this.pages = pages;
      this.files = files;
    }

    void finishTable() {
      if (rowCount > 0) {
        tables.get(table).rocks.getActivity().recordFlush(rowCount, insertedCount);
      }
      rowCount = 0;
      insertedCount = 0;
    }

    @Override
    public void accept(LogEntry entry) {
      if (entry.getTableId() != table) {
        finishTable();
        table = entry.getTableId();
        RocksTable rocks = tables.get(table).rocks;
        while (rocks.getLevel0FileCount() >= MAX_LEVEL0_FILES && !rocks.hasBackgroundErrors()) {
          writer.checkHealthy();
          LockSupport.parkNanos(COMPACTION_POLL_INTERVAL.toNanos());
        }
        files.add(rocks.createSstFile(tables.get(table).reader.isDirect()));
      }
      rowCount++;
      insertedCount += entry.hasFlag(LogEntry.FRESH) ? 1 : 0;
      SstFileBuilder file = files.getLast();
      long page = pages.getNativeAddress(entry);
      long key = page + entry.getKeyOffset();
      int keyLength = entry.getKeyLength();
      long skippedLength = entry.getKind() == LogEntry.EXTENDED ? entry.getLink() : 0;
      long value = key + keyLength + skippedLength;
      long valueLength = entry.getValueLength() - skippedLength;
      switch (entry.getKind()) {
        case LogEntry.TOMBSTONE -> file.delete(key, keyLength);
        case LogEntry.APPENDED, LogEntry.EXTENDED ->
            file.append(key, keyLength, value, valueLength);
        default -> file.put(key, keyLength, value, valueLength);
      }
    }
  }
}
