package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.metadata.KeyGroupRange;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.storage.Storage;
import io.stateward.temporary.TemporaryDirectory;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Sorts keyed records by their new key groups, by state and optionally by key, in bounded memory.
/// Records accumulate in a buffer, each full buffer is spilled to a temporary file as a sorted run,
/// and the runs are merged at the end. The sort is stable, so the entries of a key stay adjacent.
final class KeyGroupExternalSorter implements RecordSink, AutoCloseable {
  static final int MAX_RUN_BYTES = 1 << 28;
  private static final int RUN_BYTES =
      Math.clamp(Runtime.getRuntime().maxMemory() / 16, 1 << 20, MAX_RUN_BYTES);

  private final int runBytes;
  private final boolean sortsKeys;
  private RecordSortBuffer buffer;
  private @Nullable RunFile runFile;

  KeyGroupExternalSorter(boolean sortsKeys) {
    this(RUN_BYTES, sortsKeys);
  }

  KeyGroupExternalSorter(int runBytes, boolean sortsKeys) {
    this.runBytes = runBytes;
    this.sortsKeys = sortsKeys;
    this.buffer = new RecordSortBuffer(sortsKeys);
  }

  @Override
  public void add(int group, int state, ByteReader key, ByteReader value) throws IOException {
    if (buffer.getByteCount() + SortedRunMerger.HEADER_BYTES + key.remaining() + value.remaining()
        > runBytes) {
      spillRun();
    }
    if (value.remaining() > runBytes) {
      // The value is streamed to a run of its own.
      RunFile file = getRunFile();
      file.writer.add(group, state, key, value);
      file.endRun();
    } else {
      buffer.addRecord(SortedRunMerger.toSortKey(group, state), key, value);
    }
  }

  /// Adds a range of `input` that has whole records in the format of [SortedRunMerger].
  void addRecords(RandomAccessInput input, long offset, long length) throws IOException {
    if (buffer.getByteCount() + length <= runBytes) {
      buffer.addRecords(input, offset, (int) length);
    } else {
      var records = new SortedRunMerger(false);
      records.addRun(input.openReader(offset, length));
      records.drainTo(this, KeyGroupRange.MAX_KEY_GROUP_COUNT);
    }
  }

  /// Ends the input, and returns a merger that is valid until this sorter is closed.
  SortedRunMerger finishSort(Storage storage) throws IOException {
    spillRun();
    buffer = new RecordSortBuffer(sortsKeys);
    return getRunFile().openRuns(storage, sortsKeys);
  }

  /// Passes the records to `sink` in order, and empties this sorter, which can then be used again.
  /// It creates no file if they fit in the buffer.
  void drainTo(RecordSink sink, Storage storage) throws IOException {
    if (runFile == null) {
      buffer.drainTo(sink);
    } else {
      finishSort(storage).drainTo(sink, KeyGroupRange.MAX_KEY_GROUP_COUNT);
      close();
    }
  }

  @Override
  public void close() throws IOException {
    try (var _ = runFile) {
      runFile = null;
    }
  }

  static RuntimeException newTemporaryFileException(IOException cause) {
    return Storage.newWriteException(
        "a temporary file in " + System.getProperty("java.io.tmpdir"), cause);
  }

  private void spillRun() throws IOException {
    RunFile file = getRunFile();
    buffer.drainTo(file.writer);
    file.endRun();
  }

  private RunFile getRunFile() throws IOException {
    if (runFile == null) {
      runFile = new RunFile();
    }
    return runFile;
  }

  /// A temporary file of consecutive sorted runs.
  private static final class RunFile implements AutoCloseable {
    private final TemporaryDirectory directory = TemporaryDirectory.create();
    private final Path path = directory.resolve("runs");
    private final StateOutputStream file;
    private final RecordSink writer;
    private final List<Long> runEnds = new ArrayList<>();
    private @Nullable RandomAccessInput input;

    RunFile() throws IOException {
      OutputStream out = Files.newOutputStream(path);
      file = new StateOutputStream(() -> out);
      writer = SortedRunMerger.createRunWriter(file);
    }

    void endRun() {
      runEnds.add(file.getPosition());
    }

    SortedRunMerger openRuns(Storage storage, boolean sortsKeys) throws IOException {
      file.flushToFile();
      RandomAccessInput source = storage.open(Location.parse(path.toString()));
      input = source;
      var runs = new SortedRunMerger(sortsKeys);
      long start = 0;
      for (long end : runEnds) {
        runs.addRun(source.openReader(start, end - start));
        start = end;
      }
      return runs;
    }

    @Override
    public void close() throws IOException {
      try (directory;
          file) {
        if (input != null) {
          input.close();
        }
      }
    }
  }
}
