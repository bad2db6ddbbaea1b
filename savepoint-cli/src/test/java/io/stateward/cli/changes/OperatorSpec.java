package io.stateward.cli.changes;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/// One operator of a [ConfigurableJob], in the format `KIND:LABEL,option=value,...`. An option
/// without a value defaults to the label.
public record OperatorSpec(
    String kind, String label, Map<String, String> options, String reportDirectory)
    implements Serializable {
  public static OperatorSpec parse(String text, String reports) {
    List<String> parts = List.of(text.split("[:,]", -1));
    var options = new HashMap<String, String>();
    for (String option : parts.subList(2, parts.size())) {
      String[] keyValue = option.split("=", 2);
      options.put(keyValue[0], keyValue.length == 2 ? keyValue[1] : parts.get(1));
    }
    return new OperatorSpec(parts.get(0), parts.get(1), options, reports);
  }

  Optional<String> getOption(String name) {
    return Optional.ofNullable(options.get(name));
  }

  boolean hasOption(String name) {
    return options.containsKey(name);
  }

  String getStateName() {
    return getOption("state").orElse("memory");
  }

  /// Atomically writes `restoredValue` to the report file named `label`, unless that file exists.
  void writeReport(String restoredValue) throws IOException {
    Path file = Path.of(reportDirectory, label);
    if (!Files.exists(file)) {
      Path temporaryFile =
          Files.writeString(Files.createTempFile(Path.of(reportDirectory), ".", ""), restoredValue);
      Files.move(temporaryFile, file, StandardCopyOption.ATOMIC_MOVE);
    }
  }
}
