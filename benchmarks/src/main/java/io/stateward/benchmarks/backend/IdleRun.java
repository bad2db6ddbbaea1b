package io.stateward.benchmarks.backend;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.AbstractCheckpointStats;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/// Fills states with a TTL, and then measures the job while it is idle and nothing has expired.
final class IdleRun {
  static final String CPU_SECONDS = "cpu";
  static final String CHECKPOINT_MILLIS = "checkpoint";
  static final String UPLOADED_FRACTION = "uploaded";

  private static final int MANAGED_MEGABYTES = 256;
  private static final int VALUE_BYTES = 200;
  private static final Duration TTL = Duration.ofSeconds(60);
  private static final Duration IDLE_TIME = Duration.ofSeconds(30);
  private static final CountDownLatch FILLED = new CountDownLatch(1);

  private IdleRun() {}

  /// Arguments: the working directory, the backend, the number of states and the number of keys.
  static void main(String[] args) throws Exception {
    Configuration config =
        BenchmarkedBackend.valueOf(args[1])
            .createConfiguration(Path.of(args[0]), MANAGED_MEGABYTES);
    config.setString("execution.checkpointing.interval", "2s");
    long keyCount = Long.parseLong(args[3]);
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    env.fromSequence(0, Long.MAX_VALUE / 2)
        .filter(n -> {
          Thread.sleep(n > keyCount ? 10 : 0);
          return n < keyCount;
        })
        .keyBy(n -> n, Types.LONG)
        .map(new Writer(Integer.parseInt(args[2]), keyCount))
        .sinkTo(new DiscardingSink<>());
    try (MiniCluster cluster = BenchmarkRun.startCluster(config)) {
      JobID job = cluster.submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
      FILLED.await();
      cluster.triggerCheckpoint(job).get();
      int fillCheckpointCount = BenchmarkRun.listCheckpoints(cluster, job).size();
      Duration cpuBefore = BenchmarkRun.getCpuTime();
      Thread.sleep(IDLE_TIME);
      BenchmarkRun.printMetric(
          CPU_SECONDS, BenchmarkRun.getCpuTime().minus(cpuBefore).toMillis() / 1000.0);
      List<AbstractCheckpointStats> idle =
          BenchmarkRun.listCheckpoints(cluster, job).stream().skip(fillCheckpointCount).toList();
      BenchmarkRun.printMetric(
          CHECKPOINT_MILLIS,
          idle.stream().mapToLong(it -> it.getEndToEndDuration()).average().orElseThrow());
      BenchmarkRun.printMetric(
          UPLOADED_FRACTION,
          idle.stream()
              .mapToDouble(it -> (double) it.getCheckpointedSize() / it.getStateSize())
              .max()
              .orElseThrow());
      BenchmarkRun.cancelJob(cluster, job);
    }
  }

  @SuppressWarnings("serial")
  private static final class Writer extends RichMapFunction<Long, Long> {
    private final int stateCount;
    private final long keyCount;
    private final List<ValueState<byte[]>> states = new ArrayList<>();

    Writer(int stateCount, long keyCount) {
      this.stateCount = stateCount;
      this.keyCount = keyCount;
    }

    @Override
    public void open(OpenContext context) {
      for (int i = 0; i < stateCount; i++) {
        var descriptor = new ValueStateDescriptor<>("state-" + i, byte[].class);
        states.add(getRuntimeContext().getState(Functions.withTtl(descriptor, TTL)));
      }
    }

    @Override
    public Long map(Long n) throws IOException {
      byte[] bytes = new byte[VALUE_BYTES];
      new SplittableRandom(n).nextBytes(bytes);
      for (ValueState<byte[]> state : states) {
        state.update(bytes);
      }
      if (n == keyCount - 1) {
        FILLED.countDown();
      }
      return n;
    }
  }
}
