package io.stateward.cli.snapshot;

import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.JsonOutput;
import io.stateward.cli.output.TextFormat;
import io.stateward.cli.output.TextTable;
import io.stateward.savepoint.housekeeping.SnapshotListing;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/// Renders a [SnapshotListing], and its entries for the plan of `prune`.
final class CatalogView {
  private CatalogView() {}

  static void printText(SnapshotListing listing, CommandConsole console) {
    if (listing.snapshots().isEmpty()) {
      console.printNote("No snapshots below " + listing.directory() + ".");
      return;
    }
    var table =
        new TextTable("JOB", "ID", "KIND", "TIME", "OWN", "SHARED", "STATUS", "PATH")
            .alignRight(1, 4, 5);
    for (SnapshotListing.Entry entry : listing.snapshots()) {
      table.addRow(
          Objects.toString(entry.job(), "-"),
          Objects.toString(entry.checkpointId(), "-"),
          entry.kind(),
          formatTime(entry.time()),
          TextFormat.formatBytes(entry.ownBytes()),
          TextFormat.formatBytes(entry.sharedBytes()),
          entry.status().label(),
          entry.path().toString());
    }
    table.print(console);
    for (SnapshotListing.Entry entry : listing.snapshots()) {
      if (entry.status() == SnapshotListing.Status.DAMAGED
          || entry.status() == SnapshotListing.Status.INCOMPLETE) {
        console.printWarning(entry.path() + ": " + entry.problem());
      }
    }
  }

  static void printJson(SnapshotListing listing, CommandConsole console) {
    JsonOutput.printDocument(
        console,
        json -> {
          json.writeStringProperty("path", listing.directory().toString());
          json.writeArrayPropertyStart("snapshots");
          for (SnapshotListing.Entry entry : listing.snapshots()) {
            json.writeStartObject();
            writeEntryProperties(entry, json);
            json.writeEndObject();
          }
          json.writeEndArray();
          json.writeArrayPropertyStart("failures");
          listing.failures().forEach(json::writeString);
          json.writeEndArray();
        });
  }

  static void writeEntryProperties(SnapshotListing.Entry entry, JsonGenerator json) {
    json.writeStringProperty("path", entry.path().toString());
    json.writeStringProperty("job", entry.job());
    json.writeStringProperty("kind", entry.kind());
    if (entry.checkpointId() == null) {
      json.writeNullProperty("checkpointId");
    } else {
      json.writeNumberProperty("checkpointId", entry.checkpointId());
    }
    json.writeStringProperty("time", entry.time() == null ? null : entry.time().toString());
    json.writeNumberProperty("ownBytes", entry.ownBytes());
    json.writeNumberProperty("sharedBytes", entry.sharedBytes());
    json.writeBooleanProperty("complete", entry.status() == SnapshotListing.Status.COMPLETE);
    json.writeStringProperty("status", entry.status().label());
    json.writeStringProperty("problem", entry.problem());
  }

  static String formatTime(@Nullable Instant time) {
    return time == null ? "-" : time.truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
