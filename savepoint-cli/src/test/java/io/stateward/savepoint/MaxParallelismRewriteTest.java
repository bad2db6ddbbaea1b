package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import io.stateward.savepoint.read.RecordCursor;
import io.stateward.savepoint.read.RecordReadError;
import io.stateward.savepoint.read.RecordSplit;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.value.ValueDecoder;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// `--max-parallelism` assigns each key type to the same key group as [KeyGroupRangeAssignment].
class MaxParallelismRewriteTest {
  private static final int OLD_MAX_PARALLELISM = 16;
  private static final int NEW_MAX_PARALLELISM = 1000;
  private static final int KEY_COUNT = 200;

  @TempDir Path directory;

  /// A key whose hash code cannot be computed without its class.
  public static final class Account {
    public long number;

    @Override
    public boolean equals(Object other) {
      return other instanceof Account that && number == that.number;
    }

    @Override
    public int hashCode() {
      return (int) number * 7919 + 1;
    }
  }

  record Keys<K>(TypeSerializer<K> serializer, IntFunction<K> key) {
    static <K> Keys<K> of(TypeInformation<K> type, IntFunction<K> key) {
      return new Keys<>(type.createSerializer(new SerializerConfigImpl()), key);
    }
  }

  static Stream<Keys<?>> listBuiltInKeyTypes() {
    var rows = new RowDataSerializer(new VarCharType(99), new BigIntType());
    return Stream.of(
        Keys.of(Types.STRING, i -> "ключ-" + i),
        Keys.of(Types.LONG, i -> -i * 1_000_000_007L),
        Keys.of(Types.INT, i -> -i),
        Keys.of(Types.SHORT, i -> (short) -i),
        Keys.of(Types.BYTE, i -> (byte) i),
        Keys.of(Types.CHAR, i -> (char) (40_000 + i)),
        Keys.of(Types.DOUBLE, i -> i / 3.0),
        Keys.of(Types.FLOAT, i -> i / 3f),
        Keys.of(Types.BIG_DEC, i -> BigDecimal.valueOf(i, 2)),
        Keys.of(Types.INSTANT, i -> Instant.ofEpochMilli(i * 12_345L)),
        Keys.of(Types.LOCAL_DATE, i -> java.time.LocalDate.ofEpochDay(i)),
        Keys.of(
            Types.TUPLE(Types.STRING, Types.INT, Types.BOOLEAN),
            i -> org.apache.flink.api.java.tuple.Tuple3.of("k" + i, -i, i % 2 == 0)),
        new Keys<RowData>(
            rows,
            i ->
                rows.toBinaryRow(
                        GenericRowData.of(
                            StringData.fromString("x".repeat(i % 20)),
                            i % 7 == 0 && i < 20 ? null : (long) i))
                    .copy()));
  }

  @ParameterizedTest
  @MethodSource("listBuiltInKeyTypes")
  void hashesKeysWithoutUserClasses(Keys<?> keys) throws IOException {
    Path out = directory.resolve("out");
    CliResult.run("rewrite", writeSavepoint(keys, 0), out, "--max-parallelism", NEW_MAX_PARALLELISM)
        .assertSuccess();
    assertKeyGroups(keys, out);
  }

  @Test
  void requiresClassOfPojoKey() throws Exception {
    Keys<Account> keys =
        Keys.of(
            Types.POJO(Account.class),
            i -> {
              var account = new Account();
              account.number = i;
              return account;
            });
    Path snapshot = writeSavepoint(keys, 0);
    Path out = directory.resolve("out");
    CliResult.run("rewrite", snapshot, out, "--max-parallelism", NEW_MAX_PARALLELISM)
        .assertError(3, "hashCode", "--classpath");
    CliResult.run(
            "rewrite",
            snapshot,
            out,
            "--max-parallelism",
            NEW_MAX_PARALLELISM,
            "--classpath",
            "target/test-classes")
        .assertSuccess();
    assertKeyGroups(keys, out);
  }

  @Test
  void rejectsHashInconsistentWithStoredKeyGroup() throws IOException {
    Path out = directory.resolve("out");
    CliResult.run(
            "rewrite",
            writeSavepoint(Keys.of(Types.INT, i -> i), 1),
            out,
            "--max-parallelism",
            NEW_MAX_PARALLELISM)
        .assertError(3, "does not hash to it");
    assertThat(out).doesNotExist();
  }

  /// Writes a savepoint that maps each key to its index, with `keyGroupShift` added to the key
  /// group of the last key.
  private <K> Path writeSavepoint(Keys<K> keys, int keyGroupShift) throws IOException {
    var out = new DataOutputSerializer(1024);
    var state =
        new RegisteredKeyValueStateBackendMetaInfo<>(
            StateDescriptor.Type.VALUE,
            "index",
            VoidNamespaceSerializer.INSTANCE,
            LongSerializer.INSTANCE);
    new KeyedBackendSerializationProxy<>(keys.serializer, List.of(state.snapshot()), false)
        .write(out);
    var offsets = new KeyGroupRangeOffsets(KeyGroupRange.of(0, OLD_MAX_PARALLELISM - 1));
    for (int group = 0; group < OLD_MAX_PARALLELISM; group++) {
      offsets.setKeyGroupOffset(group, out.length());
      for (int i = 0; i < KEY_COUNT; i++) {
        if ((KeyGroupRangeAssignment.assignToKeyGroup(keys.key.apply(i), OLD_MAX_PARALLELISM)
                    + (i == KEY_COUNT - 1 ? keyGroupShift : 0))
                % OLD_MAX_PARALLELISM
            == group) {
          byte[] key = InstantiationUtil.serializeToByteArray(keys.serializer, keys.key.apply(i));
          out.writeShort(0);
          out.writeInt(key.length + 2);
          out.writeByte(0x80 | group);
          out.write(key);
          out.writeByte(0);
          out.writeInt(Long.BYTES);
          out.writeLong(i);
        }
      }
      out.writeShort(0xffff);
    }
    var handle =
        new KeyGroupsSavepointStateHandle(
            offsets, new ByteStreamStateHandle("inline", out.getCopyOfBuffer()));
    return FlinkMetadata.writeSnapshot(
        Files.createDirectory(directory.resolve("in")),
        "uid",
        "Name",
        OLD_MAX_PARALLELISM,
        OperatorSubtaskState.builder().setManagedKeyedState(handle).build());
  }

  private static void assertKeyGroups(Keys<?> keys, Path path) {
    Map<Integer, Integer> groups = new HashMap<>();
    try (Snapshot snapshot = Snapshot.open(path.toString());
        RecordCursor records =
            RecordSplit.ofSnapshot(snapshot)
                .getFirst()
                .openCursor(
                    _ -> true,
                    new ValueDecoder(UserClasses.NONE),
                    RecordReadError::throwException)) {
      while (records.next()) {
        groups.put((int) records.value().readLong(), records.keyGroup());
      }
    }
    assertThat(groups)
        .isEqualTo(
            IntStream.range(0, KEY_COUNT)
                .boxed()
                .collect(
                    Collectors.toMap(
                        i -> i,
                        i ->
                            KeyGroupRangeAssignment.assignToKeyGroup(
                                keys.key.apply(i), NEW_MAX_PARALLELISM))));
  }
}
