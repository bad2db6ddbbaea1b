package io.stateward.flink.deploy;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.accumulators.SerializedListAccumulator;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.sink.legacy.RichSinkFunction;
import org.apache.flink.streaming.api.operators.collect.CollectCoordinationRequest;
import org.apache.flink.streaming.api.operators.collect.CollectCoordinationResponse;
import org.apache.flink.streaming.api.operators.collect.CollectSinkFunction;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/// The function of an [InProcessCollectSink]. It buffers rows until the client acknowledges them.
///
/// A request's offset is the number of rows that the client has received. Each execution attempt
/// has a new version, from which the client detects a restart and returns to the last checkpointed
/// offset. The rows that remain at the end go to the client in an accumulator.
@SuppressWarnings("deprecation") // Flink's own collect sink is a SinkFunction too.
final class InProcessCollectFunction<T> extends RichSinkFunction<T>
    implements CheckpointedFunction, CheckpointListener {
  private static final long serialVersionUID = 1L;

  /// The buffers of the open sinks of this JVM, by accumulator name, which contains a UUID.
  private static final Map<String, RowBuffer> OPEN_BUFFERS = new ConcurrentHashMap<>();

  private final TypeSerializer<T> serializer;
  private final long maxBatchBytes;
  private final String accumulatorName;
  private transient @Nullable RowBuffer buffer;

  InProcessCollectFunction(
      TypeSerializer<T> serializer, long maxBatchBytes, String accumulatorName) {
    this.serializer = serializer;
    this.maxBatchBytes = maxBatchBytes;
    this.accumulatorName = accumulatorName;
  }

  /// Handles a client's fetch request. While the sink is not open, the response is empty and the
  /// client retries.
  static CollectCoordinationResponse fetchRows(
      String accumulatorName, CollectCoordinationRequest request) {
    RowBuffer open = OPEN_BUFFERS.get(accumulatorName);
    return open == null
        ? new CollectCoordinationResponse(request.getVersion(), -1, List.of())
        : open.fetchRows(request);
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    var store = context.getOperatorStateStore();
    buffer =
        new RowBuffer(
            store.getListState(
                new ListStateDescriptor<>("bufferState", BytePrimitiveArraySerializer.INSTANCE)),
            store.getListState(new ListStateDescriptor<>("offsetState", Long.class)),
            maxBatchBytes);
  }

  @Override
  public void open(OpenContext context) {
    OPEN_BUFFERS.put(accumulatorName, getBuffer());
  }

  @Override
  public void invoke(T value, Context context) throws IOException, InterruptedException {
    getBuffer().addRow(InstantiationUtil.serializeToByteArray(serializer, value));
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    getBuffer().snapshotState(context.getCheckpointId());
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    getBuffer().commitOffset(checkpointId);
  }

  @Override
  public void close() throws IOException {
    RowBuffer closing = buffer;
    if (closing != null && OPEN_BUFFERS.remove(accumulatorName, closing)) {
      var accumulator = new SerializedListAccumulator<byte[]>();
      accumulator.add(closing.serializeRemainingRows(), BytePrimitiveArraySerializer.INSTANCE);
      getRuntimeContext().addAccumulator(accumulatorName, accumulator);
    }
  }

  private RowBuffer getBuffer() {
    return Objects.requireNonNull(buffer, "initializeState has not been called");
  }

  /// The unacknowledged rows of one execution attempt, shared by the task and the coordinator.
  private static final class RowBuffer {
    private final String version = UUID.randomUUID().toString();
    private final Deque<byte[]> rows = new ArrayDeque<>();
    private final NavigableMap<Long, Long> offsetByPendingCheckpoint = new TreeMap<>();
    private final ListState<byte[]> rowState;
    private final ListState<Long> offsetState;
    private final long maxBatchBytes;
    private long bufferedBytes;
    private long firstRowOffset;
    private long checkpointedOffset;

    RowBuffer(ListState<byte[]> rowState, ListState<Long> offsetState, long maxBatchBytes)
        throws Exception {
      this.rowState = rowState;
      this.offsetState = offsetState;
      this.maxBatchBytes = maxBatchBytes;
      rowState.get().forEach(rows::add);
      bufferedBytes = rows.stream().mapToLong(row -> row.length).sum();
      for (long offset : offsetState.get()) {
        firstRowOffset = offset;
        checkpointedOffset = offset;
      }
    }

    /// Blocks while two batches are buffered, which applies back pressure to the job.
    synchronized void addRow(byte[] row) throws IOException, InterruptedException {
      if (row.length > maxBatchBytes) {
        throw new IOException(
            "a result row has %d bytes, but collect-sink.batch-size.max is %d bytes"
                .formatted(row.length, maxBatchBytes));
      }
      while (bufferedBytes + row.length > 2 * maxBatchBytes) {
        wait();
      }
      rows.add(row);
      bufferedBytes += row.length;
    }

    synchronized CollectCoordinationResponse fetchRows(CollectCoordinationRequest request) {
      var batch = new ArrayList<byte[]>();
      if (version.equals(request.getVersion()) && request.getOffset() >= firstRowOffset) {
        for (; firstRowOffset < request.getOffset() && !rows.isEmpty(); firstRowOffset++) {
          bufferedBytes -= rows.remove().length;
        }
        notifyAll();
        long batchBytes = 0;
        for (byte[] row : rows) {
          batchBytes += row.length;
          if (batchBytes > maxBatchBytes) {
            break;
          }
          batch.add(row);
        }
      }
      return new CollectCoordinationResponse(version, checkpointedOffset, batch);
    }

    synchronized void snapshotState(long checkpointId) throws Exception {
      rowState.update(List.copyOf(rows));
      offsetState.update(List.of(firstRowOffset));
      offsetByPendingCheckpoint.put(checkpointId, firstRowOffset);
    }

    synchronized void commitOffset(long checkpointId) {
      checkpointedOffset = offsetByPendingCheckpoint.getOrDefault(checkpointId, checkpointedOffset);
      offsetByPendingCheckpoint.headMap(checkpointId, true).clear();
    }

    synchronized byte[] serializeRemainingRows() throws IOException {
      return CollectSinkFunction.serializeAccumulatorResult(
          firstRowOffset, version, checkpointedOffset, List.copyOf(rows));
    }
  }
}
