package io.stateward.testdata.cluster;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// An unmodified Flink session cluster: one JobManager process and one TaskManager process.
///
/// Its class path consists of the Flink and Hadoop jars of this JVM, without Stateward and test
/// libraries, followed by the jars that the caller adds, as if they were in `lib/`.
public final class StandaloneFlink implements AutoCloseable {
  private static final Pattern EXCLUDED_JAR_PATTERN =
      Pattern.compile(
          "(stateward|jspecify|picocli|duckdb|progressbar|junit|assertj|archunit|surefire)[^/]*$"
              + "|/tools/jackson/|/flink-[^/]*-tests\\.jar$");
  private static final Duration STARTUP_TIMEOUT = Duration.ofMinutes(2);

  private final Path baseDirectory;
  private final int restPort;
  private final List<Process> processes = new ArrayList<>();
  private @Nullable ProcessBuilder lastProcessBuilder;

  private StandaloneFlink(Path baseDirectory, int restPort) {
    this.baseDirectory = baseDirectory;
    this.restPort = restPort;
  }

  /// Starts a cluster and waits until its TaskManager has registered.
  ///
  /// @param baseDirectory an empty directory, for its configuration, logs and temporary files
  /// @param addedJars the jars to append to the class path
  /// @param settings the entries to append to `config.yaml`
  /// @param environment the environment variables to add to each process
  public static StandaloneFlink start(
      Path baseDirectory,
      List<Path> addedJars,
      Map<String, String> settings,
      Map<String, String> environment)
      throws IOException, InterruptedException {

    String classPath =
        Stream.concat(
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                    .filter(entry ->
                        entry.endsWith(".jar") && !EXCLUDED_JAR_PATTERN.matcher(entry).find()),
                addedJars.stream().map(Path::toString))
            .collect(Collectors.joining(File.pathSeparator));
    return start(baseDirectory, classPath, settings, environment);
  }

  /// Starts a cluster from the Flink release on `classPath`, and waits for its TaskManager.
  public static StandaloneFlink start(
      Path baseDirectory,
      String classPath,
      Map<String, String> settings,
      Map<String, String> environment)
      throws IOException, InterruptedException {
    var flink = new StandaloneFlink(baseDirectory, findFreePort());
    var yaml = new StringBuilder(flink.formatConfiguration());
    settings.forEach((key, value) -> yaml.append(key + ": '" + value + "'\n"));
    Files.writeString(baseDirectory.resolve("config.yaml"), yaml);
    try {
      flink.startComponent("entrypoint.StandaloneSessionClusterEntrypoint", classPath, environment);
      flink.startComponent("taskexecutor.TaskManagerRunner", classPath, environment);
      flink.awaitSlots();
      return flink;
    } catch (IOException | InterruptedException e) {
      flink.close();
      throw e;
    }
  }

  /// Returns a loopback port that was unused at the time of the call.
  public static int findFreePort() throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  /// Returns the REST endpoint as `HOST:PORT`.
  public String getAddress() {
    return "127.0.0.1:" + restPort;
  }

  /// Returns the response body for a REST path such as `/overview`.
  public String getResponseBody(String resource) throws IOException {
    try (var body = URI.create("http://" + getAddress() + resource).toURL().openStream()) {
      return new String(body.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  public long getJobManagerPid() {
    return processes.getFirst().pid();
  }

  public long getTaskManagerPid() {
    return processes.getLast().pid();
  }

  /// Kills the TaskManager with SIGKILL and starts a new one.
  public void replaceTaskManager() throws IOException {
    processes.removeLast().destroyForcibly().onExit().join();
    addTaskManager();
  }

  /// Starts an additional TaskManager without waiting for it to register.
  public void addTaskManager() throws IOException {
    startProcess(Objects.requireNonNull(lastProcessBuilder));
  }

  @Override
  public void close() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }

  private String formatConfiguration() throws IOException {
    return """
    jobmanager.rpc.address: 127.0.0.1
    jobmanager.rpc.port: %d
    jobmanager.bind-host: 127.0.0.1
    rest.address: 127.0.0.1
    rest.bind-address: 127.0.0.1
    rest.port: %d
    io.tmp.dirs: '%s'
    web.tmpdir: '%3$s'
    taskmanager.host: 127.0.0.1
    taskmanager.bind-host: 127.0.0.1
    taskmanager.numberOfTaskSlots: 8
    taskmanager.cpu.cores: 2
    taskmanager.memory.framework.heap.size: 128m
    taskmanager.memory.framework.off-heap.size: 128m
    taskmanager.memory.task.heap.size: 512m
    taskmanager.memory.task.off-heap.size: 0m
    taskmanager.memory.managed.size: 512m
    taskmanager.memory.network.min: 64m
    taskmanager.memory.network.max: 64m
    taskmanager.memory.jvm-metaspace.size: 256m
    taskmanager.memory.jvm-overhead.min: 192m
    taskmanager.memory.jvm-overhead.max: 192m
    """
        .formatted(findFreePort(), restPort, baseDirectory);
  }

  private void startComponent(String entryPoint, String classPath, Map<String, String> environment)
      throws IOException {
    var builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx768m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + baseDirectory,
                "-cp",
                classPath,
                "org.apache.flink.runtime." + entryPoint,
                "--configDir",
                baseDirectory.toString())
            .redirectErrorStream(true)
            .redirectOutput(baseDirectory.resolve(entryPoint + ".log").toFile());
    builder.command().addAll(1, ChildJvm.listModuleOptions());
    builder.environment().putAll(environment);
    startProcess(builder);
  }

  private void startProcess(ProcessBuilder builder) throws IOException {
    lastProcessBuilder = builder;
    Process process = builder.start();
    processes.add(process);
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
  }

  private void awaitSlots() throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(STARTUP_TIMEOUT);
    while (!hasTaskManager()) {
      if (Instant.now().isAfter(deadline) || !processes.stream().allMatch(Process::isAlive)) {
        throw new IOException("Flink cluster failed to start; see the logs in " + baseDirectory);
      }
      Thread.sleep(200);
    }
  }

  private boolean hasTaskManager() {
    try {
      return getResponseBody("/overview").contains("\"taskmanagers\":1");
    } catch (IOException _) {
      return false;
    }
  }
}
