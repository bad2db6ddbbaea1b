package io.stateward.state.lookup;

import io.stateward.sst.RangeDeletion;
import io.stateward.sst.SstFileReader;
import io.stateward.state.rocks.SstFile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// An open SST file with its index and filters.
final class IndexedFile implements AutoCloseable {
  final SstFile metadata;
  final NativeFile input;
  final SstFileReader reader;
  final List<RangeDeletion> rangeDeletions;

  private final FileFilter keyFilter;
  private final FileFilter groupFilter;
  private final LookupMemory memory;
  private @Nullable BlockIndex index;

  IndexedFile(SstFile metadata, LookupMemory memory) {
    this.metadata = metadata;
    this.memory = memory;
    input = new NativeFile(metadata);
    try {
      reader = new SstFileReader(input);
      rangeDeletions = reader.readRangeDeletions();
    } catch (RuntimeException e) {
      input.close();
      throw e;
    }
    keyFilter = new FileFilter(metadata, reader.getEntryCount(), memory);
    groupFilter = new FileFilter(metadata, reader.getEntryCount(), memory);
    memory.addIndexBytes(getIndexBytes());
  }

  /// Returns the index, which the first call loads.
  BlockIndex getIndex() {
    if (index == null) {
      index = new BlockIndex(reader);
      memory.addIndexBytes(index.getSizeBytes() - BlockIndex.estimateSizeBytes(reader));
    }
    return index;
  }

  /// Returns the memory that is reserved for the index.
  long getIndexBytes() {
    return index == null ? BlockIndex.estimateSizeBytes(reader) : index.getSizeBytes();
  }

  /// Returns false only if the filters exclude every key of `query`.
  boolean mightMatch(Query query) {
    return groupFilter.mightContain(query.getGroupHash())
        && !(query.isExact() && keyFilter.isBuilt() && !keyFilter.mightContain(query.getKeyHash()));
  }

  FileFilter getFilter(boolean ofGroups) {
    return ofGroups ? groupFilter : keyFilter;
  }

  void freeFilters() {
    keyFilter.free();
    groupFilter.free();
  }

  @Override
  public void close() {
    freeFilters();
    memory.addIndexBytes(-getIndexBytes());
    if (index != null) {
      index.free();
    }
    input.close();
  }
}
