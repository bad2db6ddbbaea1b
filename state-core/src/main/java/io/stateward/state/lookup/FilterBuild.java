package io.stateward.state.lookup;

import io.stateward.sst.BlockCursor;
import io.stateward.sst.BlockHandle;
import io.stateward.sst.BlockReader;
import io.stateward.sst.SstFileReader;
import io.stateward.state.Bytes;
import io.stateward.state.memory.KeyHasher;
import io.stateward.state.rocks.SstFile;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/// Scans one file on a background thread, and adds each of its keys or groups to a new filter.
final class FilterBuild implements Runnable {
  private static final System.Logger LOG = System.getLogger(FilterBuild.class.getName());

  /// Completed with null if the scan fails. Completing it beforehand cancels the scan.
  final CompletableFuture<@Nullable BloomFilter> result = new CompletableFuture<>();

  private final SstFile file;
  private final long maxBytes;
  private final @Nullable ToIntFunction<Bytes> groupLengthReader;
  private final long[] hashes = new long[64];
  private int hashCount;

  /// @param groupLengthReader null for a filter of whole keys
  FilterBuild(SstFile file, long maxBytes, @Nullable ToIntFunction<Bytes> groupLengthReader) {
    this.file = file;
    this.maxBytes = maxBytes;
    this.groupLengthReader = groupLengthReader;
  }

  @Override
  public void run() {
    if (result.isDone()) {
      return;
    }
    BloomFilter filter = BloomFilter.create(maxBytes);
    try (NativeFile input = new NativeFile(file)) {
      filter = filter.fold(addEntries(input, filter) * FileFilter.MAX_BITS_PER_KEY / Byte.SIZE);
      if (result.complete(filter)) {
        return;
      }
    } catch (RuntimeException | LinkageError e) {
      // Usually a compaction has deleted the file. Otherwise a read of it reports the cause.
      LOG.log(System.Logger.Level.DEBUG, "Could not build a filter of " + file.path(), e);
      result.complete(null);
    }
    filter.free();
  }

  /// Returns the number of keys or groups added.
  private long addEntries(NativeFile input, BloomFilter filter) {
    SstFileReader reader = new SstFileReader(input);
    SstFileReader.Index blocks = reader.iterateDataBlocks(new byte[0]);
    BlockReader blockReader = BlockReader.createForLookups(reader);
    BlockCursor entry = new BlockCursor(input);
    Bytes group = new Bytes();
    long addedCount = 0;
    for (BlockHandle block; !result.isDone() && (block = blocks.next()) != null; ) {
      for (entry.reset(blockReader.readBlock(block)); entry.next(); ) {
        Bytes key = new Bytes(entry.getKey(), 0, entry.getUserKeyLength());
        if (groupLengthReader == null) {
          addHash(KeyHasher.of(0, key), filter);
          addedCount++;
        } else if (addedCount == 0 || !key.startsWith(group)) {
          group.clear();
          group.put(key.array(), 0, groupLengthReader.applyAsInt(key));
          addHash(KeyHasher.of(0, group), filter);
          addedCount++;
        }
      }
    }
    filter.addAll(hashes, hashCount);
    return addedCount;
  }

  private void addHash(long hash, BloomFilter filter) {
    hashes[hashCount++] = hash;
    if (hashCount == hashes.length) {
      filter.addAll(hashes, hashCount);
      hashCount = 0;
    }
  }
}
