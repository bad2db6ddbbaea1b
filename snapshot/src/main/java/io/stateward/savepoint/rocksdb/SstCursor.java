package io.stateward.savepoint.rocksdb;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.sst.BlockCursor;
import io.stateward.sst.BlockHandle;
import io.stateward.sst.BlockReader;
import io.stateward.sst.RangeDeletion;
import io.stateward.sst.SstFileReader;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// Iterates over the entries of a sorted run of non-overlapping SST files, which it opens lazily.
final class SstCursor implements Comparable<SstCursor>, AutoCloseable {
  private final int level;
  private final Iterator<SstFileMetadata> files;
  private final Function<SstFileMetadata, RandomAccessInput> opener;
  private final Collection<RangeDeletion> deletions;
  private final byte[] from;
  private @Nullable OpenFile openFile;
  private boolean reachedLowerBound;

  // The current entry.
  byte[] key = new byte[0];
  int keyLength;
  long sequence;
  int type;

  private record OpenFile(
      SstFileMetadata file,
      RandomAccessInput source,
      SstFileReader.Index index,
      BlockReader blocks,
      BlockCursor entries) {}

  /// @param deletions receives the range deletions of each SST file when it is opened
  SstCursor(
      List<SstFileMetadata> files,
      Function<SstFileMetadata, RandomAccessInput> opener,
      byte[] from,
      Collection<RangeDeletion> deletions) {
    this.deletions = deletions;
    this.level = files.getFirst().level();
    this.files = files.iterator();
    this.opener = opener;
    this.from = from;
  }

  boolean next() {
    while (true) {
      OpenFile current = openFile;
      if (current != null && current.entries.next()) {
        long tag = current.entries.readKeyTrailer();
        key = current.entries.getKey();
        keyLength = current.entries.getUserKeyLength();
        sequence = current.file.getSequenceNumber(tag >>> Byte.SIZE);
        type = (int) tag & 0xff;
        reachedLowerBound =
            reachedLowerBound
                || Arrays.compareUnsigned(key, 0, keyLength, from, 0, from.length) >= 0;
        if (reachedLowerBound) {
          return true;
        }
      } else if (!loadNextBlock()) {
        return false;
      }
    }
  }

  /// The block cursor, positioned at the current entry.
  BlockCursor entry() {
    return requireNonNull(openFile).entries;
  }

  RandomAccessInput source() {
    return requireNonNull(openFile).source;
  }

  private boolean loadNextBlock() {
    OpenFile current = openFile;
    BlockHandle block = current == null ? null : current.index.next();
    if (current != null && block != null) {
      current.entries.reset(current.blocks.readBlock(block));
      return true;
    }
    close();
    if (!files.hasNext()) {
      return false;
    }
    SstFileMetadata file = files.next();
    RandomAccessInput source = opener.apply(file);
    try {
      var input = new SnapshotSstInput(source);
      var table = new SstFileReader(input);
      table.readRangeDeletions().forEach(stored -> deletions.add(file.resolveDeletion(stored)));
      var emptyBlock = new BlockCursor(input);
      openFile =
          new OpenFile(file, source, table.iterateDataBlocks(from), table.newReader(), emptyBlock);
    } catch (RuntimeException e) {
      source.close();
      throw e;
    }
    return true;
  }

  /// Orders by ascending key, then by descending sequence number, then by ascending level.
  @Override
  public int compareTo(SstCursor other) {
    int order = Arrays.compareUnsigned(key, 0, keyLength, other.key, 0, other.keyLength);
    if (order != 0) {
      return order;
    }
    return sequence != other.sequence
        ? Long.compare(other.sequence, sequence)
        : Integer.compare(level, other.level);
  }

  @Override
  public void close() {
    OpenFile current = openFile;
    openFile = null;
    if (current != null) {
      current.source.close();
    }
  }
}
