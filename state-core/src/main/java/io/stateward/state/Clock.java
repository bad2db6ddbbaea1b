package io.stateward.state;

/// The time source for TTL checks. Background threads also call it.
@FunctionalInterface
public interface Clock {
  /// The wall clock.
  Clock SYSTEM = System::currentTimeMillis;

  /// Milliseconds since the epoch.
  long millis();
}
