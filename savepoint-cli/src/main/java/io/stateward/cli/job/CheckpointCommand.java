package io.stateward.cli.job;

import io.stateward.cli.CommandContext;
import io.stateward.cli.ExitCode;
import io.stateward.cli.Subcommand;
import io.stateward.cli.options.JsonOption;
import io.stateward.cli.options.TargetOptions;
import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.JsonOutput;
import io.stateward.cli.output.ProgressUnit;
import io.stateward.flink.deploy.JobController;
import io.stateward.savepoint.io.ProgressScope;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "checkpoint", description = "Take a checkpoint of a running job.")
final class CheckpointCommand extends Subcommand {
  @Parameters(paramLabel = "JOB_ID", description = "The job's id.")
  String jobId = "";

  @Option(
      names = {"--full", "-full"},
      description = "Take a full checkpoint, which shares no files with earlier ones.")
  boolean full;

  @Mixin TargetOptions target = new TargetOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  protected ExitCode execute(CommandContext context) throws IOException, InterruptedException {
    CommandConsole console = context.console();
    JobController job = target.resolveJob(context, jobId);
    long checkpointId;
    try (ProgressScope progress =
        console.startProgress("Checkpoint, subtasks", ProgressUnit.ITEMS)) {
      checkpointId = job.takeCheckpoint(full, progress);
    }
    if (json.enabled) {
      JsonOutput.printDocument(
          console, out -> out.writeNumberProperty("checkpointId", checkpointId));
    } else {
      console.println("Checkpoint " + checkpointId + " for job " + job.id() + " completed.");
    }
    return ExitCode.OK;
  }
}
