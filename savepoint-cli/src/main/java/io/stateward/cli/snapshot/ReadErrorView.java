package io.stateward.cli.snapshot;

import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.TextFormat;
import io.stateward.savepoint.read.ReadErrors;

/// Renders the read errors of a snapshot scan.
final class ReadErrorView {
  private ReadErrorView() {}

  static void printWarnings(ReadErrors readErrors, CommandConsole console) {
    readErrors.items().forEach(readError -> console.printWarning(readError.message()));
    if (readErrors.getOmittedCount() > 0) {
      console.printWarning(
          TextFormat.formatCount(readErrors.getOmittedCount(), "more fault") + " not listed.");
    }
  }

  static void writeJson(ReadErrors readErrors, tools.jackson.core.JsonGenerator json) {
    json.writeArrayPropertyStart("faults");
    for (ReadErrors.Item readError : readErrors.items()) {
      json.writeStartObject();
      json.writeStringProperty("message", readError.message());
      if (readError.offset() != null) {
        json.writeStringProperty("file", readError.file());
        json.writeNumberProperty("offset", readError.offset());
      }
      json.writeEndObject();
    }
    json.writeEndArray();
    if (readErrors.getOmittedCount() > 0) {
      json.writeNumberProperty("unlistedFaults", readErrors.getOmittedCount());
    }
  }
}
