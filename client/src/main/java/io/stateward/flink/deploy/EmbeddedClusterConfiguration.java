package io.stateward.flink.deploy;

import io.stateward.flink.StatewardBackendFactory;
import io.stateward.flink.job.JobException;
import io.stateward.flink.job.JobPlan;
import io.stateward.temporary.TemporaryDirectory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.configuration.BlobServerOptions;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.configuration.WebOptions;
import org.apache.flink.runtime.util.Hardware;
import org.apache.flink.state.rocksdb.RocksDBOptions;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;

/// Builds an embedded cluster's configuration: the job's configuration without the
/// [ClusterOnlySettings], sized for the job and this host, and bound to the loopback address.
final class EmbeddedClusterConfiguration {
  static final String BACKEND_CLASS_NAME = StatewardBackendFactory.class.getName();
  private static final long MANAGED_BYTES_PER_SLOT = 256L << 20;
  private static final long BASE_NETWORK_BYTES = 64L << 20;

  /// Three buffers of 32 KiB: two to receive and one to send.
  private static final long BYTES_PER_CHANNEL = 96L << 10;

  private EmbeddedClusterConfiguration() {}

  /// @throws JobException if a size is malformed, with its key and value
  static Configuration forJob(JobPlan plan) throws JobException {
    Configuration jobSettings = plan.configuration();
    var settings = new Configuration(jobSettings);
    ClusterOnlySettings.removeFrom(settings);
    try {
      int slotCount =
          Math.max(countRequiredSlots(plan), jobSettings.get(TaskManagerOptions.NUM_TASK_SLOTS));
      settings.set(TaskManagerOptions.NUM_TASK_SLOTS, slotCount);
      settings.set(
          TaskManagerOptions.MANAGED_MEMORY_SIZE, chooseManagedMemory(jobSettings, slotCount));
      settings.set(TaskManagerOptions.NETWORK_MEMORY_MIN, chooseNetworkMemory(plan));
      settings.set(DeploymentTarget.WEB_INTERFACE, jobSettings.get(DeploymentTarget.WEB_INTERFACE));
      settings.set(CoreOptions.TMP_DIRS, chooseLocalDirectory(jobSettings));
    } catch (IllegalArgumentException e) {
      throw JobException.withRootCause("the embedded Flink did not start", e);
    }
    setDefault(settings, StateBackendOptions.STATE_BACKEND, BACKEND_CLASS_NAME);
    // By default, REST responses come from an execution graph that is cached for 3 s.
    settings.set(WebOptions.REFRESH_INTERVAL, Duration.ofMillis(100));
    settings.set(SecurityOptions.DELEGATION_TOKENS_ENABLED, false);
    // A sink and its coordinator must share their classes, even if the job's jar has a copy.
    var parentFirst =
        new ArrayList<>(settings.get(CoreOptions.ALWAYS_PARENT_FIRST_LOADER_PATTERNS_ADDITIONAL));
    parentFirst.add(InProcessCollectSink.class.getPackageName() + ".");
    settings.set(CoreOptions.ALWAYS_PARENT_FIRST_LOADER_PATTERNS_ADDITIONAL, parentFirst);
    bindToLoopback(settings);
    return settings;
  }

  /// Creates a directory with mode 0700 for the cluster's local files, and for its checkpoints
  /// unless `settings` sets `execution.checkpointing.dir`.
  static TemporaryDirectory createTemporaryDirectory(Configuration settings) throws IOException {
    var temporaryDirectory =
        TemporaryDirectory.createWithoutShutdownHook(Path.of(settings.get(CoreOptions.TMP_DIRS)));
    Path directory = temporaryDirectory.path();
    settings.set(CoreOptions.TMP_DIRS, directory.toString());
    settings.set(WebOptions.TMP_DIR, directory.toString());
    setDefault(
        settings, CheckpointingOptions.CHECKPOINTS_DIRECTORY, "file:" + directory + "/checkpoints");
    return temporaryDirectory;
  }

  /// The first configured local directory that is writable on this machine, or else
  /// `java.io.tmpdir`.
  private static String chooseLocalDirectory(Configuration jobSettings) {
    return Stream.of(RocksDBOptions.LOCAL_DIRECTORIES, CoreOptions.TMP_DIRS)
        .flatMap(option -> jobSettings.getOptional(option).stream())
        .flatMap(list -> Stream.of(list.replaceAll("file:(//)?", "").split("[,:]")))
        .filter(path -> !path.isBlank())
        .map(path -> new File(path.strip()).getAbsoluteFile())
        .filter(
            directory -> (directory.isDirectory() || directory.mkdirs()) && directory.canWrite())
        .map(File::getPath)
        .findFirst()
        .orElse(System.getProperty("java.io.tmpdir"));
  }

  /// The configured size, unless it is zero, as for a heap backend, or exceeds physical memory.
  private static MemorySize chooseManagedMemory(Configuration jobSettings, int slotCount) {
    long physicalBytes = Hardware.getSizeOfPhysicalMemory();
    return jobSettings
        .getOptional(TaskManagerOptions.MANAGED_MEMORY_SIZE)
        .filter(size -> size.getBytes() > 0 && size.getBytes() < physicalBytes)
        .orElse(new MemorySize(Math.min(slotCount * MANAGED_BYTES_PER_SLOT, physicalBytes / 4)));
  }

  /// Returns the larger of the job's estimated network memory and the configured minimum. Flink
  /// allocates it at start-up as direct memory, which is limited to the maximum heap size, so the
  /// configured minimum is capped at 1/4 of that.
  private static MemorySize chooseNetworkMemory(JobPlan plan) {
    long configuredBytes =
        plan.configuration().get(TaskManagerOptions.NETWORK_MEMORY_MIN).getBytes();
    return new MemorySize(
        Math.max(
            estimateNetworkMemory(plan.streamGraph()).getBytes(),
            Math.min(configuredBytes, Runtime.getRuntime().maxMemory() / 4)));
  }

  private static void bindToLoopback(Configuration settings) {
    List.of(
            RestOptions.ADDRESS,
            RestOptions.BIND_ADDRESS,
            JobManagerOptions.ADDRESS,
            JobManagerOptions.BIND_HOST,
            TaskManagerOptions.HOST,
            TaskManagerOptions.BIND_HOST)
        .forEach(option -> settings.set(option, EmbeddedClusterRegistry.LOOPBACK));
    settings.set(RestOptions.BIND_PORT, "0");
    settings.set(BlobServerOptions.PORT, "0");
    settings.set(WebOptions.SUBMIT_ENABLE, false);
    settings.set(
        WebOptions.ACCESS_CONTROL_ALLOW_ORIGIN, "https://" + EmbeddedClusterRegistry.LOOPBACK);
  }

  /// Sums the highest operator parallelism of each slot sharing group.
  private static int countRequiredSlots(JobPlan plan) {
    var parallelismByGroup = new HashMap<String, Integer>();
    for (StreamNode node : plan.streamGraph().getStreamNodes()) {
      parallelismByGroup.merge(
          String.valueOf(node.getSlotSharingGroup()), node.getParallelism(), Math::max);
    }
    int maxOverride =
        plan.configuration().get(PipelineOptions.PARALLELISM_OVERRIDES).values().stream()
            .mapToInt(Integer::parseInt)
            .max()
            .orElse(1);
    return parallelismByGroup.values().stream()
        .mapToInt(slotCount -> Math.max(maxOverride, slotCount))
        .sum();
  }

  private static MemorySize estimateNetworkMemory(StreamGraph graph) {
    long channelCount = 0;
    for (StreamNode node : graph.getStreamNodes()) {
      for (StreamEdge edge : node.getOutEdges()) {
        long sourceParallelism = Math.max(1, node.getParallelism());
        long targetParallelism = Math.max(1, graph.getTargetVertex(edge).getParallelism());
        channelCount +=
            edge.getPartitioner().isPointwise()
                ? Math.max(sourceParallelism, targetParallelism)
                : sourceParallelism * targetParallelism;
      }
    }
    return new MemorySize(BASE_NETWORK_BYTES + channelCount * BYTES_PER_CHANNEL);
  }

  private static <T> void setDefault(Configuration settings, ConfigOption<T> option, T value) {
    if (!settings.contains(option)) {
      settings.set(option, value);
    }
  }
}
