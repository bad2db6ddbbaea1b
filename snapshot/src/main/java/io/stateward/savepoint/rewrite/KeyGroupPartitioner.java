package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.metadata.KeyGroupRange;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/// Sorts an operator's keyed records on several threads, in bounded memory. The threads first
/// distribute the records to partitions, each a range of one subtask's key groups. Each partition
/// is then sorted on its own, which usually fits the CPU cache and needs no merge.
final class KeyGroupPartitioner implements AutoCloseable {
  private static final int MIN_PARTITION_COUNT = 128;

  private final int[] partitionByKeyGroup;

  /// The index of each subtask's first partition, followed by the number of partitions.
  private final int[] firstPartitions;

  private final @Nullable PartitionWriter[] writers;
  private final long memoryBytesPerThread;

  /// @param maxMemoryBytes the limit on the records in memory. The threads sort as much again.
  KeyGroupPartitioner(int parallelism, int maxParallelism, int threadCount, long maxMemoryBytes) {
    partitionByKeyGroup = new int[maxParallelism];
    firstPartitions = new int[parallelism + 1];
    for (int subtask = 0; subtask < parallelism; subtask++) {
      KeyGroupRange range = KeyGroupRange.ofSubtask(subtask, parallelism, maxParallelism);
      int count = Math.min(range.size(), Math.ceilDiv(MIN_PARTITION_COUNT, parallelism));
      for (int i = 0; i < range.size(); i++) {
        partitionByKeyGroup[range.start() + i] =
            firstPartitions[subtask] + i * count / range.size();
      }
      firstPartitions[subtask + 1] = firstPartitions[subtask] + count;
    }
    writers = new PartitionWriter[threadCount];
    memoryBytesPerThread = maxMemoryBytes / threadCount;
  }

  /// Returns the sink of the thread with that index.
  synchronized PartitionWriter getWriter(int threadIndex) {
    PartitionWriter writer = writers[threadIndex];
    if (writer == null) {
      int partitionCount = firstPartitions[firstPartitions.length - 1];
      writer = new PartitionWriter(partitionByKeyGroup, partitionCount, memoryBytesPerThread);
      writers[threadIndex] = writer;
    }
    return writer;
  }

  /// Passes the records of `subtask` to `sink`, ordered by key group, state and key. Threads can
  /// call it for different subtasks, after the last record is added.
  void drainSubtask(int subtask, RecordSink sink, Storage storage) throws IOException {
    // A run's index takes about as much memory as its records.
    int runBytes = Math.clamp(memoryBytesPerThread / 2, 1, KeyGroupExternalSorter.MAX_RUN_BYTES);
    try (var sorter = new KeyGroupExternalSorter(runBytes, true)) {
      for (int index = firstPartitions[subtask]; index < firstPartitions[subtask + 1]; index++) {
        for (PartitionWriter writer : writers) {
          if (writer != null) {
            writer.transferPartition(index, sorter, storage);
          }
        }
        sorter.drainTo(sink, storage);
      }
    }
  }

  @Override
  public void close() throws IOException {
    for (PartitionWriter writer : writers) {
      if (writer != null) {
        writer.close();
      }
    }
  }
}
