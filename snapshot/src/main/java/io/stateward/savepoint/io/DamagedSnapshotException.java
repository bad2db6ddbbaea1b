package io.stateward.savepoint.io;

/// A snapshot is corrupt: its bytes violate their format.
public final class DamagedSnapshotException extends SnapshotException {
  private static final long serialVersionUID = 1L;

  private final String file;
  private final long offset;
  private final String problem;

  public DamagedSnapshotException(String file, long offset, String problem) {
    super(file + " is corrupt at offset " + offset + ": " + problem, null);
    this.file = file;
    this.offset = offset;
    this.problem = problem;
  }

  public String file() {
    return file;
  }

  public long offset() {
    return offset;
  }

  /// The description of the corruption, without the file and offset.
  public String problem() {
    return problem;
  }
}
