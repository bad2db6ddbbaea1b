package io.stateward.cli.job;

import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.JsonOutput;
import io.stateward.flink.deploy.JobSummary;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/// Renders jobs in the format of `flink list`, which scripts parse by field.
record JobListing(List<JobSummary> jobs, boolean running, boolean scheduled, boolean ended) {
  private static final DateTimeFormatter START_TIME_FORMAT =
      DateTimeFormatter.ofPattern("dd.MM.yyyy HH:mm:ss", Locale.ROOT);
  private static final int WIDTH = 62;

  void print(CommandConsole console) {
    if (running) {
      printSection(
          console,
          "Running/Restarting",
          "running",
          job -> !job.isTerminated() && !job.isAwaitingScheduling());
    }
    if (scheduled) {
      printSection(console, "Scheduled", "scheduled", JobSummary::isAwaitingScheduling);
    }
    if (ended) {
      printSection(console, "Terminated", "terminated", JobSummary::isTerminated);
    }
  }

  void printJson(CommandConsole console) {
    JsonOutput.printDocument(
        console,
        json -> {
          json.writeArrayPropertyStart("jobs");
          for (JobSummary job : jobs) {
            if (job.isTerminated() ? ended : job.isAwaitingScheduling() ? scheduled : running) {
              json.writeStartObject()
                  .writeStringProperty("id", job.id())
                  .writeStringProperty("name", job.name())
                  .writeStringProperty("state", job.state())
                  .writeStringProperty("started", job.startTime().toString())
                  .writeEndObject();
            }
          }
          json.writeEndArray();
        });
  }

  private void printSection(
      CommandConsole console, String title, String adjective, Predicate<JobSummary> filter) {
    List<JobSummary> matchingJobs = jobs.stream().filter(filter).toList();
    if (matchingJobs.isEmpty()) {
      console.println("No " + adjective + " jobs.");
      return;
    }
    String heading = " " + title + " Jobs ";
    int dashes = WIDTH - heading.length();
    console.println("-".repeat(dashes / 2) + heading + "-".repeat(dashes - dashes / 2));
    for (JobSummary job : matchingJobs) {
      String started = START_TIME_FORMAT.format(job.startTime().atZone(ZoneId.systemDefault()));
      console.println("%s : %s : %s (%s)".formatted(started, job.id(), job.name(), job.state()));
    }
    console.println("-".repeat(WIDTH));
  }
}
