package io.stateward.cli.changes;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.flink.table.functions.ScalarFunction;

/// A SQL function that appends `number` to `file`.
public final class AppendToFileFunction extends ScalarFunction {
  private static final long serialVersionUID = 1L;

  public String eval(String file, Long number) throws IOException {
    Files.writeString(
        Path.of(file), number + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    return file;
  }

  @Override
  public boolean isDeterministic() {
    return false;
  }
}
