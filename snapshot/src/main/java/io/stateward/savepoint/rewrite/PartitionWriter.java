package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.storage.Storage;
import io.stateward.temporary.TemporaryDirectory;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The records that one thread adds to a [KeyGroupPartitioner]. Each partition has a buffer, which
/// becomes a block when it is full: whole records in the format of [SortedRunMerger]. Blocks past
/// the memory limit are appended to a temporary file.
final class PartitionWriter implements RecordSink, Closeable {
  private static final int TOTAL_BUFFER_BYTES = 4 << 20;
  private static final String FILE_NAME = "blocks";

  /// @param bytes null if the block is in the file
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Block(byte @Nullable [] bytes, long offset, long length) {}

  private final int[] partitionByKeyGroup;
  private final int blockBytes;
  private final GrowableByteArray[] buffers;
  private final List<List<Block>> blocksByPartition = new ArrayList<>();
  private long freeMemoryBytes;
  private @Nullable TemporaryDirectory directory;
  private @Nullable OutputStream file;
  private long fileLength;

  PartitionWriter(int[] partitionByKeyGroup, int partitionCount, long maxMemoryBytes) {
    this.partitionByKeyGroup = partitionByKeyGroup;
    freeMemoryBytes = maxMemoryBytes;
    blockBytes = TOTAL_BUFFER_BYTES / partitionCount;
    buffers = new GrowableByteArray[partitionCount];
    for (int partition = 0; partition < partitionCount; partition++) {
      buffers[partition] = new GrowableByteArray();
      blocksByPartition.add(new ArrayList<>());
    }
  }

  @Override
  public void add(int keyGroup, int state, ByteReader key, ByteReader value) {
    int partition = partitionByKeyGroup[keyGroup];
    GrowableByteArray buffer = buffers[partition];
    long recordBytes = SortedRunMerger.HEADER_BYTES + key.remaining() + value.remaining();
    if (buffer.length() + recordBytes > blockBytes && buffer.length() > 0) {
      endBlock(partition);
    }
    SortedRunMerger.appendHeaderAndKey(
        buffer, SortedRunMerger.toSortKey(keyGroup, state), key, value);
    if (recordBytes > blockBytes) {
      spillBlock(partition, value);
      buffers[partition] = new GrowableByteArray();
    } else {
      buffer.add(value, (int) value.remaining());
    }
  }

  /// Adds a record whose key and value are the content of `record`.
  void add(int keyGroup, int state, GrowableByteArray record, int keyLength) {
    GrowableByteArray buffer = buffers[partitionByKeyGroup[keyGroup]];
    int valueLength = record.length() - keyLength;
    if (record.length() <= blockBytes - buffer.length() - SortedRunMerger.HEADER_BYTES) {
      int sortKey = SortedRunMerger.toSortKey(keyGroup, state);
      SortedRunMerger.appendHeader(buffer, sortKey, keyLength, valueLength);
      buffer.add(record.array(), 0, record.length());
    } else {
      add(
          keyGroup,
          state,
          ByteReader.of("", 0, record.array(), 0, keyLength),
          ByteReader.of("", 0, record.array(), keyLength, valueLength));
    }
  }

  private void endBlock(int partition) {
    GrowableByteArray buffer = buffers[partition];
    if (buffer.length() <= freeMemoryBytes) {
      freeMemoryBytes -= buffer.length();
      blocksByPartition.get(partition).add(new Block(buffer.toByteArray(), 0, buffer.length()));
    } else {
      spillBlock(partition, ByteReader.of("", new byte[0]));
    }
    buffer.truncate(0);
  }

  /// Writes the partition's buffer, followed by `suffix`, which may not fit in memory.
  private void spillBlock(int partition, ByteReader suffix) {
    GrowableByteArray buffer = buffers[partition];
    var block = new Block(null, fileLength, buffer.length() + suffix.remaining());
    try {
      if (file == null) {
        directory = TemporaryDirectory.create();
        file = Files.newOutputStream(directory.resolve(FILE_NAME));
      }
      file.write(buffer.array(), 0, buffer.length());
      StateOutputStream.copyRemaining(suffix, file);
    } catch (IOException e) {
      throw KeyGroupExternalSorter.newTemporaryFileException(e);
    }
    blocksByPartition.get(partition).add(block);
    fileLength += block.length;
  }

  /// Adds the records of `partition` to `sorter`, in their order. Threads can call it concurrently.
  void transferPartition(int partition, KeyGroupExternalSorter sorter, Storage storage)
      throws IOException {
    try (RandomAccessInput spilled = openFile(storage)) {
      for (Block block : blocksByPartition.get(partition)) {
        sorter.addRecords(
            block.bytes == null ? spilled : RandomAccessInput.of("", 0, block.bytes),
            block.offset,
            block.length);
      }
    }
    GrowableByteArray buffer = buffers[partition];
    sorter.addRecords(RandomAccessInput.of("", 0, buffer.array()), 0, buffer.length());
  }

  private RandomAccessInput openFile(Storage storage) {
    return directory == null
        ? RandomAccessInput.of("", 0, new byte[0])
        : storage.open(Location.parse(directory.resolve(FILE_NAME).toString()));
  }

  @Override
  public void close() throws IOException {
    try (var _ = directory;
        var _ = file) {
      blocksByPartition.clear();
    }
  }
}
