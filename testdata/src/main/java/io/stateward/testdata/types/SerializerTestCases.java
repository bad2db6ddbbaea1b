package io.stateward.testdata.types;

import static io.stateward.testdata.types.SerializerTestCase.createTestCase;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stateward.testdata.types.UserTypes.Account;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.BasicTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.SetSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.common.typeutils.base.array.DoublePrimitiveArraySerializer;
import org.apache.flink.api.common.typeutils.base.array.StringArraySerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.typeutils.runtime.NullableSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.formats.avro.typeutils.AvroSerializer;
import org.apache.flink.runtime.state.JavaSerializer;
import org.apache.flink.table.api.typeutils.OptionSerializer;
import org.apache.flink.table.api.typeutils.ScalaCaseClassSerializer;
import org.apache.flink.types.Either;
import org.apache.flink.types.Row;
import org.apache.flink.types.StringValue;
import scala.Option;

/// One test case for each supported type. Every call creates new serializers, because serializers
/// are not thread-safe.
public final class SerializerTestCases {
  private static final String USER_TYPES_CLASS_NAME = UserTypes.class.getName();
  private static final String ACCOUNT_FIELDS_JSON = "'id':7,'nickname':null,'tier':'PAID'";

  private SerializerTestCases() {}

  /// Returns the cases that can be decoded from their serializer snapshots alone.
  public static List<SerializerTestCase<?>> createSelfDescribingCases() {
    return Stream.of(
            createScalarCases(),
            createTemporalCases(),
            createContainerCases(),
            createPojoCases(),
            createScalaAndAvroCases(),
            SqlSerializerTestCases.createAllCases())
        .flatMap(List::stream)
        .toList();
  }

  /// Returns the cases that cannot be decoded without the job's classes.
  public static List<SerializerTestCase<?>> createOpaqueCases() {
    var pages = new HashMap<String, List<Integer>>(Map.of("home", new ArrayList<>(List.of(1, 2))));
    var session = new UserTypes.Session(new UUID(1, 2), pages);
    String json = "{'id':'00000000-0000-0001-0000-000000000002','pages':{'home':[1,2]}}";
    return List.of(
        createTestCase("kryo", Types.GENERIC(UserTypes.Session.class), session, json),
        createTestCase(
            "custom", new PackedPointSerializer(), new UserTypes.Point(3, -4), "{'x':3,'y':-4}"),
        createTestCase(
            "kryo-in-tuple",
            Types.<Tuple2<UserTypes.Session, Integer>>TUPLE(
                Types.GENERIC(UserTypes.Session.class), Types.INT),
            Tuple2.of(session, 5),
            "[" + json + ",5]"));
  }

  private static List<SerializerTestCase<?>> createScalarCases() {
    String largeInteger = "-123456789012345678901234567890";
    return List.of(
        createTestCase("boolean", Types.BOOLEAN, true, "true"),
        createTestCase("byte", Types.BYTE, (byte) -128, "-128"),
        createTestCase("short", Types.SHORT, (short) -300, "-300"),
        createTestCase("int", Types.INT, Integer.MIN_VALUE, "-2147483648"),
        createTestCase("long", Types.LONG, Long.MAX_VALUE, "9223372036854775807"),
        createTestCase("float", Types.FLOAT, 0.1f, "0.1"),
        createTestCase("double", Types.DOUBLE, -1.0e-300, "-1.0E-300"),
        createTestCase("nan", Types.DOUBLE, Double.NaN, "'NaN'"),
        createTestCase("infinity", Types.FLOAT, Float.NEGATIVE_INFINITY, "'-Infinity'"),
        createTestCase("char", Types.CHAR, 'ß', "'ß'"),
        createTestCase("string", Types.STRING, "naïve 日本 😀 \"q\"\n", "'naïve 日本 😀 \\'q\\'\\n'"),
        createTestCase("formula", Types.STRING, "=1+1\u001b[2J\u009b", "'=1+1\\u001b[2J\\u009b'"),
        createTestCase("empty", Types.STRING, "", "''"),
        createTestCase(
            "string-value", Types.VALUE(StringValue.class), new StringValue("box"), "'box'"),
        createTestCase("big-integer", Types.BIG_INT, new BigInteger(largeInteger), largeInteger),
        createTestCase(
            "big-decimal", Types.BIG_DEC, new BigDecimal("0.000000010"), "'0.000000010'"),
        createTestCase(
            "bytes",
            BytePrimitiveArraySerializer.INSTANCE,
            new byte[] {0, -1},
            "{'base64':'AP8='}"),
        createTestCase("enum", Types.ENUM(UserTypes.Tier.class), UserTypes.Tier.PAID, "'PAID'"));
  }

  private static List<SerializerTestCase<?>> createTemporalCases() {
    Instant nanos = Instant.parse("1969-12-31T23:59:58.123456789Z");
    return List.of(
        createTestCase("instant", Types.INSTANT, nanos, "'" + nanos + "'"),
        createTestCase(
            "end-of-time", Types.INSTANT, Instant.MAX, "'+1000000000-12-31T23:59:59.999999999Z'"),
        createTestCase(
            "sql-timestamp", Types.SQL_TIMESTAMP, Timestamp.from(nanos), "'" + nanos + "'"),
        createTestCase(
            "sql-date", Types.SQL_DATE, new java.sql.Date(86_400_000), "'1970-01-02T00:00:00Z'"),
        createTestCase(
            "sql-time", Types.SQL_TIME, new java.sql.Time(1000), "'1970-01-01T00:00:01Z'"),
        createTestCase(
            "date",
            BasicTypeInfo.DATE_TYPE_INFO,
            Date.from(Instant.EPOCH),
            "'1970-01-01T00:00:00Z'"),
        createTestCase("local-date", Types.LOCAL_DATE, LocalDate.of(2024, 2, 29), "'2024-02-29'"),
        createTestCase("local-time", Types.LOCAL_TIME, LocalTime.of(8, 0), "'08:00:00'"),
        createTestCase(
            "local-date-time",
            Types.LOCAL_DATE_TIME,
            LocalDateTime.of(2024, 2, 29, 8, 0, 0, 5_000_000),
            "'2024-02-29T08:00:00.005'"));
  }

  @SuppressWarnings("NullAway") // Flink's maps accept nulls, but are not annotated as nullable.
  private static List<SerializerTestCase<?>> createContainerCases() {
    return List.of(
        createTestCase(
            "doubles", DoublePrimitiveArraySerializer.INSTANCE, new double[] {1, 2.5}, "[1.0,2.5]"),
        createTestCase(
            "strings", StringArraySerializer.INSTANCE, new String[] {"a", null}, "['a',null]"),
        createTestCase(
            "objects", Types.OBJECT_ARRAY(Types.INT), new Integer[] {null, 2}, "[null,2]"),
        createTestCase("list", Types.LIST(Types.LONG), List.of(1L, 2L), "[1,2]"),
        createTestCase(
            "set", new SetSerializer<>(StringSerializer.INSTANCE), Set.of("only"), "['only']"),
        createTestCase("map", Types.MAP(Types.STRING, Types.INT), Map.of("a", 1), "{'a':1}"),
        createTestCase(
            "int-map",
            Types.MAP(Types.INT, Types.STRING),
            Collections.singletonMap(1, null),
            "[{'key':1,'value':null}]"),
        createTestCase(
            "null-key-map",
            Types.MAP(Types.STRING, Types.INT),
            Collections.singletonMap(null, 1),
            "[{'key':null,'value':1}]"),
        createTestCase(
            "tuple",
            Types.<Tuple2<String, List<Integer>>>TUPLE(Types.STRING, Types.LIST(Types.INT)),
            Tuple2.of("t", List.of(3)),
            "['t',[3]]"),
        createTestCase(
            "row",
            Types.ROW(Types.INT, Types.STRING, Types.LONG),
            Row.of(1, null, 3L),
            "[1,null,3]"),
        createTestCase(
            "either", Types.EITHER(Types.INT, Types.STRING), Either.Right("r"), "{'right':'r'}"),
        createTestCase("nullable", NullableSerializer.wrap(IntSerializer.INSTANCE, true), 4, "4"),
        createTestCase(
            "java-serialized",
            new JavaSerializer<>(),
            new UserTypes.Receipt(),
            "{'lines':['tea'],'tier':'FREE','total':12}"));
  }

  private static List<SerializerTestCase<?>> createPojoCases() {
    var config = new SerializerConfigImpl();
    config.registerPojoType(UserTypes.Business.class);
    TypeInformation<Account> account = Types.POJO(Account.class);
    // A serializer snapshot includes an unregistered subclass only after the serializer has
    // processed an instance of it.
    TypeSerializer<Account> subclassSerializer =
        account.createSerializer(new SerializerConfigImpl());
    subclassSerializer.copy(new UserTypes.Charity());
    return List.of(
        createTestCase("pojo", account, new Account(), "{" + ACCOUNT_FIELDS_JSON + "}"),
        createTestCase(
            "registered-subclass",
            account.createSerializer(config),
            new UserTypes.Business(),
            "{'@class':'"
                + USER_TYPES_CLASS_NAME
                + "$Business',"
                + ACCOUNT_FIELDS_JSON
                + ",'vat':'DE1'}"),
        createTestCase(
            "subclass",
            subclassSerializer,
            new UserTypes.Charity(),
            "{'@class':'"
                + USER_TYPES_CLASS_NAME
                + "$Charity',"
                + ACCOUNT_FIELDS_JSON
                + ",'share':0.5}"),
        createTestCase(
            "evolved",
            createEvolvedSerializer(),
            new UserTypes.Evolved(),
            "{'missing-field-at-0':null,'kept':'yes'}"),
        createTestCase(
            "record",
            Types.POJO(UserTypes.Point.class),
            new UserTypes.Point(1, 2),
            "{'x':1,'y':2}"));
  }

  /// Returns the serializer that Flink restores from a snapshot with a field that was since removed
  /// from the class.
  private static TypeSerializer<UserTypes.Evolved> createEvolvedSerializer() {
    try {
      var out = new DataOutputSerializer(256);
      TypeSerializerSnapshot.writeVersionedSnapshot(
          out,
          Types.POJO(UserTypes.Evolved.class)
              .createSerializer(new SerializerConfigImpl())
              .snapshotConfiguration());
      byte[] oldSnapshotBytes =
          new String(out.getCopyOfBuffer(), ISO_8859_1)
              .replace("bonus", "bogus")
              .getBytes(ISO_8859_1);
      return TypeSerializerSnapshot.<UserTypes.Evolved>readVersionedSnapshot(
              new DataInputDeserializer(oldSnapshotBytes),
              SerializerTestCases.class.getClassLoader())
          .restoreSerializer();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @SuppressWarnings("unchecked") // A class literal has no type parameters.
  private static List<SerializerTestCase<?>> createScalaAndAvroCases() {
    var option = new OptionSerializer<>(IntSerializer.INSTANCE);
    var caseClass =
        new ScalaCaseClassSerializer<>(
            (Class<scala.Tuple3<String, Option<Integer>, Option<Integer>>>)
                (Class<?>) scala.Tuple3.class,
            new TypeSerializer<?>[] {StringSerializer.INSTANCE, option, option});
    return List.of(
        createTestCase("scala-option", option, Option.apply(5), "5"),
        createTestCase(
            "scala-case-class",
            caseClass,
            new scala.Tuple3<>("s", Option.apply(1), Option.empty()),
            "['s',1,null]"),
        createAvroCase());
  }

  private static SerializerTestCase<GenericRecord> createAvroCase() {
    Schema schema =
        new Schema.Parser()
            .parse(
                """
                {"type": "record", "name": "Order", "fields": [
                  {"name": "id", "type": "long"},
                  {"name": "state", "type": {"type": "enum", "name": "S", "symbols": ["NEW", "DONE"]}},
                  {"name": "tags", "type": {"type": "array", "items": "string"}},
                  {"name": "weights", "type": {"type": "map", "values": "float"}},
                  {"name": "hash", "type": {"type": "fixed", "name": "H", "size": 1}},
                  {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
                  {"name": "day", "type": {"type": "int", "logicalType": "date"}},
                  {"name": "price",
                   "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}},
                  {"name": "parent", "type": ["null", "Order"]}]}
                """);
    GenericRecordBuilder order =
        new GenericRecordBuilder(schema)
            .set("id", 1L)
            .set("state", new GenericData.EnumSymbol(schema.getField("state").schema(), "DONE"))
            .set("tags", List.of("é"))
            .set("weights", Map.of("w", 1.5f))
            .set("hash", new GenericData.Fixed(schema.getField("hash").schema(), new byte[] {1}))
            .set("at", 1L)
            .set("day", 1)
            .set("price", ByteBuffer.wrap(new byte[] {-100}))
            .set("parent", null);
    GenericRecord parent = order.build();
    String fields =
        "{'id':1,'state':'DONE','tags':['é'],'weights':{'w':1.5},'hash':{'base64':'AQ=='},"
            + "'at':'1970-01-01T00:00:00.000001Z','day':'1970-01-02','price':'-1.00','parent':";
    return createTestCase(
        "avro",
        new AvroSerializer<>(GenericRecord.class, schema),
        order.set("parent", parent).build(),
        fields + fields + "null}}");
  }
}
