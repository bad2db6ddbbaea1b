package io.stateward.savepoint.io;

/// A file is in a format that only releases older than Flink 1.8 write.
public final class ObsoleteFormatException extends UnreadableSnapshotException {
  private static final long serialVersionUID = 1L;

  /// @param format which of the file's formats has `version`, such as `state header`
  public ObsoleteFormatException(String file, String format, int version) {
    super(
        ("%s has %s version %d, so it is older than Flink 1.8 and is not supported.\n"
                + "Restore the job on Flink 1.8 to 1.16, and take a new savepoint.")
            .formatted(file, format, version));
  }
}
