package io.stateward.cli.output;

/// The unit of a progress bar.
public enum ProgressUnit {
  BYTES,
  ITEMS
}
