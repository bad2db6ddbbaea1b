package io.stateward.state.typed;

import io.stateward.state.Bytes;
import io.stateward.state.Codec;
import io.stateward.state.StateException;
import io.stateward.state.store.KeyedStore;
import io.stateward.state.store.TableKind;
import io.stateward.state.store.TtlPolicy;
import io.stateward.state.store.ValueRows;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

/// Records the layout of each state, so that a store is never reopened with a different layout.
final class StateMetadataTable {
  static final String TABLE_NAME = "stateward.catalog";

  /// The version of the stored format.
  private static final int FORMAT_VERSION = 1;

  private final KeyedStore store;
  private final ValueRows<String> layouts;

  StateMetadataTable(KeyedStore store) {
    this.store = store;
    this.layouts =
        new ValueRows<>(
            store.getOrCreateTable(TABLE_NAME, TableKind.VALUE, false).asPointTable(),
            Codec.STRING,
            TtlPolicy.NONE);
  }

  /// Records a new state, or checks a stored one.
  void registerState(String name, TableKind shape, boolean hasTtl) {
    if (name.equals(TABLE_NAME)) {
      throw new StateException("A state cannot be named '" + TABLE_NAME + "'");
    }
    String layout =
        "a %s %s a TTL (format %d)"
            .formatted(
                shape.name().toLowerCase(Locale.ROOT), hasTtl ? "with" : "without", FORMAT_VERSION);
    Bytes key = Bytes.of(name.getBytes(StandardCharsets.UTF_8));
    String stored = layouts.get(key);
    if (stored == null) {
      layouts.put(key, layout);
      store.flush();
    } else if (!stored.equals(layout)) {
      throw new StateException(
          "State '%s' is stored as %s, and cannot be opened as %s".formatted(name, stored, layout));
    }
  }
}
