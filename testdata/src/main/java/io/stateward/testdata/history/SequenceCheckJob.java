package io.stateward.testdata.history;

import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.jspecify.annotations.Nullable;

/// Stores each number of the sequence 0, 1, 2, ... under the key `number %` [#KEY_COUNT]. On the
/// first record of a key after a start or restore, the key's state must contain exactly its
/// preceding numbers; otherwise the job fails without restarting.
final class SequenceCheckJob extends RichMapFunction<Long, Long> implements CheckpointedFunction {
  static final int KEY_COUNT = 16;

  /// The entry count of each key at the time of its verification, by job id.
  static final Map<JobID, Map<Long, Long>> VERIFIED_COUNTS = new ConcurrentHashMap<>();

  /// The ids of the jobs whose next checkpoint must fail.
  static final Set<JobID> JOBS_TO_FAIL = ConcurrentHashMap.newKeySet();

  private static final long serialVersionUID = 1L;

  private transient @Nullable MapState<Long, Long> numbersState;
  private final HashSet<Long> verifiedKeys = new HashSet<>();

  @Override
  public void open(OpenContext context) {
    numbersState =
        getRuntimeContext().getMapState(new MapStateDescriptor<>("booked", Types.LONG, Types.LONG));
  }

  @Override
  public Long map(Long number) throws Exception {
    MapState<Long, Long> state = Objects.requireNonNull(numbersState);
    long key = number % KEY_COUNT;
    if (verifiedKeys.add(key)) {
      long expected = key;
      for (Map.Entry<Long, Long> entry : state.entries()) {
        checkState(entry.getKey() == expected && entry.getValue() == -expected, expected);
        expected += KEY_COUNT;
      }
      checkState(expected == number, expected);
      VERIFIED_COUNTS
          .computeIfAbsent(getJobId(), _ -> new ConcurrentHashMap<>())
          .put(key, number / KEY_COUNT);
    }
    state.put(number, -number);
    return number;
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws IOException {
    if (JOBS_TO_FAIL.remove(getJobId())) {
      throw new IOException("injected checkpoint failure");
    }
  }

  @Override
  public void initializeState(FunctionInitializationContext context) {}

  private JobID getJobId() {
    return getRuntimeContext().getJobInfo().getJobId();
  }

  private static void checkState(boolean condition, long number) {
    if (!condition) {
      throw new SuppressRestartsException(
          new IllegalStateException("state mismatch at sequence number " + number));
    }
  }
}
