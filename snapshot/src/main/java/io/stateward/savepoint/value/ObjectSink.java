package io.stateward.savepoint.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stateward.common.Internal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Builds a value as plain Java objects.
@Internal
public final class ObjectSink implements ValueSink {
  private final Deque<List<@Nullable Object>> openContainers = new ArrayDeque<>(4);
  private @Nullable Object result;
  private @Nullable String rowKind;

  /// The last complete value.
  public @Nullable Object result() {
    return result;
  }

  /// The first row kind other than insert in the value, or null.
  public @Nullable String rowKind() {
    return rowKind;
  }

  @Override
  public void setRowKind(String kind) {
    rowKind = rowKind == null ? kind : rowKind;
  }

  @Override
  public void writeNull() {
    addValue(null);
  }

  @Override
  public void writeBoolean(boolean value) {
    addValue(value);
  }

  @Override
  public void writeLong(long value) {
    addValue(value);
  }

  @Override
  public void writeFloat(float value) {
    addValue(value);
  }

  @Override
  public void writeDouble(double value) {
    addValue(value);
  }

  @Override
  public void writeString(String value) {
    addValue(value);
  }

  @Override
  public void writeAscii(byte[] bytes, int from, int length) {
    addValue(new String(bytes, from, length, ISO_8859_1));
  }

  @Override
  public void writeBytes(byte[] bytes, int from, int length) {
    addValue(Arrays.copyOfRange(bytes, from, from + length));
  }

  @Override
  public void writeScalar(Object value) {
    addValue(value);
  }

  @Override
  public void writeUndecoded(Undecoded value) {
    addValue(value);
  }

  @Override
  public void beginContainer(Container container) {
    openContainers.push(new ArrayList<>());
  }

  @Override
  public void writeFieldName(String name) {
    addValue(name);
  }

  @Override
  public void endContainer(Container container) {
    List<@Nullable Object> parts = openContainers.pop();
    if (container == Container.LIST || container == Container.SET) {
      addValue(Collections.unmodifiableList(parts));
      return;
    }
    Map<@Nullable Object, @Nullable Object> map = LinkedHashMap.newLinkedHashMap(parts.size() / 2);
    for (int i = 0; i < parts.size(); i += 2) {
      map.put(parts.get(i), parts.get(i + 1));
    }
    addValue(Collections.unmodifiableMap(map));
  }

  private void addValue(@Nullable Object value) {
    if (openContainers.isEmpty()) {
      result = value;
    } else {
      openContainers.element().add(value);
    }
  }
}
