package io.stateward.savepoint.type;

/// The constants with which Flink's `CompositeTypeSerializerSnapshot` frames nested snapshots.
public final class CompositeFormat {
  /// The first version that is followed by [#MAGIC] and the outer snapshot's version.
  public static final int VERSION = 3;

  public static final int MAGIC = 911108;

  /// The magic number and the version that precede the count of nested snapshots.
  public static final long NESTED_HEADER = 1333245L << Integer.SIZE | 1;

  private CompositeFormat() {}
}
