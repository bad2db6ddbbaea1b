package io.stateward.state.lookup;

import io.stateward.state.Bytes;
import io.stateward.state.StateException;
import io.stateward.state.rocks.RocksTable;
import io.stateward.state.rocks.SstFile;
import io.stateward.state.table.RowBatch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Reads the rows that one table has in RocksDB. The package documentation describes how.
/// Thread-safe.
public final class TableReader implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(TableReader.class.getName());
  private static final long NOT_LISTED = -1;

  private final RocksTable rocks;
  private final Query query = new Query();
  private final RunMerger merger = new RunMerger();
  private final FileSet files;

  /// The write count and RocksDB's version number before the files were listed.
  private long listedWriteCount = NOT_LISTED;

  private long listedVersion;
  private List<SstFile> listedFiles = List.of();

  /// The files of the set in which a read last failed. One of them may be the cause.
  private Set<Path> failedFiles = Set.of();

  private volatile boolean direct;
  private boolean closed;

  public TableReader(RocksTable rocks, LookupMemory memory) {
    this.rocks = rocks;
    this.files = new FileSet(query, memory);
  }

  /// Enables filters that let a scan skip the files that lack its group.
  public synchronized void setGroupLengthReaders(GroupLengthReaders readers) {
    query.groupLengthReaders = readers;
  }

  /// Returns whether the latest read was served from the files, and not by RocksDB.
  public boolean isDirect() {
    return direct;
  }

  /// Replaces `value` with the row's, and returns whether there is one.
  ///
  /// @param groupLength 0 unless the table is sorted
  public synchronized boolean get(Bytes key, int groupLength, Bytes value) {
    query.selectKey(key, groupLength);
    if (prepareDirectRead()) {
      try {
        value.clear();
        boolean found = merger.readValue(files.getRuns(), value);
        rocks.getActivity().recordDirectRead(query.matchingFileCount);
        return found;
      } catch (StateException e) {
        disableDirectReads(e);
      }
    }
    return rocks.get(key, value);
  }

  /// Returns the first `limit` rows of the group with keys in `[from, end)`, or fewer if they are
  /// large. There are no further rows unless the batch [RowBatch#isFull].
  ///
  /// @param end null for the end of the group
  public synchronized RowBatch scan(Bytes from, int groupLength, @Nullable Bytes end, int limit) {
    query.selectGroup(from, groupLength);
    if (prepareDirectRead()) {
      try {
        RowBatch rows = new RowBatch(limit);
        merger.readRows(files.getRuns(), end, rows);
        rocks.getActivity().recordDirectRead(query.matchingFileCount);
        return rows;
      } catch (StateException e) {
        disableDirectReads(e);
      }
    }
    return rocks.scan(from, groupLength, end, limit);
  }

  /// Returns true only if no file has a row of the group of `key`. This reads no file.
  public synchronized boolean excludesGroup(Bytes key, int groupLength) {
    query.selectGroup(key.prefix(groupLength), groupLength);
    if (!prepareDirectRead()) {
      return false;
    }
    for (RunCursor run : files.getRuns()) {
      if (run.mightMatch()) {
        return false;
      }
    }
    return true;
  }

  /// Closes the files that RocksDB's compactions have replaced, which frees their disk space.
  public synchronized void releaseReplacedFiles() {
    if (listedWriteCount != NOT_LISTED && rocks.getFiles().getVersion() != listedVersion) {
      listFiles();
    }
  }

  private boolean prepareDirectRead() {
    if (listedWriteCount != rocks.getWriteCount() && !closed) {
      listFiles();
    }
    return direct && !files.hasRangeDeletionForQuery();
  }

  private void listFiles() {
    direct = false;
    listedWriteCount = rocks.getWriteCount();
    listedVersion = rocks.getFiles().getVersion();
    boolean hasAllRows = rocks.getFiles().isMemtableEmpty();
    listedFiles = rocks.getFiles().listFiles();
    if (!hasAllRows || (!failedFiles.isEmpty() && getListedPaths().containsAll(failedFiles))) {
      files.clear();
      return;
    }
    try {
      direct = files.update(listedFiles);
    } catch (StateException e) {
      if (rocks.getFiles().getVersion() != listedVersion
          && listedFiles.stream().anyMatch(file -> Files.notExists(file.path()))) {
        listFiles();
      } else {
        disableDirectReads(e);
      }
    }
  }

  /// RocksDB then either reads the files or reports the error.
  private void disableDirectReads(StateException cause) {
    LOG.log(
        System.Logger.Level.INFO,
        "Reading through RocksDB until the next compaction: {0}",
        cause.getMessage());
    failedFiles = getListedPaths();
    direct = false;
    files.clear();
  }

  private Set<Path> getListedPaths() {
    return listedFiles.stream().map(SstFile::path).collect(Collectors.toSet());
  }

  /// Call this before the table is closed or dropped.
  @Override
  public synchronized void close() {
    closed = true;
    direct = false;
    listedWriteCount = NOT_LISTED;
    files.clear();
  }
}
