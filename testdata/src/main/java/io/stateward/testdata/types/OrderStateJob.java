package io.stateward.testdata.types;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;

/// A job whose states have colliding names, values that do not fit SQL, and undecodable values. Key
/// `n` is `user-n`, for each `n` below [#KEY_COUNT].
public final class OrderStateJob extends KeyedProcessFunction<String, Long, Long> {
  public static final int KEY_COUNT = 300;

  /// Each state holds its index in this list, for every key.
  public static final List<String> COLLIDING_NAMES =
      List.of("seen", "Seen", "pg_class", "sqlite_master", "data.csv", "Data.csv", "_coordinator");

  private static final long serialVersionUID = 1L;
  private static final Instant MAX_EPOCH_MILLIS_INSTANT = Instant.ofEpochMilli(Long.MAX_VALUE);
  private static final Map<String, Path> SNAPSHOTS = new HashMap<>();

  /// `amount` is null where `n % 3 == 0`, and 150 elsewhere. `expires` does not fit a SQL timestamp
  /// where `n % 6 == 1`.
  public static class Order {
    public long id;
    public @Nullable Long amount;
    public @Nullable Instant expires;
  }

  /// Not a POJO, so Kryo serializes it.
  public static class Counter {
    final long count;

    Counter(long count) {
      this.count = count;
    }
  }

  /// Undecodable without the class of `counter`.
  public static class Profile {
    public long id;
    public @Nullable Counter counter;
  }

  /// Returns the canonical savepoint or the incremental checkpoint, which are written once.
  public static synchronized Path getSnapshot(String kind) {
    if (SNAPSHOTS.isEmpty()) {
      try (MiniCluster cluster = IdleJobSnapshotter.startCluster();
          var job =
              new IdleJobSnapshotter(
                  cluster,
                  createOutputDirectory(),
                  Map.of(
                      "state.backend.type", "rocksdb",
                      "execution.checkpointing.incremental", "true"),
                  KEY_COUNT,
                  OrderStateJob::build)) {
        SNAPSHOTS.put("savepoint", job.getCanonicalSavepoint());
        SNAPSHOTS.put("checkpoint", job.takeCheckpoint());
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    }
    return Objects.requireNonNull(SNAPSHOTS.get(kind), () -> "unknown snapshot kind: " + kind);
  }

  private static Path createOutputDirectory() throws IOException {
    Path directory = Files.createTempDirectory("stateward-orders");
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> FileUtils.deleteDirectoryQuietly(directory.toFile())));
    return directory;
  }

  private static void build(DataStream<Long> numbers) {
    numbers.keyBy(n -> "user-" + n, Types.STRING).process(new OrderStateJob()).uid("shop");
  }

  @Override
  public void processElement(Long n, Context context, Collector<Long> out) throws Exception {
    var order = new Order();
    order.id = n;
    order.amount = n % 3 == 0 ? null : 150L;
    order.expires = n % 6 == 1 ? MAX_EPOCH_MILLIS_INSTANT : Instant.ofEpochSecond(n);
    updateValue("orders", Types.POJO(Order.class), order);
    updateValue("batches", Types.LIST(Types.POJO(Order.class)), List.of(order));
    var profile = new Profile();
    profile.id = n;
    profile.counter = new Counter(n);
    updateValue("profiles", Types.POJO(Profile.class), profile);
    updateValue("total", Types.LONG, n * 7 % KEY_COUNT);
    updateValue("tags", Types.STRING, "tag-" + n % 5);
    updateValue("shop/pg_class", Types.STRING, "ambiguous");
    for (String name : COLLIDING_NAMES) {
      updateValue(name, Types.INT, COLLIDING_NAMES.indexOf(name));
    }
    for (long index = 0; index < n % 4; index++) {
      getRuntimeContext()
          .getListState(new ListStateDescriptor<>("history", Types.LONG))
          .add(n * 4 + index);
      getRuntimeContext()
          .getMapState(new MapStateDescriptor<>("prices", Types.STRING, Types.LONG))
          .put("item-" + index, n * 4 + index);
      getRuntimeContext()
          .getListState(new ListStateDescriptor<>("counters", Types.GENERIC(Counter.class)))
          .add(new Counter(index));
    }
    if (n == 0) {
      getRuntimeContext()
          .getMapState(new MapStateDescriptor<>("text", Types.STRING, Types.STRING))
          .put("😀 cut \uD83D", "\uDE00 tail");
    }
  }

  private <T> void updateValue(String name, TypeInformation<T> type, T value) throws Exception {
    getRuntimeContext().getState(new ValueStateDescriptor<>(name, type)).update(value);
  }
}
