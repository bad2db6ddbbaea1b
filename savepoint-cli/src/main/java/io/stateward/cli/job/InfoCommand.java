package io.stateward.cli.job;

import io.stateward.cli.CommandContext;
import io.stateward.cli.ExitCode;
import io.stateward.cli.Subcommand;
import io.stateward.cli.options.JsonOption;
import io.stateward.cli.options.ProgramOptions;
import io.stateward.cli.options.TargetOptions;
import io.stateward.cli.output.ProgramOutput;
import io.stateward.flink.job.JobPlan;
import io.stateward.flink.job.Program;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "info",
    description = "Show a job's plan and its operators' ids, without running it.",
    modelTransformer = ProgramOptions.UnmatchedOptionsTransformer.class)
final class InfoCommand extends Subcommand {
  @Parameters(
      paramLabel = "JOB",
      description = ProgramOptions.JOB_DESCRIPTION,
      parameterConsumer = ProgramOptions.RemainingArgumentsConsumer.class)
  List<String> job = List.of();

  @Mixin ProgramOptions program = new ProgramOptions();
  @Mixin TargetOptions target = new TargetOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  protected ExitCode execute(CommandContext context) throws IOException, InterruptedException {
    try (var _ = ProgramOutput.toStandardError(context.console());
        Storage storage = target.openStorage(context);
        Program loaded =
            program.openProgram(
                program.createSource(job), target.loadConfiguration(context), storage)) {
      JobPlan plan = loaded.planFirstJob();
      var view = new JobPlanView(plan, plan.describeJob().operators());
      if (json.enabled) {
        view.printJson(context.console());
      } else {
        view.print(context.console());
      }
    }
    return ExitCode.OK;
  }
}
