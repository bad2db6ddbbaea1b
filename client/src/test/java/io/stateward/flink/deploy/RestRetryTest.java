package io.stateward.flink.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// Tests savepoint requests with dropped connections and after a JobManager failover.
@Timeout(60)
class RestRetryTest {
  private static final String SAVEPOINTS = "/jobs/" + StubFlinkRestServer.JOB + "/savepoints";
  private static final SavepointRequest REQUEST =
      new SavepointRequest(
          "/savepoints",
          SavepointFormatType.CANONICAL,
          SavepointRequest.PostSavepointAction.CONTINUE);

  @AutoClose final StubFlinkRestServer flink = new StubFlinkRestServer();

  RestRetryTest() throws IOException {}

  @Test
  void retriesTriggerWithSameId() throws Exception {
    var requests = new CopyOnWriteArrayList<String>();
    var polls = new AtomicInteger();
    flink.stubRequest(
        "POST " + SAVEPOINTS,
        body -> {
          requests.add(body);
          return requests.size() < 3 ? StubFlinkRestServer.DROP : "{'request-id': 'a'}";
        });
    flink.stubRequest(
        "GET " + SAVEPOINTS,
        _ ->
            polls.incrementAndGet() < 4
                ? StubFlinkRestServer.DROP
                : "{'status': {'id': 'COMPLETED'}, 'operation': {'location': 'there'}}");

    assertThat(flink.createJobController().takeSavepoint(REQUEST, (_, _) -> {})).isEqualTo("there");

    assertThat(requests).hasSize(3).containsOnly(requests.getFirst());
    assertThat(requests.getFirst()).containsPattern("\"triggerId\":\"\\p{XDigit}{32}\"");
  }

  @Test
  void reportsUnknownTriggerId() {
    flink.stubRequest("POST " + SAVEPOINTS, _ -> "{'request-id': 'a'}");
    flink.stubRequest("GET " + SAVEPOINTS, _ -> "{'errors': ['There is no savepoint operation']}");

    assertThatThrownBy(() -> flink.createJobController().takeSavepoint(REQUEST, (_, _) -> {}))
        .hasMessageContainingAll("cannot get the status of the savepoint", "It may have completed");
  }
}
