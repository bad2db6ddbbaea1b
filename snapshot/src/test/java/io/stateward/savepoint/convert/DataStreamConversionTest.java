package io.stateward.savepoint.convert;

import static io.stateward.savepoint.convert.Conversions.assertConverts;
import static io.stateward.savepoint.convert.Conversions.convert;
import static io.stateward.savepoint.convert.Conversions.convertObject;
import static io.stateward.savepoint.convert.Conversions.createConverter;
import static io.stateward.savepoint.convert.Conversions.createSerializer;
import static io.stateward.savepoint.convert.Conversions.listOutcomes;
import static io.stateward.savepoint.convert.Conversions.serialize;
import static io.stateward.savepoint.convert.FieldRules.BY_NAME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.apache.flink.table.api.typeutils.ScalaCaseClassSerializer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

public class DataStreamConversionTest {
  public enum OldLevel {
    LOW,
    HIGH,
    OBSOLETE
  }

  public enum Level {
    TOP,
    MEDIUM,
    LOW
  }

  public static class OldAccount {
    public int balance;
    public @Nullable String owner;
    public @Nullable OldLevel level;
    public long legacy;
  }

  public static class OldSavings extends OldAccount {
    public float rate;
  }

  public static class Account {
    public long balance;
    public @Nullable String holder;
    public @Nullable Level level;
    public int visits;
    public @Nullable Integer rank;
    public @Nullable List<String> tags;
  }

  public static class Savings extends Account {
    public double rate;
  }

  public record Summary(long balance, @Nullable String owner) {}

  public record Boxed(@Nullable Long balance) {}

  private static final FieldRules ACCOUNT_RULES =
      BY_NAME
          .withRenames(
              Map.of(
                  "owner",
                  "holder",
                  "level.HIGH",
                  "TOP",
                  OldSavings.class.getName(),
                  Savings.class.getName()))
          .withDefaults(Map.of("tags", "[\"new\"]"));

  @Test
  void convertsAPojoByFieldName() {
    var stored = createSerializer(OldAccount.class);
    var job = createSerializer(Account.class);
    ValueConverter converter = createConverter(stored, job, ACCOUNT_RULES);

    assertThat(listOutcomes(converter))
        .containsExactly(
            " CONVERTED",
            "balance CONVERTED",
            "holder CONVERTED",
            "level.TOP CONVERTED",
            "level CONVERTED",
            "rank STARTING_EMPTY",
            "tags DEFAULTED",
            "visits STARTING_EMPTY",
            "legacy DROPPED");
    assertConverts(
        converter,
        serialize(stored, populate(new OldAccount())),
        serialize(job, populate(new Account())));
    assertConverts(converter, serialize(stored, null), serialize(job, null));
  }

  @Test
  void convertsRegisteredAndUnregisteredSubclasses() {
    OldSavings savings = populate(new OldSavings());
    savings.rate = 1.5f;
    Savings expected = populate(new Savings());
    expected.rate = 1.5;
    SerializerConfigImpl registrations = new SerializerConfigImpl();
    registrations.registerPojoType(OldSavings.class);
    registrations.registerPojoType(Savings.class);

    for (var storedConfig : List.of(new SerializerConfigImpl(), registrations)) {
      for (var jobConfig : List.of(new SerializerConfigImpl(), registrations)) {
        var stored = Types.POJO(OldAccount.class).createSerializer(storedConfig);
        var job = Types.POJO(Account.class).createSerializer(jobConfig);
        assertConverts(
            createConverter(stored, job, ACCOUNT_RULES),
            serialize(stored, savings),
            serialize(job, expected));
      }
    }
  }

  @Test
  void rejectsASubclassOrConstantThatTheJobLacks() {
    var stored = createSerializer(OldAccount.class);
    ValueConverter converter = createConverter(stored, createSerializer(Account.class));
    OldAccount obsolete = new OldAccount();
    obsolete.level = OldLevel.OBSOLETE;

    assertThatThrownBy(() -> convert(converter, serialize(stored, new OldSavings())))
        .hasMessageContaining("no subtype for " + OldSavings.class.getName());
    assertThatThrownBy(() -> convert(converter, serialize(stored, obsolete)))
        .hasMessageMatching("field 'level': .*Level has no constant 'OBSOLETE'");
  }

  @Test
  void copiesAnUnchangedPojoUnlessTheSnapshotJobHasASubclassOfIt() {
    assertThat(
            createConverter(createSerializer(Savings.class), createSerializer(Savings.class))
                .isIdentity())
        .isTrue();
    assertThat(
            createConverter(createSerializer(Account.class), createSerializer(Account.class))
                .isIdentity())
        .isFalse();
  }

  @Test
  void convertsACaseClassThatGainedAField() {
    var stored =
        new ScalaCaseClassSerializer<>(
            scala.Tuple1.class, new TypeSerializer<?>[] {IntSerializer.INSTANCE});
    var job =
        new ScalaCaseClassSerializer<>(
            scala.Tuple2.class,
            new TypeSerializer<?>[] {LongSerializer.INSTANCE, IntSerializer.INSTANCE});

    assertThatThrownBy(() -> createConverter(stored, job))
        .hasMessageContaining("which field was added or removed");
    assertConverts(
        createConverter(
            stored, job, BY_NAME.withRenames(Map.of("f0", "f0")).withDefaults(Map.of("f1", "7"))),
        serialize(stored, new scala.Tuple1<>(3)),
        serialize(job, new scala.Tuple2<>(3L, 7)));
  }

  @Test
  void convertsToARecord() throws IOException {
    assertThat(
            convertObject(
                createSerializer(OldAccount.class),
                populate(new OldAccount()),
                createSerializer(Summary.class),
                BY_NAME))
        .isEqualTo(new Summary(-5, "Zoë"));
    assertThatThrownBy(() ->
            convertObject(
                createSerializer(Boxed.class),
                new Boxed(null),
                createSerializer(Summary.class),
                BY_NAME))
        .hasMessageStartingWith("field 'balance': null does not fit Long");
  }

  @Test
  void pairsTupleFieldsByTypeUnlessThatIsAmbiguous() throws IOException {
    var stored = createSerializer(Types.TUPLE(Types.STRING, Types.LONG, Types.INT));
    var job = createSerializer(Types.TUPLE(Types.STRING, Types.INT));
    var ambiguous = createSerializer(Types.TUPLE(Types.LONG, Types.STRING, Types.STRING));
    var single = createSerializer(Types.TUPLE(Types.STRING));

    assertThat(convertObject(stored, Tuple3.of("a", 1L, 2), job, BY_NAME))
        .isEqualTo(Tuple2.of("a", 2));
    assertThatThrownBy(() -> createConverter(ambiguous, single))
        .hasMessageContaining("which field was added or removed");
    assertThat(
            convertObject(
                    ambiguous,
                    Tuple3.of(1L, "a", "b"),
                    single,
                    BY_NAME.withRenames(Map.of("f2", "f0")))
                .<String>getField(0))
        .isEqualTo("b");
  }

  @Test
  void keepsAddsAndRemovesTtlTimestamps() {
    var plain = createSerializer(Integer.class);
    var stored = new TtlSerializer<>(LongSerializer.INSTANCE, plain);
    var job = new TtlSerializer<>(LongSerializer.INSTANCE, LongSerializer.INSTANCE);
    FieldRules rules = BY_NAME.withWriteTime(99);

    assertConverts(
        createConverter(stored, job, rules),
        serialize(stored, new TtlValue<>(1, 7)),
        serialize(job, new TtlValue<>(1L, 7)));
    assertConverts(
        createConverter(plain, job, rules),
        serialize(plain, 1),
        serialize(job, new TtlValue<>(1L, 99)));
    assertConverts(
        createConverter(stored, plain, rules),
        serialize(stored, new TtlValue<>(1, 7)),
        serialize(plain, 1));
  }

  @Test
  void encodesEachScalarAndItsNullAsFlinkDoes() {
    Map<TypeInformation<?>, List<Object>> samples =
        Map.of(
            Types.STRING, List.of("aé€😀", "aé€😀"),
            Types.BIG_INT, List.of("10", BigInteger.TEN),
            Types.BIG_DEC, List.of("-12.50", new BigDecimal("-12.50")),
            Types.INSTANT, List.of("1969-12-31T23:59:59.5Z", Instant.ofEpochMilli(-500)),
            Types.SQL_TIMESTAMP, List.of("1969-12-31T23:59:59.5Z", new Timestamp(-500)),
            Types.SQL_DATE, List.of("1970-01-01T00:00:01Z", new java.sql.Date(1000)),
            Types.LOCAL_DATE, List.of("2020-02-29", LocalDate.of(2020, 2, 29)),
            Types.LOCAL_TIME, List.of("01:02:03", LocalTime.of(1, 2, 3)),
            Types.LOCAL_DATE_TIME,
                List.of("2020-02-29 01:02", LocalDateTime.of(2020, 2, 29, 1, 2)));
    var stored = createSerializer(Types.TUPLE(Types.INT));
    byte[] value = serialize(createSerializer(Integer.class), 1);
    samples.forEach((type, sample) -> {
      var job = createSerializer(Types.TUPLE(Types.INT, type));
      FieldRules rules = BY_NAME.withDefaults(Map.of("f1", (String) sample.getFirst()));
      assertConverts(
          createConverter(stored, job, rules),
          value,
          serialize(job, Tuple2.of(1, sample.getLast())));
      assertConverts(createConverter(stored, job), value, serialize(job, Tuple2.of(1, null)));
    });
  }

  @Test
  void rejectsInvalidRulesAndTrailingBytes() {
    var stored = createSerializer(OldAccount.class);
    var job = createSerializer(Account.class);
    byte[] value = serialize(stored, new OldAccount());

    assertThatThrownBy(
            () -> createConverter(stored, job, BY_NAME.withDefaults(Map.of("visits", "many"))))
        .hasMessage("field 'visits': the value 'many' does not fit Integer");
    assertThatThrownBy(
            () -> createConverter(stored, job, BY_NAME.withRenames(Map.of("owner", "user"))))
        .hasMessageStartingWith("cannot rename 'owner' to 'user'");
    assertThatThrownBy(
            () -> convert(createConverter(stored, job), Arrays.copyOf(value, value.length + 1)))
        .hasMessageContaining("1 byte(s) remain");
  }

  private static <T extends OldAccount> T populate(T account) {
    account.balance = -5;
    account.owner = "Zoë";
    account.level = OldLevel.HIGH;
    return account;
  }

  private static <T extends Account> T populate(T account) {
    account.balance = -5;
    account.holder = "Zoë";
    account.level = Level.TOP;
    account.tags = List.of("new");
    return account;
  }
}
