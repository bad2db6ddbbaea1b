package io.stateward.cli.snapshot;

import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.JsonOutput;
import io.stateward.cli.output.TextFormat;
import io.stateward.cli.output.TextTable;
import io.stateward.savepoint.housekeeping.DeletionPlan;
import io.stateward.savepoint.housekeeping.SnapshotListing;
import io.stateward.savepoint.storage.FileInfo;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import tools.jackson.core.JsonGenerator;

/// Renders the plan of `prune` or `gc`.
///
/// @param applied whether the plan was applied
/// @param trash whether its files are moved to the trash
record CleanupView(DeletionPlan plan, boolean applied, boolean trash) {
  void printText(CommandConsole console) {
    List<FileInfo> files = plan.getAllFiles();
    if (!plan.snapshots().isEmpty()) {
      createSnapshotTable().print(console);
    } else if (!files.isEmpty()) {
      var table = new TextTable("SIZE", "MODIFIED", "PATH").alignRight(0);
      for (FileInfo file : files) {
        table.addRow(
            TextFormat.formatBytes(file.size()),
            CatalogView.formatTime(file.modified()),
            file.location().toString());
      }
      table.print(console);
    }
    for (DeletionPlan.RetainedFiles retained : plan.retainedFiles()) {
      console.println(
          "Keeping %s, %s: %s."
              .formatted(
                  TextFormat.formatCount(retained.fileCount(), "unused file"),
                  TextFormat.formatBytes(retained.bytes()),
                  retained.reason()));
    }
    console.println(formatSummary(files.size()));
  }

  private TextTable createSnapshotTable() {
    var table = new TextTable("ACTION", "ID", "KIND", "TIME", "PATH", "REASON").alignRight(1);
    for (DeletionPlan.Decision decision : plan.snapshots()) {
      SnapshotListing.Entry snapshot = decision.snapshot();
      table.addRow(
          decision.deleted() ? "delete" : "keep",
          Objects.toString(snapshot.checkpointId(), "-"),
          snapshot.kind(),
          CatalogView.formatTime(snapshot.time()),
          snapshot.path().toString(),
          decision.reason());
    }
    return table;
  }

  private String formatSummary(int files) {
    if (files == 0) {
      return "No files to delete.";
    }
    int snapshots = plan.metadataFiles().size();
    String totals =
        (snapshots == 0 ? "" : TextFormat.formatCount(snapshots, "snapshot") + ": ")
            + TextFormat.formatCount(files, "file")
            + ", "
            + TextFormat.formatBytes(plan.getTotalBytes());
    String trashSuffix = trash ? ", into the trash" : "";
    return applied
        ? "Deleted " + totals + trashSuffix + "."
        : "Would delete " + totals + trashSuffix + ". Add --yes to do it.";
  }

  void printJson(CommandConsole console) {
    JsonOutput.printDocument(
        console,
        json -> {
          json.writeStringProperty("path", plan.directory().toString());
          json.writeBooleanProperty("applied", applied);
          json.writeBooleanProperty("trash", trash);
          json.writeNumberProperty("bytes", plan.getTotalBytes());
          writeObjectArray(
              json,
              "snapshots",
              plan.snapshots(),
              decision -> {
                CatalogView.writeEntryProperties(decision.snapshot(), json);
                json.writeStringProperty("action", decision.deleted() ? "delete" : "keep");
                json.writeStringProperty("reason", decision.reason());
              });
          writeObjectArray(
              json,
              "files",
              plan.getAllFiles(),
              file ->
                  json.writeStringProperty("path", file.location().toString())
                      .writeNumberProperty("bytes", file.size())
                      .writeStringProperty("modified", file.modified().toString()));
          writeObjectArray(
              json,
              "spared",
              plan.retainedFiles(),
              retained ->
                  json.writeStringProperty("reason", retained.reason())
                      .writeNumberProperty("files", retained.fileCount())
                      .writeNumberProperty("bytes", retained.bytes()));
        });
  }

  private static <T> void writeObjectArray(
      JsonGenerator json, String name, List<T> items, Consumer<T> body) {
    json.writeArrayPropertyStart(name);
    for (T item : items) {
      json.writeStartObject();
      body.accept(item);
      json.writeEndObject();
    }
    json.writeEndArray();
  }
}
