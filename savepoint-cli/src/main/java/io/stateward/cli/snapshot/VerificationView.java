package io.stateward.cli.snapshot;

import io.stateward.cli.output.CommandConsole;
import io.stateward.cli.output.JsonOutput;
import io.stateward.cli.output.TextFormat;
import io.stateward.savepoint.Relocation;
import io.stateward.savepoint.check.RelocationHint;
import io.stateward.savepoint.inspect.Verification;
import io.stateward.savepoint.read.ReadErrors;

/// Prints a [Verification].
final class VerificationView {
  private VerificationView() {}

  static void printText(Verification verification, CommandConsole console) {
    ReadErrors readErrors = verification.faults();
    readErrors
        .items()
        .forEach(readError -> console.println("fault: " + readError.message().replace('\n', ' ')));
    verification
        .unverified()
        .forEach(reason -> console.println("unverified: " + reason.replace('\n', ' ')));
    String checked =
        TextFormat.formatCount(verification.files(), "file")
            + " and "
            + TextFormat.formatCount(verification.records(), "record");
    if (verification.isSound() && !verification.isComplete()) {
      console.printHeading(
          verification.path()
              + " could not be fully verified. What could be read has no corruption: "
              + TextFormat.formatCount(verification.records(), "record")
              + ".");
    } else if (verification.isSound()) {
      console.printHeading(verification.path() + " is whole: " + checked + " checked.");
    } else {
      console.printHeading(
          verification.path()
              + " failed verification: "
              + TextFormat.formatCount(
                  readErrors.items().size() + readErrors.getOmittedCount(), "fault")
              + " in "
              + checked
              + ".");
    }
    verification.limits().forEach(console::println);
    Relocation relocation = verification.relocation();
    if (relocation != null) {
      console.println(RelocationHint.format(verification.path(), relocation));
    }
  }

  static void printJson(Verification verification, CommandConsole console) {
    JsonOutput.printDocument(
        console,
        json -> {
          json.writeStringProperty("path", verification.path());
          json.writeBooleanProperty("ok", verification.isSound() && verification.isComplete());
          json.writeBooleanProperty("corrupt", !verification.isSound());
          json.writeNumberProperty("files", verification.files());
          json.writeNumberProperty("records", verification.records());
          json.writeNumberProperty("undecodedRecords", verification.undecoded());
          ReadErrorView.writeJson(verification.faults(), json);
          json.writeArrayPropertyStart("unverified");
          verification.unverified().forEach(json::writeString);
          json.writeEndArray();
          Relocation relocation = verification.relocation();
          if (relocation != null) {
            json.writeStringProperty("oldPrefix", relocation.oldPrefix().toString());
            json.writeStringProperty("newPrefix", relocation.newPrefix().toString());
          }
          json.writeArrayPropertyStart("limits");
          verification.limits().forEach(json::writeString);
          json.writeEndArray();
        });
  }
}
