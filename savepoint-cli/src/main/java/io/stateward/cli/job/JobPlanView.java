package io.stateward.cli.job;

import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.JsonOutput;
import io.stateward.cli.output.TextTable;
import io.stateward.flink.job.JobOperator;
import io.stateward.flink.job.JobPlan;
import io.stateward.flink.job.Secrets;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import tools.jackson.core.JsonGenerator;

/// Renders a plan in the format of `flink info`, followed by the operators and their ids.
record JobPlanView(JobPlan plan, List<JobOperator> operators) {
  void print(CommandConsole console) {
    console.println("----------------------- Execution Plan -----------------------");
    plan.streamGraph()
        .getStreamingPlanAsJSON()
        .lines()
        .map(Secrets::maskMessage)
        .forEach(console::println);
    console.println("-".repeat(62));
    console.println();
    var table = new TextTable("ID", "UID", "NAME", "PARALLELISM", "MAX", "KEYED").alignRight(3, 4);
    for (JobOperator operator : operators) {
      table.addRow(
          operator.id(),
          Objects.requireNonNullElse(operator.uid(), "-"),
          operator.name(),
          String.valueOf(operator.parallelism()),
          Objects.toString(operator.maxParallelism(), "-"),
          operator.isKeyed() ? "yes" : "no");
    }
    table.print(console);
  }

  void printJson(CommandConsole console) {
    JsonOutput.printDocument(
        console,
        json -> {
          json.writeStringProperty("name", plan.name()).writeArrayPropertyStart("operators");
          operators.forEach(operator -> writeOperator(operator, json));
          json.writeEndArray();
        });
  }

  private static void writeOperator(JobOperator operator, JsonGenerator json) {
    json.writeStartObject()
        .writeStringProperty("id", operator.id())
        .writeStringProperty("uid", operator.uid())
        .writeStringProperty("name", operator.name())
        .writeNumberProperty("parallelism", operator.parallelism())
        .writeName("maxParallelism");
    Optional.ofNullable(operator.maxParallelism())
        .ifPresentOrElse(json::writeNumber, json::writeNull);
    json.writeBooleanProperty("keyed", operator.isKeyed()).writeArrayPropertyStart("inputs");
    operator.inputs().forEach(json::writeString);
    json.writeEndArray().writeEndObject();
  }
}
