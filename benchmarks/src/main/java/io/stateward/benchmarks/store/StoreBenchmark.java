package io.stateward.benchmarks.store;

import io.stateward.state.Codec;
import io.stateward.state.Ttl;
import io.stateward.state.typed.StateStore;
import io.stateward.state.typed.StoreOptions;
import io.stateward.state.typed.ValueState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.FileUtils;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/// Random reads and writes of a value state with a TTL and UUID keys, with a 64 MB memory limit.
/// 200,000 keys fit in the cache and 2,000,000 do not. Without the cache, the store is RocksDB with
/// Bloom filters.
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(value = 1, jvmArgs = "--enable-native-access=ALL-UNNAMED")
@SuppressWarnings("NullAway.Init") // JMH calls open() first.
public class StoreBenchmark {
  @Param({"200000", "2000000"})
  public int keys;

  @Param({"true", "false"})
  public boolean cached;

  private final SplittableRandom random = new SplittableRandom(1);
  private Path directory;
  private StateStore store;
  private ValueState<String, Long> state;

  @Setup
  public void open() throws IOException {
    directory = Files.createTempDirectory("stateward-benchmark");
    StoreOptions options = StoreOptions.DEFAULTS.withMemory(64 << 20);
    store = StateStore.open(directory, cached ? options : options.withoutCache());
    state = store.value("state", Codec.STRING, Codec.LONG, Ttl.of(Duration.ofHours(1)));
    for (long i = 0; i < keys; i++) {
      state.put(formatKey(i), i);
    }
    store.flush();
  }

  @TearDown
  public void close() throws IOException {
    store.close();
    FileUtils.deleteDirectory(directory.toFile());
  }

  @Benchmark
  public Optional<Long> readPresent() {
    return state.get(formatKey(random.nextInt(keys)));
  }

  @Benchmark
  public Optional<Long> readAbsent() {
    return state.get(formatKey(random.nextLong(keys, Long.MAX_VALUE)));
  }

  @Benchmark
  public void write() {
    state.put(formatKey(random.nextInt(keys)), 1L);
  }

  private static String formatKey(long number) {
    return new UUID(number * 0x9E3779B97F4A7C15L, number * 0xC2B2AE3D27D4EB4FL).toString();
  }
}
