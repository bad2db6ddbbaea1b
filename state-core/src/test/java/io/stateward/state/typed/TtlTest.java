package io.stateward.state.typed;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.state.Codec;
import io.stateward.state.DeduplicationMode;
import io.stateward.state.ManualClock;
import io.stateward.state.Ttl;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// The TTL rules, with the cache and without, and with clocks near both ends of `long`.
@ParameterizedClass
@CsvSource({"true, -9223372036854775808", "true, 9223372036854000000", "false, 1800000000000"})
class TtlTest {
  private static final Ttl TTL = Ttl.of(Duration.ofSeconds(100));

  private final ManualClock clock;
  private final StoreOptions options;
  private StateStore store;

  TtlTest(boolean cached, long start) {
    clock = new ManualClock(start);
    options = new StoreOptions(clock, 16 << 20, cached);
  }

  @BeforeEach
  void openStore(@TempDir Path directory) {
    store = StateStore.open(directory, options);
  }

  @AfterEach
  void closeStore() {
    store.close();
  }

  @Test
  void expiresValueOneTtlAfterLastWrite() {
    var state = store.value("state", Codec.STRING, Codec.LONG, TTL);
    state.put("key", 1L);
    clock.advance(50_000);
    state.put("key", 2L);
    clock.advance(99_999);
    assertThat(state.get("key")).contains(2L);
    clock.advance(1);
    assertThat(state.get("key")).isEmpty();
  }

  @Test
  void refreshesOnReadIfConfigured() {
    var value = store.value("value", Codec.INT, Codec.INT, TTL.refreshedOnRead());
    var list = store.list("list", Codec.INT, Codec.INT, TTL.refreshedOnRead());
    var map = store.map("map", Codec.INT, Codec.INT, Codec.INT, TTL.refreshedOnRead());
    value.put(1, 7);
    list.add(1, 7);
    map.put(1, 1, 7);
    map.put(1, 2, 8);
    for (int i = 0; i < 3; i++) {
      clock.advance(99_999);
      assertThat(value.get(1)).contains(7);
      assertThat(list.get(1)).containsExactly(7);
      assertThat(map.get(1, 1)).contains(7);
    }
    assertThat(readEntries(map)).containsOnlyKeys(1);
    clock.advance(100_000);
    assertThat(value.get(1)).isEmpty();
    assertThat(list.get(1)).isEmpty();
    assertThat(map.isEmpty(1)).isTrue();
  }

  @Test
  void returnsExpiredEntryOnceIfConfigured() {
    var value = store.value("value", Codec.INT, Codec.INT, TTL.returningExpired());
    var list = store.list("list", Codec.INT, Codec.INT, TTL.returningExpired());
    var map = store.map("map", Codec.INT, Codec.INT, Codec.INT, TTL.returningExpired());
    value.put(1, 7);
    list.add(1, 7);
    map.put(1, 1, 7);
    clock.advance(100_000);
    assertThat(value.get(1)).contains(7);
    assertThat(list.get(1)).containsExactly(7);
    assertThat(readEntries(map)).isEqualTo(Map.of(1, 7));
    assertThat(value.get(1)).isEmpty();
    assertThat(list.get(1)).isEmpty();
    assertThat(readEntries(map)).isEmpty();
  }

  @Test
  void expiresElementsAndEntriesIndividually() {
    var list = store.list("list", Codec.INT, Codec.STRING, TTL);
    var map = store.map("map", Codec.INT, Codec.INT, Codec.INT, TTL);
    for (int i = 0; i < 4; i++) {
      list.add(1, "a,b" + i);
      map.put(1, -i, i);
      store.flush();
      clock.advance(40_000);
    }
    assertThat(list.get(1)).containsExactly("a,b2", "a,b3");
    assertThat(readEntries(map)).containsExactly(Map.entry(-3, 3), Map.entry(-2, 2));
  }

  @Test
  void doesNotExpireIfExpiryTimeOverflows() {
    var state =
        store.value("state", Codec.INT, Codec.INT, Ttl.of(Duration.ofMillis(Long.MAX_VALUE)));
    state.put(1, 7);
    clock.advance(700_000);
    store.compact();
    assertThat(state.get(1)).contains(7);
  }

  @Test
  void compactionRemovesExpiredRowsWithoutReads() {
    // These states return expired entries, so an entry that they do not return has been removed.
    var value = store.value("value", Codec.INT, Codec.INT, TTL.returningExpired());
    var list = store.list("list", Codec.INT, Codec.STRING, TTL.returningExpired());
    var map = store.map("map", Codec.INT, Codec.INT, Codec.INT, TTL.returningExpired());
    for (int i = 0; i < 3; i++) {
      value.put(i, i);
      list.add(1, "x".repeat(i) + "," + i);
      map.put(1, i, i);
      store.flush();
      clock.advance(40_000);
    }
    store.compact();
    assertThat(List.of(value.get(0), value.get(1)))
        .containsExactly(Optional.empty(), Optional.of(1));
    assertThat(list.get(1)).containsExactly("x,1", "xx,2");
    assertThat(readEntries(map)).containsOnlyKeys(1, 2);
  }

  @ParameterizedTest
  @CsvSource({"FIXED, 0 2000 4000 6000", "SLIDING, 0"})
  void deduplicatesRepeatedKeyAccordingToMode(DeduplicationMode mode, String expected) {
    var deduplicator = store.deduplicator("seen", Codec.STRING, Duration.ofSeconds(2), mode);
    StringJoiner emitted = new StringJoiner(" ");
    for (int time = 0; time < 7_000; time += 500) {
      if (deduplicator.isFirst("key")) {
        emitted.add(Integer.toString(time));
      }
      clock.advance(500);
    }
    assertThat(emitted.toString()).isEqualTo(expected);
  }

  private static Map<Integer, Integer> readEntries(MapState<Integer, Integer, Integer> map) {
    Map<Integer, Integer> entries = new LinkedHashMap<>();
    map.forEach(1, entries::put);
    return entries;
  }
}
