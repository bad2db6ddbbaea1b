package io.stateward.state.lookup;

import io.stateward.sst.BlockCursor;
import io.stateward.sst.BlockHandle;
import io.stateward.sst.BlockReader;
import io.stateward.sst.LittleEndianReader;
import io.stateward.state.Bytes;
import java.util.Arrays;
import java.util.List;

/// Iterates over the entries that match a [Query] in one sorted run: a level-0 file, or the files
/// of another level. The versions of a key come newest first.
final class RunCursor {
  /// The share of the free filter memory that one run may take.
  private static final double FILTER_MEMORY_FRACTION = 0.7;

  private final IndexedFile[] files;
  private final Query query;
  private final LookupMemory memory;
  private final BlockReader blockReader;
  private final Bytes pageBytes = new Bytes();
  private final BlockCursor bounds;
  private final BlockCursor entries;
  private int fileIndex;
  private int page;

  RunCursor(List<IndexedFile> files, Query query, LookupMemory memory) {
    this.files = files.toArray(IndexedFile[]::new);
    this.query = query;
    this.memory = memory;
    blockReader = BlockReader.createForLookups(files.getFirst().reader);
    bounds = new BlockCursor(files.getFirst().input);
    entries = new BlockCursor(files.getFirst().input);
  }

  /// Returns false only if no entry matches the query. This reads no file.
  boolean mightMatch() {
    return findCandidateFile() < files.length;
  }

  /// Moves to the first entry that matches the query, and returns whether there is one.
  boolean seek() {
    return seekFromFile(findCandidateFile());
  }

  /// Moves to the next entry, and returns whether it matches the query.
  boolean next() {
    if (entries.next() || moveToNextBlock()) {
      return query.matches(getKey());
    }
    return seekFromFile(skipExcludedFiles(fileIndex + 1));
  }

  /// A view of the current user key, valid until the cursor moves.
  Bytes getKey() {
    return new Bytes(entries.getKey(), 0, entries.getUserKeyLength());
  }

  /// A view of the current value, valid until the cursor moves.
  Bytes getValue() {
    int offset = entries.getValueOffset();
    return new Bytes(entries.block().array, offset, offset + entries.getValueLength());
  }

  /// Returns a constant of [io.stateward.sst.EntryType], or another of RocksDB's value types.
  int getType() {
    return (int) entries.readKeyTrailer() & 0xff;
  }

  RuntimeException newUnsupportedTypeException() {
    return files[fileIndex].input.newUnsupportedFeatureException("an entry of type " + getType());
  }

  /// Returns the index of the first file that may have a match, or the file count.
  private int findCandidateFile() {
    if (files.length == 1 && !files[0].mightMatch(query)) {
      return 1;
    }
    int low = 0;
    int high = files.length;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (files[middle].metadata.largestKey().compareUnsigned(query.from) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return skipExcludedFiles(low);
  }

  /// A file's largest key may be only the end of a range deletion, so the next file is tried too.
  private int skipExcludedFiles(int firstFile) {
    for (int index = firstFile; index < files.length; index++) {
      Bytes smallestKey = files[index].metadata.smallestKey();
      if (smallestKey.compareUnsigned(query.from) > 0 && !query.matches(smallestKey)) {
        break;
      }
      if (files[index].mightMatch(query)) {
        return index;
      }
    }
    return files.length;
  }

  private boolean seekFromFile(int candidate) {
    for (fileIndex = candidate;
        fileIndex < files.length;
        fileIndex = skipExcludedFiles(fileIndex + 1)) {
      IndexedFile file = files[fileIndex];
      if (seekInFile(file)) {
        query.matchingFileCount++;
        return true;
      }
      recordEmptyRead(file);
    }
    return false;
  }

  private boolean seekInFile(IndexedFile file) {
    Bytes from = query.from;
    blockReader.switchTo(file.reader);
    if (!loadPage(file.getIndex().findPage(from))) {
      return false;
    }
    while (bounds.next() && getBound().compareUnsigned(from) < 0) {
      // The last bound of the page is at least `from`.
    }
    loadBlock();
    return (entries.seek(from.array(), from.start(), from.end()) || moveToNextBlock())
        && query.matches(getKey());
  }

  /// Moves to the first entry of the file's next block, unless the current bound excludes a match.
  private boolean moveToNextBlock() {
    if (!query.matches(getBound()) || !(bounds.next() || (loadPage(page + 1) && bounds.next()))) {
      return false;
    }
    loadBlock();
    return entries.next();
  }

  private Bytes getBound() {
    return new Bytes(bounds.getKey(), 0, bounds.getKeyLength());
  }

  private boolean loadPage(int newPage) {
    IndexedFile file = files[fileIndex];
    if (newPage == file.getIndex().getPageCount()) {
      return false;
    }
    page = newPage;
    file.getIndex().copyPage(page, pageBytes);
    bounds.reset(new LittleEndianReader(file.input, 0, pageBytes.array(), 0, pageBytes.length()));
    return true;
  }

  private void loadBlock() {
    entries.reset(blockReader.readBlock(BlockHandle.read(bounds.sliceValue())));
  }

  /// A filter of groups is built first, since it is smaller and also serves scans.
  private void recordEmptyRead(IndexedFile file) {
    boolean hasGroupFilter = file.getFilter(true).isBuilt();
    boolean ofGroups = query.groupLengthReaders != null && !hasGroupFilter;
    if ((ofGroups || query.isExact())
        && file.getFilter(ofGroups).recordEmptyRead(!hasGroupFilter)) {
      file.getFilter(ofGroups)
          .startBuild(
              getMaxFilterBytes(file, ofGroups), ofGroups ? query.groupLengthReaders : null);
    }
  }

  /// Gives each file of the run the same number of bits for each entry.
  private long getMaxFilterBytes(IndexedFile file, boolean ofGroups) {
    long runBytes =
        Arrays.stream(files).mapToLong(other -> other.getFilter(ofGroups).getSizeBytes()).sum();
    long runEntries = Arrays.stream(files).mapToLong(other -> other.reader.getEntryCount()).sum();
    long freeBytes = memory.getFreeBytes();
    double share = (double) file.reader.getEntryCount() / Math.max(1, runEntries);
    return Math.min(freeBytes, (long) ((freeBytes + runBytes) * FILTER_MEMORY_FRACTION * share));
  }
}
