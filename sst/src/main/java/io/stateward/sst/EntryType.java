package io.stateward.sst;

/// The value types in the last byte of an internal key that Flink's databases contain.
public final class EntryType {
  public static final int DELETION = 0;
  public static final int VALUE = 1;
  public static final int MERGE = 2;
  public static final int SINGLE_DELETION = 7;

  private EntryType() {}
}
