package io.stateward.flink.job;

import io.stateward.temporary.TemporaryDirectory;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/// A request to a child JVM that runs a job's code, which may hang, exit or crash. The processes
/// communicate through files in a private directory. `close` kills the child.
public final class ChildJvmTask implements AutoCloseable {
  private static final String REQUEST_FILE_NAME = "request";
  private static final String FAILURE_FILE_NAME = "failure";

  /// Sizes for this JVM's heap, which may exceed the child's maximum and prevent its start.
  private static final String INITIAL_HEAP_OPTIONS =
      "-(Xm[sn]|XX:(InitialHeap|MinHeap|New|MaxNew)Size=).*";

  /// Handles the request in the child JVM.
  @FunctionalInterface
  public interface RequestHandler<R> {
    /// Writes result files into `directory`, and returns the exit code.
    int run(R request, Path directory) throws Exception;
  }

  private final TemporaryDirectory temporaryDirectory = TemporaryDirectory.create();
  private final Path directory = temporaryDirectory.path();
  private @Nullable Process process;

  /// Serializes `request` to the directory that the child reads.
  public ChildJvmTask(Serializable request) throws IOException {
    writeObjectFile(directory.resolve(REQUEST_FILE_NAME), request);
  }

  /// Starts a child JVM with the class `main`, which must call [#handleRequest].
  ///
  /// @param options JVM options that the inherited options override
  public Process start(String classPath, Class<?> main, String... options) throws IOException {
    return start(classPath, main, Map.of(), options);
  }

  /// Starts the child JVM with the variables in `environment` added to this process's environment.
  Process start(String classPath, Class<?> main, Map<String, String> environment, String... options)
      throws IOException {
    List<String> command =
        JavaCommandBuilder.buildCommand(
            classPath, main, "-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + directory);
    command.removeIf(option -> option.matches(INITIAL_HEAP_OPTIONS));
    command.addAll(1, List.of(options));
    command.addAll(List.of(directory.toString(), Long.toString(ProcessHandle.current().pid())));
    var builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD);
    // The command already has the inheritable options from these variables.
    builder.environment().keySet().removeAll(List.of("JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS"));
    builder.environment().putAll(environment);
    process = builder.start();
    return process;
  }

  /// Writes a further input file `name` for a child that is already running.
  public void writeInput(String name, Serializable value) throws IOException {
    writeObjectFile(directory.resolve(name), value);
  }

  /// Reads the result file `name`, or returns empty if the child has not written it.
  public <T> Optional<T> readResult(String name, Class<T> type) throws IOException {
    Path file = directory.resolve(name);
    return Files.exists(file) ? Optional.of(readObjectFile(file, type)) : Optional.empty();
  }

  /// Reads the root cause of the child's failure, if the child wrote one before exiting.
  public Optional<String> readFailure() throws IOException {
    return readResult(FAILURE_FILE_NAME, String.class);
  }

  @Override
  public void close() {
    if (process != null) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly().onExit().join();
    }
    temporaryDirectory.close();
  }

  /// Runs `handler` and halts the JVM, because a job's threads and shutdown hooks may never finish.
  /// Also halts when the parent process exits.
  public static <R> void handleRequest(String[] args, Class<R> type, RequestHandler<R> handler)
      throws IOException {
    Path directory = Path.of(args[0]);
    // A parent that was killed while this JVM started has already been replaced by another process.
    var _ =
        ProcessHandle.of(Long.parseLong(args[1]))
            .<CompletableFuture<?>>map(ProcessHandle::onExit)
            .orElseGet(() -> CompletableFuture.completedFuture(null))
            .thenRun(() -> {
              FileUtils.deleteDirectoryQuietly(directory.toFile());
              Runtime.getRuntime().halt(1);
            });
    try {
      Runtime.getRuntime()
          .halt(handler.run(readObjectFile(directory.resolve(REQUEST_FILE_NAME), type), directory));
    } catch (Throwable failure) {
      writeObjectFile(
          directory.resolve(FAILURE_FILE_NAME), RootCauseFormatter.formatRootCause(failure));
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  /// Serializes `value` to `file` atomically.
  public static void writeObjectFile(Path file, Serializable value) throws IOException {
    Path temporaryFile =
        Files.write(Path.of(file + ".new"), InstantiationUtil.serializeObject(value));
    Files.move(temporaryFile, file, StandardCopyOption.ATOMIC_MOVE);
  }

  /// Deserializes a file that [#writeObjectFile] wrote.
  public static <T> T readObjectFile(Path file, Class<T> type) throws IOException {
    try (var in = new ObjectInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
      return type.cast(in.readObject());
    } catch (ClassNotFoundException e) {
      throw new IOException(e);
    }
  }
}
