package io.stateward.cli.options;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The picocli mixin for the options of `flink run -m yarn-cluster`. A command must declare the
/// instance that its [TargetOptions] holds.
public final class YarnOptions {
  @Option(
      names = {"-yn", "--yarncontainer", "--container"},
      paramLabel = "N",
      description = YarnFlags.CONTAINERS)
  @Nullable Integer containers;

  @Option(
      names = {"-ys", "--yarnslots", "--slots"},
      paramLabel = "N",
      description = YarnFlags.SLOTS)
  @Nullable Integer slots;

  @Option(
      names = {"-yjm", "--yarnjobManagerMemory", "--jobManagerMemory"},
      paramLabel = "SIZE",
      description = YarnFlags.JOB_MANAGER)
  @Nullable String jobManagerMemory;

  @Option(
      names = {"-ytm", "--yarntaskManagerMemory", "--taskManagerMemory"},
      paramLabel = "SIZE",
      description = YarnFlags.TASK_MANAGER)
  @Nullable String taskManagerMemory;

  @Option(
      names = {"-ynm", "--yarnname", "--name"},
      paramLabel = "NAME",
      description = YarnFlags.NAME)
  @Nullable String name;

  @Option(
      names = {"-yqu", "--yarnqueue", "--queue"},
      paramLabel = "QUEUE",
      description = YarnFlags.QUEUE)
  @Nullable String queue;

  @Option(
      names = {"-yj", "--yarnjar", "--jar"},
      paramLabel = "JAR",
      description = YarnFlags.DISTRIBUTION)
  @Nullable String distribution;

  @Option(
      names = {"-yt", "--yarnship", "--ship"},
      paramLabel = "PATH",
      description = YarnFlags.SHIP)
  List<String> shipFiles = new ArrayList<>();

  @Option(
      names = {"-q", "--sysoutLogging", "-sysoutLogging"},
      description =
          "Accepted for compatibility with Flink, and ignored. Flink's log is not printed.")
  boolean quiet;

  YarnFlags toFlags() {
    return new YarnFlags(
        containers,
        slots,
        jobManagerMemory,
        taskManagerMemory,
        name,
        queue,
        distribution,
        shipFiles);
  }
}
