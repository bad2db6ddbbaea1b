package io.stateward.flink.deploy;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.jspecify.annotations.Nullable;

/// The parameters of a savepoint.
///
/// @param directory the target directory; null for the cluster's default
/// @param action the action that is applied to the job after the savepoint
public record SavepointRequest(
    @Nullable String directory, SavepointFormatType format, PostSavepointAction action) {
  /// What a job does after its savepoint.
  public enum PostSavepointAction {
    /// The job continues to run.
    CONTINUE,
    /// The job is cancelled, and may have processed records after the savepoint.
    CANCEL,
    /// The job finishes exactly at the savepoint.
    STOP,
    /// The job fires all event-time timers, and then finishes at the savepoint.
    DRAIN
  }

  /// A savepoint in `directory`, or else in that of `configuration`, or else in the cluster's. A
  /// relative path is resolved against this process's working directory.
  ///
  /// @throws IllegalArgumentException if the chosen directory is blank
  public static SavepointRequest of(
      @Nullable String directory,
      Configuration configuration,
      SavepointFormatType format,
      PostSavepointAction action) {
    String targetDirectory =
        directory != null ? directory : configuration.get(CheckpointingOptions.SAVEPOINT_DIRECTORY);
    if (targetDirectory != null && targetDirectory.isBlank()) {
      throw new IllegalArgumentException("the savepoint directory must not be blank");
    }
    return new SavepointRequest(
        targetDirectory == null ? null : toAbsolutePath(targetDirectory), format, action);
  }

  /// Resolves a relative `path` to a `file:` URI, so that it does not depend on the cluster's
  /// working directory. Returns an absolute path or a URI unchanged.
  public static String toAbsolutePath(String path) {
    return path.matches("(?s)(/|[a-zA-Z][\\w+.-]+:/).*")
        ? path
        : "file:" + Path.of(path).toAbsolutePath().normalize();
  }

  String getResourcePath() {
    return isStopRequest() ? "/stop" : "/savepoints";
  }

  /// Returns the request body. `/stop` and `/savepoints` use different field names.
  Map<String, Object> createBody() {
    var body = new HashMap<String, Object>();
    body.put("formatType", format.name());
    body.put(
        isStopRequest() ? "drain" : "cancel-job",
        action == PostSavepointAction.DRAIN || action == PostSavepointAction.CANCEL);
    if (directory != null) {
      body.put(isStopRequest() ? "targetDirectory" : "target-directory", directory);
    }
    return body;
  }

  private boolean isStopRequest() {
    return action == PostSavepointAction.STOP || action == PostSavepointAction.DRAIN;
  }
}
