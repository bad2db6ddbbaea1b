package io.stateward.savepoint.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FileSystemAdapterProviderTest {
  private static final Location FIRST = Location.parse("test://first/file");
  private static final Location SECOND = Location.parse("test://second/file");

  /// Records its connections, and returns adapters whose operations all fail.
  private record RecordingProvider(int priority, boolean reachable, List<Location> connections)
      implements FileSystemAdapterProvider {
    RecordingProvider(int priority, boolean reachable) {
      this(priority, reachable, new ArrayList<>());
    }

    @Override
    public void configure(Map<String, String> environment, Map<String, String> overrides) {}

    @Override
    public boolean supportsScheme(String scheme) {
      return scheme.equals("test");
    }

    @Override
    public int getPriority() {
      return priority;
    }

    @Override
    public FileSystemAdapter connect(Location root) throws IOException {
      connections.add(root);
      if (!reachable) {
        throw new IOException("connection refused");
      }
      return (FileSystemAdapter)
          Proxy.newProxyInstance(
              FileSystemAdapter.class.getClassLoader(),
              new Class<?>[] {FileSystemAdapter.class},
              (_, _, _) -> {
                throw new IOException("connection reset");
              });
    }
  }

  @Test
  void reportsArtifactOfMissingProvider() {
    try (var storage = new Storage(Map.of(), Map.of("key", "value"), List.of())) {
      assertThatThrownBy(() -> storage.stat(FIRST))
          .hasMessageContainingAll("scheme 'test'", "io.stateward:stateward-snapshot-hadoop");
      assertThat(storage.findSetting("key")).contains("value");
    }
  }

  @Test
  void selectsHighestPriorityAndCachesConnectionFailure() {
    var low = new RecordingProvider(-1, false);
    var high = new RecordingProvider(0, false);
    try (var storage = new Storage(Map.of(), Map.of(), List.of(low, high))) {
      assertThatThrownBy(() -> storage.stat(FIRST)).hasMessageEndingWith("connection refused");
      assertThatThrownBy(() -> storage.list(FIRST)).hasMessageEndingWith("connection refused");
    }
    assertThat(high.connections()).containsExactly(FIRST.root());
    assertThat(low.connections()).isEmpty();
  }

  @Test
  void closesRemainingAdaptersAfterFailure() {
    var storage = new Storage(Map.of(), Map.of(), List.of(new RecordingProvider(0, true)));
    assertThatThrownBy(() -> storage.stat(FIRST)).hasMessageEndingWith("connection reset");
    assertThatThrownBy(() -> storage.stat(SECOND)).hasMessageEndingWith("connection reset");

    assertThatThrownBy(storage::close)
        .satisfies(failure ->
            assertThat(failure.getMessage() + failure.getSuppressed()[0].getMessage())
                .contains("test://first/: connection reset", "test://second/: connection reset"));
    storage.close();
  }
}
