package io.stateward.state;

/// A clock that advances only through [#advance].
public final class ManualClock implements Clock {
  private volatile long now;

  public ManualClock(long start) {
    now = start;
  }

  @Override
  public long millis() {
    return now;
  }

  public synchronized void advance(long millis) {
    now = Math.addExact(now, millis);
  }
}
