package io.stateward.cli.job;

import io.stateward.cli.CommandContext;
import io.stateward.cli.ExitCode;
import io.stateward.cli.Subcommand;
import io.stateward.cli.options.JsonOption;
import io.stateward.cli.options.TargetOptions;
import io.stateward.flink.deploy.JobSummary;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "list", description = "List jobs.")
final class ListCommand extends Subcommand {
  @Option(
      names = {"-r", "--running", "-running"},
      description = "Only running and restarting jobs.")
  boolean running;

  @Option(
      names = {"-s", "--scheduled", "-scheduled"},
      description = "Only scheduled jobs.")
  boolean scheduled;

  @Option(
      names = {"-a", "--all", "-all"},
      description = "Include the terminated jobs that the cluster still retains.")
  boolean all;

  @Mixin TargetOptions target = new TargetOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  protected ExitCode execute(CommandContext context) throws IOException, InterruptedException {
    List<JobSummary> jobs = target.resolveTarget(context).listJobs();
    boolean unfiltered = all || (!running && !scheduled);
    var listing = new JobListing(jobs, unfiltered || running, unfiltered || scheduled, all);
    if (json.enabled) {
      listing.printJson(context.console());
    } else {
      listing.print(context.console());
    }
    return ExitCode.OK;
  }
}
