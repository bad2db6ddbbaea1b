package io.stateward.cli.options;

import io.stateward.cli.CommandException;
import io.stateward.cli.ExitCode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.jspecify.annotations.Nullable;

/// The values of the legacy Flink YARN client's options for a new application. `run` and
/// `yarn-session` use different option names for them.
public record YarnFlags(
    @Nullable Integer containers,
    @Nullable Integer slots,
    @Nullable String jobManagerMemory,
    @Nullable String taskManagerMemory,
    @Nullable String name,
    @Nullable String queue,
    @Nullable String distribution,
    List<String> shipFiles) {
  public static final String CONTAINERS =
      "The initial number of TaskManagers. More are started on demand.";
  public static final String SLOTS = "The slots of each TaskManager.";
  public static final String JOB_MANAGER = "The JobManager's memory: megabytes, or with a unit.";
  public static final String TASK_MANAGER = "Each TaskManager's memory: megabytes, or with a unit.";
  public static final String NAME = "The YARN application's name.";
  public static final String QUEUE = "The YARN queue.";
  public static final String DISTRIBUTION = "A flink-dist jar to upload.";
  public static final String SHIP = "A file or directory for the containers' class path.";
  public static final String QUERY = "Show YARN's free memory and cores, and exit.";
  public static final String DRY_RUN =
      "Print the Flink configuration that the flags resolve to, and exit.";

  private static final String MINIMUM_SLOTS = "slotmanager.number-of-slots.min";

  boolean isEmpty() {
    return containers == null && toSettings().isEmpty();
  }

  /// Applies these options to `configuration`. A key in `overrides` takes precedence.
  public void applyTo(Configuration configuration, Map<String, String> overrides) {
    toSettings().forEach(configuration::setString);
    overrides.forEach(configuration::setString);
    if (containers != null && !overrides.containsKey(MINIMUM_SLOTS)) {
      long slotsPerContainer = configuration.get(TaskManagerOptions.NUM_TASK_SLOTS);
      configuration.setString(
          MINIMUM_SLOTS, "" + requirePositive("containers", containers) * slotsPerContainer);
    }
  }

  private Map<String, String> toSettings() {
    Map<String, String> settings = new LinkedHashMap<>();
    if (slots != null) {
      settings.put(TaskManagerOptions.NUM_TASK_SLOTS.key(), "" + requirePositive("slots", slots));
    }
    if (jobManagerMemory != null) {
      settings.put("jobmanager.memory.process.size", parseMemorySize(jobManagerMemory));
    }
    if (taskManagerMemory != null) {
      settings.put("taskmanager.memory.process.size", parseMemorySize(taskManagerMemory));
    }
    if (name != null) {
      settings.put("yarn.application.name", name);
    }
    if (queue != null) {
      settings.put("yarn.application.queue", queue);
    }
    if (distribution != null) {
      settings.put("yarn.flink-dist-jar", toFileUri(distribution));
    }
    if (!shipFiles.isEmpty()) {
      settings.put(
          "yarn.ship-files",
          shipFiles.stream().map(YarnFlags::toFileUri).collect(Collectors.joining(";")));
    }
    return settings;
  }

  private static int requirePositive(String description, int number) {
    if (number < 1) {
      throw CommandException.newUsageError(
          "the number of " + description + " must be at least 1, not " + number);
    }
    return number;
  }

  private static String parseMemorySize(String text) {
    String size = text.strip().matches("\\d+") ? text.strip() + "m" : text.strip();
    try {
      if (MemorySize.parseBytes(size) > 0) {
        return size;
      }
    } catch (IllegalArgumentException _) {
      // Reported by the usage error below, as is a size of zero.
    }
    throw CommandException.newUsageError("'" + text + "' is not a memory size, such as 2048 or 2g");
  }

  private static String toFileUri(String name) {
    if (name.matches("\\w+:/.*")) {
      return name;
    }
    if (!Files.exists(Path.of(name))) {
      throw new CommandException(
          ExitCode.FAILED, "cannot upload " + name + " to YARN: no such file");
    }
    return "file:" + Path.of(name).toAbsolutePath().normalize();
  }
}
