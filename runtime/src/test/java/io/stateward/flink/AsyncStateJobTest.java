package io.stateward.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/// Async state, which Flink has from 2.0.
@Timeout(120)
class AsyncStateJobTest {
  @Test
  void deletesDatabaseAfterAsyncStateJob(@TempDir Path directory) throws Exception {
    DataStream<Long> sums =
        BackendJobsTest.createEnvironment(
                directory, Map.of("state.backend.type", StatewardBackendFactory.class.getName()))
            .fromSequence(1, 4)
            .keyBy(n -> n % 2, Types.LONG)
            .enableAsyncState()
            .reduce(Long::sum);
    assertThat(sums.executeAndCollect(100)).containsExactlyInAnyOrder(1L, 2L, 4L, 6L);
    await().untilAsserted(() -> assertThat(directory.resolve("local")).isEmptyDirectory());
  }
}
