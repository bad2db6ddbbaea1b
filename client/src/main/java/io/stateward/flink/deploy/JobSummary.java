package io.stateward.flink.deploy;

import java.time.Instant;
import java.util.Set;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/// The status of one job, as reported by `/jobs/overview`.
///
/// @param state the name of its `JobStatus`, such as `RUNNING`
/// @param taskCount the number of subtasks
/// @param startedTaskCount the number of running or finished subtasks
/// @param restoringTaskCount the number of deploying or initializing subtasks
/// @param lastModified when a subtask last changed its state
public record JobSummary(
    String id,
    String name,
    String state,
    Instant startTime,
    int taskCount,
    int startedTaskCount,
    int restoringTaskCount,
    Instant lastModified) {

  /// Parses one entry of `/jobs/overview`.
  static JobSummary of(JsonNode job) {
    JsonNode tasks = job.path("tasks");
    return new JobSummary(
        job.path("jid").asText(),
        job.path("name").asText(),
        job.path("state").asText(),
        Instant.ofEpochMilli(job.path("start-time").asLong()),
        tasks.path("total").asInt(),
        tasks.path("running").asInt() + tasks.path("finished").asInt(),
        tasks.path("deploying").asInt() + tasks.path("initializing").asInt(),
        Instant.ofEpochMilli(job.path("last-modification").asLong()));
  }

  /// Whether the job is in a globally terminal state.
  public boolean isTerminated() {
    return isTerminal(state);
  }

  /// Whether `state` is terminal for a job or an application.
  static boolean isTerminal(String state) {
    return Set.of("FINISHED", "CANCELED", "FAILED").contains(state);
  }

  /// Whether the job is waiting to be scheduled.
  public boolean isAwaitingScheduling() {
    return Set.of("CREATED", "INITIALIZING").contains(state);
  }

  /// Whether all subtasks have started, which a snapshot requires.
  public boolean isFullyRunning() {
    return state.equals("RUNNING") && taskCount > 0 && startedTaskCount == taskCount;
  }
}
