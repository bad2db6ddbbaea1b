import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.source.SourceFunction;
import org.apache.flink.util.Collector;

/**
 * The part of LegacyFlinkIT that runs on Flink 1.12. Each argument is {@code write:BACKEND}, which
 * puts a checkpoint's path in the file {@code BACKEND.path}, or {@code restore:BACKEND:SAVEPOINT},
 * which puts the state that it finds in {@code SAVEPOINT.found}.
 */
public final class LegacyJob {
  private static final int KEY_COUNT = 50;
  private static final Queue<String> FOUND = new ConcurrentLinkedQueue<>();
  private static volatile CountDownLatch checkpointed;

  public static void main(String[] args) throws Exception {
    Configuration configuration = new Configuration();
    configuration.setString("rest.bind-address", "127.0.0.1");
    configuration.setString("rest.bind-port", "0");
    configuration.setString("jobmanager.bind-host", "127.0.0.1");
    try (MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setNumSlotsPerTaskManager(2)
                .build())) {
      cluster.start();
      for (String argument : args) {
        String[] fields = argument.split(":", 3);
        if (fields[0].equals("write")) {
          writeCheckpoint(cluster, fields[1]);
        } else {
          restoreSavepoint(cluster, fields[1], fields[2]);
        }
      }
    }
  }

  private static void writeCheckpoint(MiniCluster cluster, String backend) throws Exception {
    checkpointed = new CountDownLatch(1);
    JobID job = cluster.submitJob(createJob(backend, true)).get().getJobID();
    cluster.requestJobResult(job).thenRun(checkpointed::countDown);
    checkpointed.await();
    cluster.cancelJob(job).get();
    cluster.requestJobResult(job).get();
    try (Stream<Path> files = Files.walk(Paths.get("checkpoints", job.toString()))) {
      Path metadata = files.filter(file -> file.endsWith("_metadata")).findFirst().get();
      Files.write(
          Paths.get(backend + ".path"),
          Collections.singleton(metadata.toAbsolutePath().getParent().toString()));
    }
  }

  private static void restoreSavepoint(MiniCluster cluster, String backend, String savepoint)
      throws Exception {
    FOUND.clear();
    JobGraph graph = createJob(backend, false);
    graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(savepoint));
    cluster.executeJobBlocking(graph);
    Files.write(Paths.get(savepoint + ".found"), FOUND);
  }

  private static JobGraph createJob(String backend, boolean writes) {
    Configuration configuration = new Configuration();
    configuration.setString("state.backend", backend.startsWith("heap") ? "filesystem" : "rocksdb");
    configuration.setString("state.backend.incremental", "true");
    configuration.setString("state.backend.fs.memory-threshold", "0");
    configuration.setString(
        "state.backend.rocksdb.timer-service.factory",
        backend.equals("raw-timers") ? "HEAP" : "ROCKSDB");
    configuration.setString("state.checkpoints.dir", Paths.get("checkpoints").toUri().toString());
    configuration.setString("restart-strategy", "none");
    configuration.setString("parallelism.default", "2");
    if (writes) {
      configuration.setString("execution.checkpointing.interval", "100ms");
      configuration.setString("execution.checkpointing.min-pause", "100ms");
      configuration.setString(
          "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    }
    StreamExecutionEnvironment environment = new StreamExecutionEnvironment(configuration);
    environment.getConfig().setUseSnapshotCompression(backend.equals("heap-compressed"));
    environment
        .addSource(new Keys(writes), Types.STRING)
        .uid("keys")
        .keyBy(key -> key, Types.STRING)
        .process(new Orders(writes), Types.STRING)
        .uid("orders");
    return environment.getStreamGraph().getJobGraph();
  }

  /** Emits each key once. When it writes, it then waits for a checkpoint that covers them. */
  private static final class Keys
      implements SourceFunction<String>, CheckpointedFunction, CheckpointListener {
    private final boolean writes;
    private volatile boolean running = true;
    private boolean emitted;
    private long coveringCheckpointId = Long.MAX_VALUE;

    Keys(boolean writes) {
      this.writes = writes;
    }

    @Override
    public void run(SourceContext<String> context) throws InterruptedException {
      synchronized (context.getCheckpointLock()) {
        for (int i = 0; i < KEY_COUNT; i++) {
          context.collect("user-" + i);
        }
        emitted = true;
      }
      synchronized (this) {
        while (writes && running) {
          wait();
        }
      }
    }

    @Override
    public synchronized void cancel() {
      running = false;
      notifyAll();
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) {
      if (emitted) {
        coveringCheckpointId = Math.min(coveringCheckpointId, context.getCheckpointId());
      }
    }

    @Override
    public void initializeState(FunctionInitializationContext context) {}

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
      if (checkpointId >= coveringCheckpointId) {
        checkpointed.countDown();
      }
    }
  }

  /** Writes a value, a list, a map and a timer for each key, or reports them. */
  private static final class Orders extends KeyedProcessFunction<String, String, String> {
    private final boolean writes;
    private transient ValueState<Long> total;
    private transient ListState<String> items;
    private transient MapState<String, Integer> tags;

    Orders(boolean writes) {
      this.writes = writes;
    }

    @Override
    public void open(Configuration parameters) {
      total = getRuntimeContext().getState(new ValueStateDescriptor<>("total", Types.LONG));
      items = getRuntimeContext().getListState(new ListStateDescriptor<>("items", Types.STRING));
      tags =
          getRuntimeContext()
              .getMapState(new MapStateDescriptor<>("tags", Types.STRING, Types.INT));
    }

    @Override
    public void processElement(String key, Context context, Collector<String> out)
        throws Exception {
      if (writes) {
        int number = Integer.parseInt(key.substring("user-".length()));
        total.update((long) number);
        items.add("a,b");
        items.add(key);
        tags.put("absent", null);
        tags.put("number", number);
        context.timerService().registerEventTimeTimer(1000 + number);
      } else if (total.value() != null) {
        Map<String, Integer> sortedTags = new TreeMap<>();
        tags.entries().forEach(tag -> sortedTags.put(tag.getKey(), tag.getValue()));
        FOUND.add(key + " " + total.value() + " " + items.get() + " " + sortedTags);
      }
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<String> out) {
      FOUND.add(context.getCurrentKey() + " timer " + time);
    }
  }
}
