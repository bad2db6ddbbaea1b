package io.stateward.state.lookup;

import io.stateward.state.Bytes;
import io.stateward.state.rocks.SstFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/// The open files of one table, with a cursor for each sorted run.
final class FileSet {
  /// Keeps a table near the memory limit from loading and freeing its indexes repeatedly.
  private static final double REOPENING_MARGIN = 1.25;

  private record KeyRange(Bytes start, Bytes end) {}

  private final Query query;
  private final LookupMemory memory;
  private final Map<Path, IndexedFile> openFiles = new HashMap<>();

  /// Predicts whether the indexes fit, without opening the files. It is raised whenever they do
  /// not.
  private double indexToFileRatio = 1.0 / 400;

  private RunCursor[] runs = {};
  private KeyRange[] deletedRanges = {};

  FileSet(Query query, LookupMemory memory) {
    this.query = query;
    this.memory = memory;
  }

  /// Returns the cursors from the newest run to the oldest.
  RunCursor[] getRuns() {
    return runs;
  }

  /// Returns whether a range deletion may affect the result of the current query.
  boolean hasRangeDeletionForQuery() {
    for (KeyRange range : deletedRanges) {
      if (query.overlaps(range.start(), range.end())) {
        return true;
      }
    }
    return false;
  }

  /// Replaces the files with `current`, and keeps the indexes and filters of those in both. After
  /// an exception, the set must be updated again or cleared.
  ///
  /// @param current from the newest to the oldest
  /// @return false if their indexes do not fit in memory; the set is then empty
  boolean update(List<SstFile> current) {
    closeAllExcept(current.stream().map(SstFile::path).collect(Collectors.toSet()));
    long fileBytes = current.stream().mapToLong(SstFile::bytes).sum();
    if (openFiles.isEmpty() && !memory.hasIndexCapacity((long) (fileBytes * indexToFileRatio))) {
      return false;
    }
    List<List<IndexedFile>> runFiles = new ArrayList<>();
    int previousLevel = 0;
    for (SstFile file : current) {
      if (file.level() == 0 || file.level() != previousLevel) {
        runFiles.add(new ArrayList<>());
      }
      previousLevel = file.level();
      runFiles
          .getLast()
          .add(openFiles.computeIfAbsent(file.path(), _ -> new IndexedFile(file, memory)));
    }
    if (!memory.hasIndexCapacity(0)) {
      long indexBytes = openFiles.values().stream().mapToLong(IndexedFile::getIndexBytes).sum();
      indexToFileRatio = REOPENING_MARGIN * indexBytes / Math.max(1, fileBytes);
      clear();
      return false;
    }
    runs =
        runFiles.stream()
            .map(files -> new RunCursor(files, query, memory))
            .toArray(RunCursor[]::new);
    deletedRanges =
        openFiles.values().stream()
            .flatMap(file -> file.rangeDeletions.stream())
            .map(deletion -> new KeyRange(Bytes.of(deletion.start()), Bytes.of(deletion.end())))
            .toArray(KeyRange[]::new);
    if (memory.getFreeBytes() < 0) {
      openFiles.values().forEach(IndexedFile::freeFilters);
    }
    return true;
  }

  void clear() {
    closeAllExcept(Set.of());
  }

  private void closeAllExcept(Set<Path> retained) {
    runs = new RunCursor[0];
    for (IndexedFile file : List.copyOf(openFiles.values())) {
      if (!retained.contains(file.metadata.path())) {
        openFiles.remove(file.metadata.path());
        file.close();
      }
    }
  }
}
