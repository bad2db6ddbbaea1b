package io.stateward.flink.sql;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;

/// Extracts, instruments and loads the planner in the background, while a command prepares and
/// plans a script.
public final class PlannerPreloader {
  /// The system property with the path of a file that names the planner's classes, one on each
  /// line, in the order in which the training run of this JVM's AOT cache loaded them.
  private static final String CLASS_LIST_PROPERTY = "stateward.planner.class-list";

  private static final AtomicBoolean IS_STARTED = new AtomicBoolean();

  private PlannerPreloader() {}

  /// Starts the thread. Later calls do nothing.
  public static void start() {
    if (IS_STARTED.getAndSet(true)) {
      return;
    }
    // Both threads use Flink's options and the logger, which must not be initialized concurrently.
    var _ = ConfigurationUtils.parseTempDirectories(new Configuration());
    Executor executor = task -> Thread.ofPlatform().daemon().start(task);
    CompletableFuture<?> installation =
        CompletableFuture.runAsync(PlannerInstrumentation::install, executor);
    var _ = installation.thenRunAsync(PlannerPreloader::loadListedClasses, executor);
    // Flink registers its copy of the planner jar for deletion only when that copy is complete.
    Runtime.getRuntime().addShutdownHook(new Thread(installation::join));
  }

  /// Loading is a quarter of the time of planning, since the JVM inflates each class of a custom
  /// class loader before it uses the cached one. No class is initialized: Calcite's static
  /// initializers have cycles, and could deadlock with the planning thread.
  private static void loadListedClasses() {
    String classList = System.getProperty(CLASS_LIST_PROPERTY);
    if (classList == null) {
      return;
    }
    try {
      ClassLoader loader = PlannerInstrumentation.findPlannerClassLoader();
      for (String name : Files.readAllLines(Path.of(classList))) {
        Class.forName(name, false, loader);
      }
    } catch (IOException | ClassNotFoundException | LinkageError _) {
      // The planning thread loads the remaining classes.
    }
  }
}
