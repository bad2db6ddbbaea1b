package io.stateward.state.typed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stateward.state.Codec;
import io.stateward.state.ManualClock;
import io.stateward.state.StateException;
import io.stateward.state.Ttl;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

class StateStoreTest {
  private static final Ttl HOUR = Ttl.of(Duration.ofHours(1));

  @TempDir Path root;

  private final ManualClock clock = new ManualClock(0);

  private StateStore openStore(String name) {
    return StateStore.open(
        root.resolve(name), StoreOptions.DEFAULTS.withClock(clock).withMemory(16 << 20));
  }

  @Test
  void isolatesNamespaces() {
    try (StateStore store = openStore("db")) {
      var value = store.value("value", Codec.STRING, Codec.INT, null);
      var list = store.list("list", Codec.STRING, Codec.INT, null);
      var map = store.map("map", Codec.STRING, Codec.STRING, Codec.INT, null);
      value.in("b").put("a", 1);
      list.in("b").replace("a", List.of(1, 2));
      map.in("b").put("a", "c", 1);
      value.put("ab", 2);
      list.clear("a");
      map.clear("a");
      assertThat(value.get("a")).isEmpty();
      assertThat(value.in("b").get("a")).contains(1);
      assertThat(list.in("b").get("a")).containsExactly(1, 2);
      assertThat(map.in("b").get("a", "c")).contains(1);
    }
  }

  @Test
  void checkpointContainsOnlyEarlierWrites() {
    try (StateStore store = openStore("db")) {
      var state = store.value("state", Codec.INT, Codec.STRING, HOUR);
      state.put(1, "before");
      CompletableFuture<Path> checkpoint = store.checkpoint(root.resolve("checkpoint"));
      state.put(1, "after");
      checkpoint.join();
    }
    try (StateStore reopened = openStore("db");
        StateStore checkpoint = openStore("checkpoint")) {
      assertThat(reopened.value("state", Codec.INT, Codec.STRING, HOUR).get(1)).contains("after");
      assertThat(checkpoint.value("state", Codec.INT, Codec.STRING, HOUR).get(1))
          .contains("before");
    }
  }

  @Test
  void appliesOnlyCurrentTtlToStoredRows() {
    try (StateStore store = openStore("db")) {
      store.value("state", Codec.INT, Codec.INT, HOUR).put(1, 7);
    }
    clock.advance(Duration.ofHours(2).toMillis());
    try (StateStore store = openStore("db")) {
      store.compact();
      assertThat(store.value("state", Codec.INT, Codec.INT, Ttl.of(Duration.ofDays(1))).get(1))
          .contains(7);
    }
  }

  @Test
  void removesExpiredRowsFromIdleStore() {
    try (StateStore store = openStore("db")) {
      Ttl ttl = Ttl.of(Duration.ofSeconds(2));
      var value = store.value("value", Codec.INT, Codec.LONG, ttl);
      var list = store.list("list", Codec.INT, Codec.LONG, ttl);
      var map = store.map("map", Codec.INT, Codec.INT, Codec.LONG, ttl);
      long empty = store.bytesOnDisk();
      for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 5_000; i++) {
          value.put(i, 1L);
          list.add(i, 1L);
          map.put(i, round, 1L);
        }
        store.flush();
      }
      assertThat(store.bytesOnDisk()).isGreaterThan(empty + 100_000);
      clock.advance(2_000);
      // RocksDB computes file ages from the wall clock.
      await().atMost(Duration.ofMinutes(1)).until(() -> store.bytesOnDisk() <= empty);
    }
  }

  @Test
  void retainsRowIfCodecThrowsDuringCompaction() {
    AtomicBoolean shouldFail = new AtomicBoolean(true);
    Codec<Integer> failingCodec =
        Codec.of(
            Codec.INT::write,
            in -> {
              if (shouldFail.get()) {
                throw new StackOverflowError();
              }
              return in.getInt();
            });
    try (StateStore store = openStore("db")) {
      var list = store.list("list", Codec.INT, failingCodec, HOUR.returningExpired());
      list.add(1, 7);
      clock.advance(HOUR.millis());
      store.compact();
      shouldFail.set(false);
      assertThat(list.get(1)).containsExactly(7);
    }
  }

  @Test
  void rejectsReopeningStateWithDifferentLayout() {
    try (StateStore store = openStore("db")) {
      store.value("state", Codec.INT, Codec.INT, HOUR).put(1, 7);
    }
    try (StateStore store = openStore("db")) {
      assertThatThrownBy(() -> store.value("state", Codec.INT, Codec.INT, null))
          .hasMessageContainingAll("'state'", "a value with a TTL", "a value without a TTL");
      assertThatThrownBy(() -> store.list("state", Codec.INT, Codec.INT, HOUR))
          .hasMessageContaining("a list");
      assertThat(store.value("state", Codec.INT, Codec.INT, HOUR).get(1)).contains(7);
    }
  }

  /// Stores written by a release must open in every later release, so never regenerate this
  /// directory.
  @Test
  @DisabledIfSystemProperty(
      named = "expected.rocksdb",
      matches = "6\\.20",
      disabledReason = "RocksDB 6.20 cannot read the XXH3 checksums of newer files")
  void opensStoreOfFormatOne() throws Exception {
    Files.createDirectory(root.resolve("db"));
    try (Stream<Path> files = Files.list(Path.of(getClass().getResource("/format-1").toURI()))) {
      for (Path file : files.toList()) {
        Files.copy(file, root.resolve("db").resolve(file.getFileName()));
      }
    }
    try (StateStore store = openStore("db")) {
      var value = store.value("value", Codec.STRING, Codec.LONG, HOUR).in("namespace");
      clock.advance(HOUR.millis() + 999);
      assertThat(value.get("key")).contains(7L);
      assertThat(store.list("list", Codec.INT, Codec.STRING, HOUR).get(1))
          .containsExactly("a", "b,c");
      assertThat(store.map("map", Codec.LONG, Codec.STRING, Codec.BOOLEAN, null).get(1L, "entry"))
          .contains(true);
      clock.advance(1);
      assertThat(value.get("key")).isEmpty();
    }
  }

  @Test
  void throwsOnInvalidUseWithoutCrashing() {
    StateStore store = openStore("db");
    var state = store.value("state", Codec.INT, Codec.INT, null);
    assertThatThrownBy(() -> openStore("db"))
        .isInstanceOf(StateException.class)
        .hasMessageContaining("LOCK");
    assertThatThrownBy(() -> store.value("default", Codec.INT, Codec.INT, null))
        .hasMessageContaining("cannot be named");
    store.close();
    assertThatThrownBy(() -> state.get(1)).hasMessageContaining("closed");
    assertThatThrownBy(store::compact).hasMessageContaining("closed");
  }
}
