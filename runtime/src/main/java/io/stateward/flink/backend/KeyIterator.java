package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import io.stateward.state.rocks.RocksRowIterator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.jspecify.annotations.Nullable;

/// Iterates over the keys of a state, in a snapshot taken when the scan started.
final class KeyIterator<K, N> implements Supplier<CompositeKeyCodec.@Nullable Parsed<K, N>> {
  private final CompositeKeyCodec<K> keys;
  private final TypeSerializer<N> namespaces;
  private final RocksRowIterator rows;
  private @Nullable Bytes previous;

  KeyIterator(CompositeKeyCodec<K> keys, TypeSerializer<N> namespaces, RocksRowIterator rows) {
    this.keys = keys;
    this.namespaces = namespaces;
    this.rows = rows;
  }

  /// Returns the next pair of key and namespace, or null at the end. A map yields one pair for all
  /// its entries.
  @Override
  public CompositeKeyCodec.@Nullable Parsed<K, N> get() {
    for (RocksRowIterator.Row row; (row = rows.next()) != null; ) {
      CompositeKeyCodec.Parsed<K, N> parsed = keys.parseRowKey(row.key(), namespaces);
      if (previous == null || previous.compareUnsigned(parsed.bytes()) != 0) {
        previous = parsed.bytes();
        return parsed;
      }
    }
    rows.close();
    return null;
  }

  Stream<CompositeKeyCodec.Parsed<K, N>> stream() {
    return streamUntilNull(this).onClose(rows::close);
  }

  /// The keys that any of the scans has in `namespace`, each once. Namespaces are compared by their
  /// bytes, since their class need not override `equals`.
  static <K, N> Stream<K> mergeKeysInNamespace(N namespace, List<KeyIterator<K, N>> scans) {
    record Head<K, N>(CompositeKeyCodec.Parsed<K, N> row, KeyIterator<K, N> scan) {}
    PriorityQueue<Head<K, N>> heads =
        new PriorityQueue<>((a, b) -> a.row().keyBytes().compareUnsigned(b.row().keyBytes()));
    Map<KeyIterator<K, N>, Bytes> namespaceBytes = new HashMap<>();
    Consumer<KeyIterator<K, N>> advance =
        scan -> {
          Bytes expected =
              namespaceBytes.computeIfAbsent(
                  scan, _ -> scan.keys.serializeNamespace(namespace, scan.namespaces));
          for (CompositeKeyCodec.Parsed<K, N> row; (row = scan.get()) != null; ) {
            if (row.namespaceBytes().compareUnsigned(expected) == 0) {
              heads.add(new Head<>(row, scan));
              return;
            }
          }
        };
    scans.forEach(advance);
    Stream<K> keys =
        streamUntilNull(() -> {
          Head<K, N> smallest = heads.peek();
          if (smallest == null) {
            return null;
          }
          while (!heads.isEmpty()
              && heads.element().row().keyBytes().compareUnsigned(smallest.row().keyBytes()) == 0) {
            advance.accept(heads.remove().scan());
          }
          return smallest.row().key();
        });
    return keys.onClose(() -> scans.forEach(scan -> scan.rows.close()));
  }

  private static <T> Stream<T> streamUntilNull(Supplier<@Nullable T> next) {
    return Stream.iterate(next.get(), Objects::nonNull, _ -> next.get());
  }
}
