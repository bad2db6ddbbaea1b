package io.stateward.savepoint.value;

/// A sink that discards all values.
final class DiscardSink implements ValueSink {
  @Override
  public void writeNull() {}

  @Override
  public void writeBoolean(boolean value) {}

  @Override
  public void writeLong(long value) {}

  @Override
  public void writeFloat(float value) {}

  @Override
  public void writeDouble(double value) {}

  @Override
  public void writeString(String value) {}

  @Override
  public void writeAscii(byte[] bytes, int from, int length) {}

  @Override
  public void writeBytes(byte[] bytes, int from, int length) {}

  @Override
  public void writeScalar(Object value) {}

  @Override
  public void writeUndecoded(Undecoded value) {}

  @Override
  public void setRowKind(String kind) {}

  @Override
  public void beginContainer(Container container) {}

  @Override
  public void writeFieldName(String name) {}

  @Override
  public void endContainer(Container container) {}
}
