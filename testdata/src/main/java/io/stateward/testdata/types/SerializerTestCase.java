package io.stateward.testdata.types;

import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;

/// A value, its serializer, and its expected JSON in the output of `dump`.
public record SerializerTestCase<T>(
    String name, TypeSerializer<T> serializer, T value, String json) {
  /// Creates a test case. Single quotes in `json` are replaced with double quotes.
  static <T> SerializerTestCase<T> createTestCase(
      String name, TypeSerializer<T> serializer, T value, String json) {
    return new SerializerTestCase<>(name, serializer, value, json.replace('\'', '"'));
  }

  static <T> SerializerTestCase<T> createTestCase(
      String name, TypeInformation<T> type, T value, String json) {
    return createTestCase(name, type.createSerializer(new SerializerConfigImpl()), value, json);
  }

  @Override
  public String toString() {
    return name;
  }
}
