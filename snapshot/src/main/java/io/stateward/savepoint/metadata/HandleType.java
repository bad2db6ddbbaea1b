package io.stateward.savepoint.metadata;

/// The type tags that precede serialized handles in `_metadata`.
final class HandleType {
  static final int NONE = 0;
  static final int INLINE = 1;
  static final int FILE = 2;
  static final int KEY_GROUPS = 3;
  static final int OPERATOR_STATE = 4;
  static final int DATABASE = 5;
  static final int RELATIVE_FILE = 6;
  static final int SAVEPOINT_KEY_GROUPS = 7;
  static final int CHANGELOG = 8;
  static final int CHANGES_IN_MEMORY = 9;
  static final int CHANGES_IN_FILES = 10;
  static final int DATABASE_V2 = 11;
  static final int KEY_GROUPS_V2 = 12;
  static final int CHANGES_IN_FILES_V2 = 13;
  static final int CHANGELOG_V2 = 14;
  static final int SEGMENT = 15;
  static final int EMPTY_SEGMENT = 16;
  static final int MERGED_OPERATOR_STATE = 17;

  private HandleType() {}
}
