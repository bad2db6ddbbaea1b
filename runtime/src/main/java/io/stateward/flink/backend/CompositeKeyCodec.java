package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.ToIntFunction;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.util.TemporaryClassLoaderContext;

/// Builds and parses the keys of rows as Flink's RocksDB backend does: key group, key, namespace.
///
/// If both the key and the namespace have variable length, each is followed by its length, so that
/// two different pairs never have the same bytes.
final class CompositeKeyCodec<K> {
  final TypeSerializer<K> serializer;

  private final int keyGroupCount;
  private final int prefixBytes;
  private final boolean hasVariableLengthKeys;
  private final DataOutputSerializer out = new DataOutputSerializer(64);
  private int keyEnd = -1;

  CompositeKeyCodec(TypeSerializer<K> serializer, int keyGroups) {
    this.serializer = serializer;
    this.keyGroupCount = keyGroups;
    this.prefixBytes =
        CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(keyGroups);
    this.hasVariableLengthKeys = serializer.getLength() < 0;
  }

  /// The bytes that every row of a key group starts with.
  static byte[] encodeKeyGroup(int keyGroup, int keyGroups) {
    byte[] prefix =
        new byte[CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(keyGroups)];
    CompositeKeySerializationUtils.serializeKeyGroup(keyGroup, prefix);
    return prefix;
  }

  /// Returns a builder for another thread, with `key` set and its own serializer.
  CompositeKeyCodec<K> copyWithKey(K key, TypeSerializer<K> otherSerializer) {
    CompositeKeyCodec<K> other = new CompositeKeyCodec<>(otherSerializer, keyGroupCount);
    other.setKey(key, KeyGroupRangeAssignment.assignToKeyGroup(key, keyGroupCount));
    return other;
  }

  void setKey(K key, int keyGroup) {
    keyEnd = -1;
    out.clear();
    try {
      CompositeKeySerializationUtils.writeKeyGroup(keyGroup, prefixBytes, out);
      serializer.serialize(key, out);
    } catch (IOException e) {
      throw new UncheckedIOException("Could not serialize a key", e);
    }
    keyEnd = out.length();
  }

  /// Returns the row key of the current key in `namespace`. Valid until the next call.
  <N> Bytes buildRowKey(N namespace, TypeSerializer<N> namespaces) {
    if (keyEnd < 0) {
      throw new IllegalStateException(
          "No key is set: keyed state can be accessed only while a record or a timer is processed");
    }
    boolean withLengths = hasVariableLengthKeys && namespaces.getLength() < 0;
    out.setPosition(keyEnd);
    try {
      if (withLengths) {
        CompositeKeySerializationUtils.writeVariableIntBytes(keyEnd - prefixBytes, out);
      }
      CompositeKeySerializationUtils.writeNameSpace(namespace, namespaces, out, withLengths);
    } catch (IOException e) {
      throw new UncheckedIOException("Could not serialize a namespace", e);
    }
    return new Bytes(out.getSharedBuffer(), 0, out.length());
  }

  /// The bytes of `namespace` as [Parsed#namespaceBytes] has them.
  <N> Bytes serializeNamespace(N namespace, TypeSerializer<N> namespaces) {
    DataOutputSerializer buffer = new DataOutputSerializer(16);
    try {
      CompositeKeySerializationUtils.writeNameSpace(
          namespace, namespaces, buffer, hasVariableLengthKeys && namespaces.getLength() < 0);
    } catch (IOException e) {
      throw new UncheckedIOException("Could not serialize a namespace", e);
    }
    return Bytes.of(buffer.getCopyOfBuffer());
  }

  /// Creates, for use on another thread, a function that returns the length of a row key without a
  /// map entry's key.
  <N> ToIntFunction<Bytes> createGroupLengthReader(TypeSerializer<N> namespaces) {
    CompositeKeyCodec<K> threadKeys =
        new CompositeKeyCodec<>(serializer.duplicate(), keyGroupCount);
    TypeSerializer<N> threadNamespaces = namespaces.duplicate();
    ClassLoader userClassLoader = Thread.currentThread().getContextClassLoader();
    return rowKey -> {
      try (var _ = TemporaryClassLoaderContext.of(userClassLoader)) {
        return threadKeys.parseRowKey(rowKey.toArray(), threadNamespaces).bytes().length();
      }
    };
  }

  /// The components of a row key.
  ///
  /// @param keyBytes the key group and the key
  /// @param bytes the key group, key and namespace, without a map entry's key
  record Parsed<K, N>(K key, N namespace, Bytes keyBytes, Bytes bytes, int namespaceOffset) {
    Bytes namespaceBytes() {
      return new Bytes(bytes.array(), namespaceOffset, bytes.end());
    }
  }

  <N> Parsed<K, N> parseRowKey(byte[] row, TypeSerializer<N> namespaces) {
    boolean withLengths = hasVariableLengthKeys && namespaces.getLength() < 0;
    DataInputDeserializer in =
        new DataInputDeserializer(row, prefixBytes, row.length - prefixBytes);
    try {
      K key = serializer.deserialize(in);
      int end = in.getPosition();
      if (withLengths) {
        CompositeKeySerializationUtils.readVariableIntBytes(in, end - prefixBytes);
      }
      int namespaceOffset = in.getPosition();
      N namespace = CompositeKeySerializationUtils.readNamespace(namespaces, in, withLengths);
      return new Parsed<>(
          key,
          namespace,
          new Bytes(row, 0, end),
          new Bytes(row, 0, in.getPosition()),
          namespaceOffset);
    } catch (IOException e) {
      throw new UncheckedIOException("Could not deserialize a key", e);
    }
  }
}
