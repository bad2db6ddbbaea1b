package io.stateward.savepoint.convert;

import static io.stateward.savepoint.convert.Conversions.assertConverts;
import static io.stateward.savepoint.convert.Conversions.createConverter;
import static io.stateward.savepoint.convert.Conversions.createSerializer;
import static io.stateward.savepoint.convert.Conversions.serialize;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collections;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.typeutils.NullableListTypeInfo;
import org.apache.flink.api.java.typeutils.ObjectArrayTypeInfo;
import org.apache.flink.types.Either;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/// Converts random values between randomly nested DataStream types, with Flink's serializers as the
/// oracle.
class RandomTypeChangeTest {
  private record Values(@Nullable Object stored, @Nullable Object expected) {}

  private record Change(
      TypeInformation<?> stored, TypeInformation<?> job, Supplier<Values> generator) {}

  private final Random random = new Random(15);

  @Test
  void writesTheBytesOfFlinkForRandomTypeChanges() {
    for (int i = 0; i < 500; i++) {
      Change change = createChange(3);
      TypeSerializer<?> stored = createSerializer(change.stored());
      TypeSerializer<?> job = createSerializer(change.job());
      ValueConverter converter = createConverter(stored, job);
      assertThat(createConverter(job, job).isIdentity()).isTrue();
      for (int j = 0; j < 10; j++) {
        Values values = change.generator().get();
        assertConverts(
            converter, serialize(stored, values.stored()), serialize(job, values.expected()));
      }
    }
  }

  private Change createChange(int depth) {
    if (depth == 0) {
      return switch (random.nextInt(6)) {
        case 0 -> widen(Types.BYTE, Types.SHORT, () -> (byte) random.nextInt(), Byte::shortValue);
        case 1 -> widen(Types.INT, Types.LONG, random::nextInt, Integer::longValue);
        case 2 -> widen(Types.FLOAT, Types.DOUBLE, random::nextFloat, Float::doubleValue);
        case 3 ->
            widen(
                Types.LONG,
                Types.BIG_DEC,
                () -> random.nextLong() >> random.nextInt(64),
                BigDecimal::valueOf);
        case 4 -> widen(Types.CHAR, Types.STRING, () -> (char) random.nextInt(), String::valueOf);
        default ->
            widen(Types.STRING, Types.STRING, () -> "é".repeat(random.nextInt(200)), text -> text);
      };
    }
    Change child = createChange(random.nextInt(depth));
    return switch (random.nextInt(7)) {
      case 0 ->
          nest(
              child,
              type -> Types.TUPLE(type, Types.INT),
              type -> Types.TUPLE(type, Types.LONG),
              false,
              value -> Tuple2.of(value, 1),
              value -> Tuple2.of(value, 1L));
      case 1 -> {
        RowKind kind = RowKind.fromByteValue((byte) random.nextInt(4));
        yield nest(
            child,
            Types::ROW,
            type -> Types.ROW(type, Types.LOCAL_DATE),
            true,
            value -> Row.ofKind(kind, value),
            value -> Row.ofKind(kind, value, null));
      }
      case 2 ->
          nest(
              child,
              Types::LIST,
              NullableListTypeInfo::new,
              false,
              value -> Arrays.asList(value, value),
              value -> Arrays.asList(value, value));
      case 3 ->
          nest(
              child,
              type -> Types.MAP(Types.INT, type),
              type -> Types.MAP(Types.LONG, type),
              true,
              value -> Collections.singletonMap(1, value),
              value -> Collections.singletonMap(1L, value));
      case 4 ->
          nest(
              child,
              ObjectArrayTypeInfo::getInfoFor,
              NullableListTypeInfo::new,
              true,
              value -> new Object[] {value},
              Collections::singletonList);
      case 5 ->
          nest(
              child,
              type -> Types.EITHER(Types.INT, type),
              type -> Types.EITHER(Types.INT, type),
              false,
              Either::Right,
              Either::Right);
      default ->
          nest(
              child,
              Types::ROW,
              Types::TUPLE,
              false,
              Row::of,
              org.apache.flink.api.java.tuple.Tuple1::of);
    };
  }

  private Change nest(
      Change child,
      UnaryOperator<TypeInformation<?>> storedType,
      UnaryOperator<TypeInformation<?>> jobType,
      boolean isNullable,
      Function<@Nullable Object, Object> stored,
      Function<@Nullable Object, Object> expected) {
    return new Change(
        storedType.apply(child.stored()),
        jobType.apply(child.job()),
        () -> {
          Values values =
              isNullable && random.nextInt(4) == 0
                  ? new Values(null, null)
                  : child.generator().get();
          return new Values(stored.apply(values.stored()), expected.apply(values.expected()));
        });
  }

  private static <T> Change widen(
      TypeInformation<T> stored,
      TypeInformation<?> job,
      Supplier<T> generator,
      Function<T, Object> model) {
    return new Change(
        stored,
        job,
        () -> {
          T value = generator.get();
          return new Values(value, model.apply(value));
        });
  }
}
