package io.stateward.state.cache;

import static io.stateward.state.cache.LogEntry.COMPLETE;
import static io.stateward.state.cache.LogEntry.TOMBSTONE;

import io.stateward.state.Bytes;
import io.stateward.state.rocks.RocksTable;
import io.stateward.state.table.RowBatch;
import io.stateward.state.table.SortedTable;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// The cache of a map or timer state. Each key range of a group has a [GroupIndex].
///
/// A scan of a complete directory does not access RocksDB. Any other scan first loads the range
/// that it needs, and so makes it complete. A range of deleted rows is therefore read only once.
public final class CachedSortedTable extends CachedTable implements SortedTable {
  /// A scan for fewer rows loads this many, so that a small group is loaded completely.
  private static final int MIN_LOADED_ROWS = 32;

  /// A smaller group is searched without hints.
  private static final int MIN_HINTED_ROWS = 64;

  /// Whether the group of the last search was large, which predicts that the next one is.
  private boolean usesHints;

  CachedSortedTable(WriteBackCache cache, int id, RocksTable rocks) {
    super(cache, id, rocks);
  }

  @Override
  public boolean get(Bytes key, int groupLength, Bytes value) {
    synchronized (cache) {
      LogEntry hinted = findHintedRow(key);
      if (hinted != null) {
        recordHit();
        return hinted.readValue(value);
      }
      GroupIndex directory = findDirectory(key, groupLength);
      int found = directory == null ? -1 : directory.binarySearch(key);
      if (directory != null && found >= 0) {
        recordHit();
        LogEntry row = directory.getRow(found);
        updateHint(directory, row, true);
        return row.readValue(value);
      }
      if (isComplete(directory)) {
        recordHit();
        return false;
      }
      recordMiss();
      if (directory == null && reader.excludesGroup(key, groupLength)) {
        // A complete directory answers the reads of the group's other keys.
        finishWrite(GroupIndex.create(log, index, id, key.prefix(groupLength), true));
        return false;
      }
      boolean exists = reader.get(key, groupLength, value);
      if (cache.isCacheable(value) && (!exists || tryAdmit())) {
        directory = createIfAbsent(directory, key, groupLength);
        directory.setRow(found, addCleanRow(key, exists ? value : null, groupLength));
        finishWrite(directory);
      }
      return exists;
    }
  }

  @Override
  public void put(Bytes key, int groupLength, Bytes value) {
    synchronized (cache) {
      lastValueLength = value.length();
      LogEntry hinted = findHintedRow(key);
      if (hinted != null && isRedundantWrite(hinted, value)) {
        return;
      }
      if (hinted != null && log.canOverwrite(hinted, value)) {
        log.write(hinted, false, id, key, value, groupLength);
        return;
      }
      GroupIndex directory = createIfAbsent(findDirectory(key, groupLength), key, groupLength);
      int found = directory.binarySearch(key);
      LogEntry old = found < 0 ? null : directory.getRow(found);
      LogEntry row = old;
      if (row == null || !isRedundantWrite(row, value)) {
        row = log.write(old, directory.isComplete(), id, key, value, groupLength);
        directory.setRow(found, row);
      }
      updateHint(directory, row, old != null && hinted == null);
      finishWrite(directory);
    }
  }

  /// Windows register the same timer again for each record.
  private static boolean isRedundantWrite(LogEntry row, Bytes value) {
    return value.length() == 0 && row.getKind() != TOMBSTONE && row.getValueLength() == 0;
  }

  private @Nullable LogEntry findHintedRow(Bytes key) {
    cache.checkOpen();
    return usesHints ? cache.hints.find(id, key) : null;
  }

  /// Stores the hint for the key of the last [#findHintedRow], whose row a search has found.
  ///
  /// @param isMiss whether the row existed, and had no hint
  private void updateHint(GroupIndex directory, LogEntry row, boolean isMiss) {
    boolean isLarge = !directory.isWholeGroup() || directory.getRowCount() >= MIN_HINTED_ROWS;
    if (usesHints && isLarge) {
      cache.hints.set(row);
      if (isMiss) {
        cache.hints.recordMiss(cache.getLimitBytes());
      }
    }
    usesHints = isLarge;
  }

  @Override
  public void delete(Bytes key, int groupLength) {
    synchronized (cache) {
      GroupIndex directory = findDirectory(key, groupLength);
      int found = directory == null ? -1 : directory.binarySearch(key);
      LogEntry old = directory == null || found < 0 ? null : directory.getRow(found);
      if (old == null ? isComplete(directory) : old.getKind() == TOMBSTONE) {
        return;
      }
      directory = createIfAbsent(directory, key, groupLength);
      directory.setRow(found, log.write(old, false, id, key, null, groupLength));
      if (!directory.isComplete()) {
        finishWrite(directory);
        return;
      }
      directory.remove(found);
      if (directory.getRowCount() == 0) {
        GroupIndex previous = directory.getPreviousRange();
        // The directory is retained if that tells later reads that its range has no rows.
        if (previous == null ? complete : previous.isComplete()) {
          removeIfUnused(directory);
        }
      }
      cache.finishWrite();
    }
  }

  @Override
  public void load(Bytes key, Bytes value) {
    synchronized (cache) {
      // The group length is unknown without the caller's serializers, so the row is flushed but not
      // indexed.
      cache.checkOpen();
      log.unlink(log.write(null, false, id, key, value, CacheLog.NO_LINK));
      complete = false;
      cache.finishLoad(true);
    }
  }

  @Override
  public RowBatch scan(Bytes from, int groupLength, int limit) {
    synchronized (cache) {
      GroupIndex directory = findDirectory(from, groupLength);
      boolean loaded = false;
      if (!isComplete(directory)) {
        if (directory == null && !tryAdmit()) {
          recordMiss();
          return reader.scan(from, groupLength, null, limit);
        }
        directory = splitAt(createIfAbsent(directory, from, groupLength), from);
      }
      RowBatch rows = new RowBatch(limit);
      int found =
          directory == null || from.length() == groupLength ? 0 : directory.binarySearch(from);
      int position = found < 0 ? ~found : found;
      for (; directory != null && !rows.isFull(); directory = directory.getNextRange()) {
        boolean isHit = directory.isComplete();
        if (!isHit) {
          loaded = true;
          loadRange(directory, groupLength, limit - rows.size());
        }
        for (int count = directory.getRowCount(); position < count && !rows.isFull(); position++) {
          LogEntry row = directory.getRow(position);
          row.addFlags(isHit ? LogEntry.READ : 0);
          row.copyRowTo(rows);
        }
        position = 0;
      }
      if (loaded) {
        recordMiss();
        cache.finishWrite();
      } else {
        recordHit();
      }
      return rows;
    }
  }

  /// Returns the directory that starts at `start`, a key within the range of `directory`.
  private static GroupIndex splitAt(GroupIndex directory, Bytes start) {
    return directory.getEntry().compareKey(start, 0) == 0 ? directory : directory.split(start);
  }

  /// Makes `directory` complete. If RocksDB has many more than `requiredRows` in its range, the
  /// range is first shortened.
  private void loadRange(GroupIndex directory, int groupLength, int requiredRows) {
    GroupIndex next = directory.getNextRange();
    Bytes end = next == null ? null : next.getEntry().copyKey();
    int limit = Math.clamp(requiredRows + 1L, MIN_LOADED_ROWS, GroupIndex.MAX_ROWS);
    RowBatch stored = reader.scan(directory.getEntry().copyKey(), groupLength, end, limit);
    if (stored.isFull()) {
      Bytes loadedEnd = stored.getKey(stored.size() - 1).successor();
      if (end == null || loadedEnd.compareUnsigned(end) < 0) {
        var _ = directory.split(loadedEnd);
      }
    }
    boolean wasEmpty = directory.getRowCount() == 0;
    directory.reserve(stored.size());
    for (int i = 0; i < stored.size(); i++) {
      Bytes key = stored.getKey(i);
      int found = wasEmpty ? ~i : directory.binarySearch(key);
      if (found < 0) {
        directory.setRow(found, addCleanRow(key, stored.getValue(i), groupLength));
      }
    }
    directory.markComplete();
  }

  @Override
  void evict(LogEntry entry, Bytes key, Evictor.RetentionMode retention) {
    boolean isRow = entry.getKind() != LogEntry.DIRECTORY && entry.getKind() != LogEntry.ROOT;
    int groupLength = isRow ? (int) entry.getLink() : GroupIndex.readGroupLength(entry);
    GroupIndex group = Objects.requireNonNull(findGroup(key, groupLength));
    if (entry.getKind() == LogEntry.ROOT) {
      group.moveToTail(group.getRowCount() + group.getRowCount() / 4);
      return;
    }
    GroupIndex directory = group.findRange(key);
    boolean isPinned = isPinned(directory, retention);
    if (!isRow) {
      evictDirectory(directory, retention);
    } else if (isPinned || retention.retainsEntry(entry)) {
      directory.setRow(
          directory.findPosition(entry), log.moveToTail(entry, entry.getValueLength()));
    } else {
      recordEviction();
      markIncomplete(directory);
      directory.remove(directory.findPosition(entry));
      removeIfUnused(directory);
    }
  }

  private void evictDirectory(GroupIndex directory, Evictor.RetentionMode retention) {
    GroupIndex previous = directory.getPreviousRange();
    // Otherwise an empty complete range and the incomplete one after it would never be evicted.
    if (previous != null
        && !directory.isComplete()
        && directory.getRowCount() + previous.getRowCount() == 0
        && retention != Evictor.RetentionMode.ALL
        && !isPinned(previous, retention)) {
      markIncomplete(previous);
    }
    if (!removeIfUnused(directory)) {
      directory.moveToTail(directory.getRowCount() + directory.getRowCount() / 4);
    }
  }

  /// Returns whether `directory` must stay complete. Flushes instead if nothing may be retained.
  private boolean isPinned(GroupIndex directory, Evictor.RetentionMode retention) {
    if (retention == Evictor.RetentionMode.NONE) {
      flusher.flushUpTo(directory.getEntry().getLink() + 1);
    }
    return directory.hasUnflushedTombstone(flusher.getFlushedAddress());
  }

  /// Removes an empty directory, unless the previous range would have to stop being complete, or a
  /// deleted row could be read again. Returns whether it was removed.
  private boolean removeIfUnused(GroupIndex directory) {
    if (directory.getRowCount() > 0) {
      return false;
    }
    boolean isPinned = directory.hasUnflushedTombstone(flusher.getFlushedAddress());
    if (directory.isWholeGroup() && !isPinned) {
      directory.delete();
      return true;
    }
    GroupIndex previous = directory.getPreviousRange();
    if (previous != null && (previous.isComplete() ? directory.isComplete() : !isPinned)) {
      directory.mergeInto(previous);
      return true;
    }
    return false;
  }

  private void finishWrite(GroupIndex directory) {
    if (directory.getRowCount() >= GroupIndex.MAX_ROWS) {
      var _ = directory.split(directory.getRow(directory.getRowCount() / 2).copyKey());
    }
    cache.finishWrite();
  }

  private void markIncomplete(GroupIndex directory) {
    directory.getEntry().clearFlags(COMPLETE);
    complete = false;
  }

  private boolean isComplete(@Nullable GroupIndex directory) {
    return directory == null ? complete : directory.isComplete();
  }

  private @Nullable GroupIndex findGroup(Bytes key, int groupLength) {
    LogEntry entry = cache.find(id, key.prefix(groupLength));
    return entry == null ? null : new GroupIndex(log, index, entry);
  }

  private @Nullable GroupIndex findDirectory(Bytes key, int groupLength) {
    GroupIndex group = findGroup(key, groupLength);
    return group == null ? null : group.findRange(key);
  }

  private GroupIndex createIfAbsent(@Nullable GroupIndex directory, Bytes key, int groupLength) {
    return directory != null
        ? directory
        : GroupIndex.create(log, index, id, key.prefix(groupLength), complete);
  }
}
