package io.stateward.state.cache;

import static io.stateward.state.cache.LogEntry.APPENDED;
import static io.stateward.state.cache.LogEntry.DIRTY;
import static io.stateward.state.cache.LogEntry.EXTENDED;
import static io.stateward.state.cache.LogEntry.TOMBSTONE;

import io.stateward.state.Bytes;
import io.stateward.state.rocks.RocksTable;
import io.stateward.state.table.PointTable;
import java.util.ArrayDeque;
import java.util.Deque;

/// The cache of a value or list state. The hash index points to the latest entry of each key.
///
/// Appending to a clean, frozen or uncached list neither reads nor copies it. The appended parts
/// get a new entry, which links to the previous one and is flushed as a merge operand.
public final class CachedPointTable extends CachedTable implements PointTable {
  /// A list with at most this many bytes in RocksDB is flushed whole, which saves merging its
  /// parts.
  private static final int MAX_REWRITTEN_LIST_BYTES = 1024;

  CachedPointTable(WriteBackCache cache, int id, RocksTable rocks) {
    super(cache, id, rocks);
  }

  @Override
  public boolean get(Bytes key, Bytes value) {
    synchronized (cache) {
      LogEntry entry = cache.find(id, key);
      if (entry == null ? complete : entry.getKind() != APPENDED) {
        recordHit();
        return entry != null && entry.readValue(value);
      }
      boolean found =
          entry == null ? readStoredRow(key, value) : concatenateParts(entry, key, value);
      if (cache.isCacheable(value) && (entry != null || !found || tryAdmit())) {
        index.set(
            entry == null
                ? addCleanRow(key, found ? value : null, CacheLog.NO_LINK)
                : replaceParts(entry, key, value));
        cache.finishWrite();
      }
      return found;
    }
  }

  /// Replaces the `latest` parts of a list with the whole `list`. Reading a long list does not
  /// cause more of it to be flushed.
  private LogEntry replaceParts(LogEntry latest, Bytes key, Bytes list) {
    boolean isDirty = log.isMutable(latest);
    int latestOffset = list.length() - latest.getValueLength();
    if (isDirty && latestOffset <= MAX_REWRITTEN_LIST_BYTES) {
      return log.write(latest, false, id, key, list, CacheLog.NO_LINK);
    }
    LogEntry entry = log.add(id, EXTENDED, isDirty ? DIRTY : 0, key, list.length(), latestOffset);
    entry.setValue(list);
    log.supersede(latest);
    return entry;
  }

  @Override
  public void put(Bytes key, Bytes value) {
    synchronized (cache) {
      lastValueLength = value.length();
      writeRow(key, value);
      cache.finishWrite();
    }
  }

  @Override
  public void load(Bytes key, Bytes value) {
    synchronized (cache) {
      writeRow(key, value);
      cache.finishLoad(false);
    }
  }

  private void writeRow(Bytes key, Bytes value) {
    index.set(log.write(cache.find(id, key), complete, id, key, value, CacheLog.NO_LINK));
  }

  @Override
  public void delete(Bytes key) {
    synchronized (cache) {
      LogEntry old = cache.find(id, key);
      if (old == null ? complete : old.getKind() == TOMBSTONE) {
        return;
      }
      LogEntry tombstone = log.write(old, false, id, key, null, CacheLog.NO_LINK);
      if (complete && !tombstone.hasFlag(DIRTY)) {
        log.unlink(tombstone);
        index.remove();
      } else {
        index.set(tombstone);
      }
      cache.finishWrite();
    }
  }

  @Override
  public void append(Bytes key, Bytes part) {
    synchronized (cache) {
      LogEntry entry = cache.find(id, key);
      if (entry == null ? complete : entry.getKind() == TOMBSTONE) {
        entry = log.write(entry, true, id, key, part, CacheLog.NO_LINK);
      } else if (entry != null && log.isMutable(entry) && entry.hasFlag(DIRTY)) {
        long length = entry.getValueLength() + 1L + part.length();
        if (length > entry.getValueCapacity()) {
          entry = log.moveToTail(entry, Math.max(length, 2L * entry.getValueLength()));
        }
        entry.append(part);
      } else {
        long link = entry == null ? CacheLog.NO_LINK : entry.address();
        LogEntry parts = log.add(id, APPENDED, DIRTY | LogEntry.LINKED, key, part.length(), link);
        parts.setValue(part);
        if (entry != null) {
          log.unlink(entry);
        }
        entry = parts;
      }
      index.set(entry);
      cache.finishWrite();
    }
  }

  /// Concatenates a list from its linked entries and, if they do not include its start, from
  /// RocksDB.
  private boolean concatenateParts(LogEntry latest, Bytes key, Bytes value) {
    Deque<LogEntry> parts = new ArrayDeque<>();
    parts.push(latest);
    while (parts.getFirst().getKind() == APPENDED && parts.getFirst().getLink() >= log.getHead()) {
      parts.push(log.getEntry(parts.getFirst().getLink()));
    }
    value.clear();
    boolean isCached = parts.getFirst().getKind() != APPENDED;
    if (isCached) {
      recordHit();
    }
    boolean hasPreviousPart =
        !isCached
            && flusher.runWithIngestionLock(() -> {
              parts.removeIf(part -> part.address() < flusher.getFlushedAddress());
              return readStoredRow(key, value);
            });
    for (LogEntry part : parts) {
      if (hasPreviousPart) {
        value.putByte(SEPARATOR);
      }
      part.copyValueTo(value);
      hasPreviousPart = true;
    }
    return hasPreviousPart;
  }

  private boolean readStoredRow(Bytes key, Bytes value) {
    recordMiss();
    return reader.get(key, 0, value);
  }

  @Override
  void evict(LogEntry entry, Bytes key, Evictor.RetentionMode retention) {
    index.find(id, key);
    boolean redundant = entry.getKind() == TOMBSTONE && complete;
    if (retention.retainsEntry(entry) && entry.getKind() != APPENDED && !redundant) {
      index.set(log.moveToTail(entry, entry.getValueLength()));
    } else {
      if (!redundant) {
        complete = false;
        recordEviction();
      }
      log.unlink(entry);
      index.remove();
    }
  }
}
