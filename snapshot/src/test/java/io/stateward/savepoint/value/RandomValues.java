package io.stateward.savepoint.value;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.typeutils.runtime.EitherSerializer;
import org.apache.flink.api.java.typeutils.runtime.NullableSerializer;
import org.apache.flink.api.java.typeutils.runtime.RowSerializer;
import org.apache.flink.api.java.typeutils.runtime.TupleSerializer;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.runtime.typeutils.InternalSerializers;
import org.apache.flink.table.runtime.typeutils.LinkedListSerializer;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Either;
import org.apache.flink.types.Row;
import org.apache.flink.types.bitmap.Bitmap;

/// Random types and values, each with the plain objects that it should decode to.
final class RandomValues {
  record Sample(Object value, Object expected) {}

  record Source<T>(T type, Supplier<Sample> samples) {}

  private static final Sample NULL = new Sample(null, null);

  private final Random random;

  RandomValues(long seed) {
    random = new Random(seed);
  }

  @SuppressWarnings("unchecked") // The type of a random value is not known to the compiler.
  private static Source<TypeSerializer<Object>> createSource(
      TypeSerializer<?> serializer, Supplier<Sample> samples) {
    return new Source<>((TypeSerializer<Object>) serializer, samples);
  }

  @SuppressWarnings({"unchecked", "JdkObsolete"}) // For a class literal, and Flink's LinkedList.
  Source<TypeSerializer<Object>> generateDataStreamSource(int depth) {
    if (depth == 0 || random.nextInt(4) == 0) {
      return generateScalarSource();
    }
    var a = generateDataStreamSource(depth - 1);
    var b = generateDataStreamSource(depth - 1);
    return switch (random.nextInt(8)) {
      case 0 ->
          createSource(
              new ListSerializer<>(a.type()),
              () -> createListSample(generateSamples(a.samples()), list -> list));
      case 1 ->
          createSource(
              new LinkedListSerializer<>(a.type()),
              () -> createListSample(generateSamples(withNulls(a)), LinkedList::new));
      case 2 -> createSource(new MapSerializer<>(a.type(), b.type()), () -> generateMap(a, b));
      case 3 ->
          createSource(
              new ListSerializer<>(NullableSerializer.wrap(a.type(), random.nextBoolean())),
              () -> createListSample(generateSamples(withNulls(a)), list -> list));
      case 4 ->
          createSource(
              new TupleSerializer<>(
                  (Class<Tuple2<Object, Object>>) (Class<?>) Tuple2.class,
                  new TypeSerializer<?>[] {a.type(), b.type()}),
              () ->
                  createListSample(
                      List.of(a.samples().get(), b.samples().get()),
                      fields -> Tuple2.of(fields.get(0), fields.get(1))));
      case 5 ->
          createSource(
              new EitherSerializer<>(a.type(), b.type()),
              () -> {
                boolean left = random.nextBoolean();
                Sample inner = (left ? a : b).samples().get();
                return new Sample(
                    left ? Either.Left(inner.value()) : Either.Right(inner.value()),
                    Map.of(left ? "left" : "right", inner.expected()));
              });
      case 6 -> {
        var fields = Stream.generate(this::generateScalarSource).limit(random.nextInt(20)).toList();
        yield createSource(
            new RowSerializer(fields.stream().map(Source::type).toArray(TypeSerializer<?>[]::new)),
            () -> generateRow(fields));
      }
      default -> generateSqlRowSource(depth);
    };
  }

  private Source<TypeSerializer<Object>> generateScalarSource() {
    return switch (random.nextInt(14)) {
      case 0 -> generateScalarSource(Types.BOOLEAN, random::nextBoolean);
      case 1 -> generateScalarSource(Types.BYTE, () -> (byte) random.nextInt());
      case 2 -> generateScalarSource(Types.SHORT, () -> (short) random.nextInt());
      case 3 -> generateScalarSource(Types.INT, random::nextInt);
      case 4 -> generateScalarSource(Types.LONG, random::nextLong);
      case 5 -> generateScalarSource(Types.FLOAT, () -> Float.intBitsToFloat(random.nextInt()));
      case 6 ->
          generateScalarSource(Types.DOUBLE, () -> Double.longBitsToDouble(random.nextLong()));
      case 7 ->
          generateScalarSource(Types.LOCAL_DATE, () -> LocalDate.ofEpochDay(random.nextInt()));
      case 8 ->
          generateScalarSource(
              Types.BIG_INT, () -> random.nextBoolean() ? BigInteger.TEN : generateBigInteger(200));
      case 9 ->
          generateScalarSource(
              Types.BIG_DEC, () -> new BigDecimal(generateBigInteger(90), random.nextInt(-5, 40)));
      case 10 -> generateScalarSource(Types.INSTANT, () -> generateInstant(9));
      case 11 ->
          generateScalarSource(
              Types.LOCAL_DATE_TIME,
              () -> LocalDateTime.ofInstant(generateInstant(9), ZoneOffset.UTC));
      default -> generateScalarSource(Types.STRING, () -> generateString(Character.MAX_VALUE));
    };
  }

  private <T> Source<TypeSerializer<Object>> generateScalarSource(
      TypeInformation<T> type, Supplier<T> values) {
    return createSource(
        type.createSerializer(new SerializerConfigImpl()),
        createIdentitySource(type, values).samples());
  }

  private Source<TypeSerializer<Object>> generateSqlRowSource(int depth) {
    Source<DataType> row = generateSqlRowType(depth);
    var converter = DataStructureConverters.getConverter(row.type());
    converter.open(getClass().getClassLoader());
    return createSource(
        InternalSerializers.create(row.type().getLogicalType()),
        () -> {
          Sample sample = row.samples().get();
          Object internal = converter.toInternal(sample.value());
          return new Sample(
              InternalSerializers.create(row.type().getLogicalType()).copy(internal),
              sample.expected());
        });
  }

  private Source<DataType> generateSqlRowType(int depth) {
    int count = random.nextInt(20) == 0 ? 60 : 1 + random.nextInt(4);
    var fields = Stream.generate(() -> generateSqlType(depth - 1)).limit(count).toList();
    return new Source<>(
        DataTypes.ROW(fields.stream().map(Source::type).toArray(DataType[]::new)),
        () -> generateRow(fields));
  }

  private Source<DataType> generateSqlType(int depth) {
    int precision = random.nextInt(10);
    int digits = random.nextInt(2, 39);
    return switch (random.nextInt(depth > 0 ? 17 : 14)) {
      case 0 -> createIdentitySource(DataTypes.BOOLEAN(), random::nextBoolean);
      case 1 -> createIdentitySource(DataTypes.TINYINT(), () -> (byte) random.nextInt());
      case 2 -> createIdentitySource(DataTypes.SMALLINT(), () -> (short) random.nextInt());
      case 3 -> createIdentitySource(DataTypes.INT(), random::nextInt);
      case 4 -> createIdentitySource(DataTypes.BIGINT(), random::nextLong);
      case 5 -> createIdentitySource(DataTypes.FLOAT(), random::nextFloat);
      case 6 -> createIdentitySource(DataTypes.DOUBLE(), random::nextGaussian);
      case 7 -> createIdentitySource(DataTypes.STRING(), () -> generateString(0xd000));
      case 8 ->
          createIdentitySource(
              DataTypes.BYTES(), () -> generateBigInteger(random.nextInt(100)).toByteArray());
      case 9 ->
          createIdentitySource(
              DataTypes.DECIMAL(digits, 2),
              () -> new BigDecimal(generateBigInteger(3 * digits), 2));
      case 10 ->
          createIdentitySource(
              DataTypes.DATE(), () -> LocalDate.ofEpochDay(random.nextInt(-9999, 99_999)));
      case 11 ->
          createIdentitySource(
              DataTypes.TIME(3), () -> LocalTime.ofInstant(generateInstant(3), ZoneOffset.UTC));
      case 12 ->
          createIdentitySource(
              DataTypes.TIMESTAMP_LTZ(precision), () -> generateInstant(precision));
      case 13 -> new Source<>(DataTypes.BITMAP(), this::generateBitmap);
      case 14 -> {
        Source<DataType> element = generateSqlType(depth - 1);
        yield new Source<>(
            DataTypes.ARRAY(element.type()).bridgedTo(List.class),
            () -> createListSample(generateSamples(withNulls(element)), list -> list));
      }
      case 15 -> {
        Source<DataType> value = generateSqlType(depth - 1);
        Source<DataType> key = generateSqlType(0);
        yield new Source<>(DataTypes.MAP(key.type(), value.type()), () -> generateMap(key, value));
      }
      default -> generateSqlRowType(depth);
    };
  }

  /// Generates a sparse, dense or consecutive bitmap, to cover the three container formats.
  private Sample generateBitmap() {
    int step = random.nextInt(1, 4);
    IntStream members =
        random.nextInt(30) == 0
            ? IntStream.range(0, 5000).map(i -> 65_000 * step + i * step)
            : random.ints(random.nextInt(8), 0, 1 << 20).sorted().distinct();
    int[] sorted = members.toArray();
    return new Sample(Bitmap.fromArray(sorted), Arrays.stream(sorted).boxed().toList());
  }

  private static <T> Source<T> createIdentitySource(T type, Supplier<?> values) {
    return new Source<>(
        type,
        () -> {
          Object value = values.get();
          return new Sample(value, value);
        });
  }

  private Supplier<Sample> withNulls(Source<?> source) {
    return () -> random.nextInt(5) == 0 ? NULL : source.samples().get();
  }

  private List<Sample> generateSamples(Supplier<Sample> samples) {
    return Stream.generate(samples)
        .limit(random.nextInt(random.nextInt(10) == 0 ? 40 : 4))
        .toList();
  }

  private Sample generateRow(List<? extends Source<?>> fields) {
    return createListSample(
        fields.stream().map(field -> withNulls(field).get()).toList(),
        list -> Row.of(list.toArray()));
  }

  private static Sample createListSample(
      List<Sample> items, Function<List<Object>, Object> factory) {
    return new Sample(
        factory.apply(new ArrayList<>(items.stream().map(Sample::value).toList())),
        items.stream().map(Sample::expected).toList());
  }

  private Sample generateMap(Source<?> keys, Source<?> values) {
    Map<Object, Object> map = new LinkedHashMap<>();
    Map<Object, Object> plain = new LinkedHashMap<>();
    for (Sample key : generateSamples(keys.samples())) {
      if (!map.containsKey(key.value()) && !plain.containsKey(key.expected())) {
        Sample value = withNulls(values).get();
        map.put(key.value(), value.value());
        plain.put(key.expected(), value.expected());
      }
    }
    return new Sample(map, plain);
  }

  private String generateString(int maxChar) {
    int bound = random.nextBoolean() ? 128 : maxChar;
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(random.nextInt(9) == 0 ? 300 : 12), 0, bound)
        .forEach(c -> text.append((char) c));
    return text.toString();
  }

  private BigInteger generateBigInteger(int bits) {
    BigInteger number = new BigInteger(bits, random);
    return random.nextBoolean() ? number : number.negate();
  }

  private Instant generateInstant(int precision) {
    int unit = (int) Math.pow(10, 9 - precision);
    return Instant.ofEpochSecond(
        random.nextInt(), (long) (random.nextInt(1_000_000_000) / unit) * unit);
  }
}
