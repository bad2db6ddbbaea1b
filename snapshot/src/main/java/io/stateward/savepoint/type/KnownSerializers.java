package io.stateward.savepoint.type;

import static io.stateward.savepoint.type.StoredType.NullFlagged.ofNullFlag;
import static io.stateward.savepoint.type.StoredType.NullFlagged.ofPresenceFlag;
import static io.stateward.savepoint.type.StoredType.formatGenericName;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.type.StoredType.Field;
import io.stateward.savepoint.type.StoredType.Mapping;
import io.stateward.savepoint.type.StoredType.NullFlagged;
import io.stateward.savepoint.type.StoredType.Sequence;
import io.stateward.savepoint.type.StoredType.Struct;
import io.stateward.savepoint.type.StoredType.TaggedUnion;
import io.stateward.savepoint.type.StoredType.Tuple;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The layouts that Flink's own serializers write, by the simple name of their snapshot class.
final class KnownSerializers {
  /// Parses a composite snapshot, starting at the outer snapshot's configuration.
  interface CompositeParser {
    StoredType read(ByteReader in, int version, SerializerSnapshotParser parser);
  }

  private static final String SUFFIX = "SerializerSnapshot";

  private KnownSerializers() {}

  /// Returns the simple name of `className` if it is in a known Flink package, or else null.
  /// Connectors and users also define classes under `org.apache.flink`, with the same simple names.
  static @Nullable String findFlinkSimpleName(String className) {
    for (String packagePrefix :
        List.of(
            "api.common.",
            "api.java.",
            "api.scala.typeutils.",
            "cep.nfa.",
            "formats.avro.",
            "runtime.state.",
            "streaming.api.",
            "streaming.runtime.",
            "table.api.typeutils.",
            "table.dataview.",
            "table.runtime.")) {
      if (className.startsWith("org.apache.flink.") && className.startsWith(packagePrefix, 17)) {
        int separatorIndex = Math.max(className.lastIndexOf('.'), className.lastIndexOf('$'));
        return className.substring(separatorIndex + 1);
      }
    }
    return null;
  }

  /// Returns the layout of a serializer whose snapshot has no payload, or null if it is unknown.
  static @Nullable StoredType findSimpleType(String snapshotName) {
    return snapshotName.endsWith(SUFFIX)
        ? findTypeByBaseName(snapshotName.substring(0, snapshotName.length() - SUFFIX.length()))
        : null;
  }

  /// Returns the layout of a Flink `Value` class such as `IntValue`, or null if it is unknown.
  static @Nullable StoredType findValueClassType(String className) {
    String prefix = "org.apache.flink.types.";
    return className.startsWith(prefix)
        ? findTypeByBaseName(className.substring(prefix.length()))
        : null;
  }

  private static @Nullable StoredType findTypeByBaseName(String baseName) {
    return switch (baseName) {
      case "Boolean", "BooleanValue" -> Scalar.BOOLEAN;
      case "Byte", "ByteValue" -> Scalar.BYTE;
      case "Short", "ShortValue" -> Scalar.SHORT;
      case "Int", "IntValue" -> Scalar.INT;
      case "Long", "LongValue" -> Scalar.LONG;
      case "SortedLong" -> Scalar.SORTED_LONG;
      case "Float", "FloatValue" -> Scalar.FLOAT;
      case "Double", "DoubleValue" -> Scalar.DOUBLE;
      case "Char", "CharValue" -> Scalar.CHAR;
      case "String" -> Scalar.STRING;
      case "StringValue" -> Scalar.STRING_VALUE;
      case "StringData" -> Scalar.UTF8;
      case "BigInt" -> Scalar.BIG_INTEGER;
      case "BigDec" -> Scalar.BIG_DECIMAL;
      case "Date" -> Scalar.DATE;
      case "SqlDate" -> Scalar.SQL_DATE;
      case "SqlTime" -> Scalar.SQL_TIME;
      case "SqlTimestamp" -> Scalar.SQL_TIMESTAMP;
      case "Instant" -> Scalar.INSTANT;
      case "LocalDate" -> Scalar.LOCAL_DATE;
      case "LocalTime" -> Scalar.LOCAL_TIME;
      case "LocalDateTime" -> Scalar.LOCAL_DATE_TIME;
      case "Void", "Null", "Unit", "Tuple0" -> Scalar.VOID;
      case "NullValue", "Nothing" -> Scalar.NOTHING;
      case "VoidNamespace" -> Scalar.VOID_NAMESPACE;
      case "GlobalWindow" -> Scalar.GLOBAL_WINDOW;
      case "Variant" -> Scalar.VARIANT;
      case "Bitmap" -> Scalar.BITMAP;
      case "Java" -> Scalar.SERIALIZABLE;
      case "BytePrimitiveArray" -> Scalar.BYTES;
      case "BooleanPrimitiveArray" -> createArray(Scalar.BOOLEAN);
      case "ShortPrimitiveArray" -> createArray(Scalar.SHORT);
      case "IntPrimitiveArray", "DeweyNumber" -> createArray(Scalar.INT);
      case "LongPrimitiveArray" -> createArray(Scalar.LONG);
      case "FloatPrimitiveArray" -> createArray(Scalar.FLOAT);
      case "DoublePrimitiveArray" -> createArray(Scalar.DOUBLE);
      case "CharPrimitiveArray" -> createArray(Scalar.CHAR);
      case "StringArray" -> createArray(Scalar.STRING);
      case "TimeWindow" -> createPair("TimeWindow", "start", Scalar.LONG, "end", Scalar.LONG);
      case "CountWindow" -> createStruct("CountWindow", new Field("id", Scalar.LONG));
      case "EventId" -> createPair("EventId", "id", Scalar.INT, "timestamp", Scalar.LONG);
      default -> null;
    };
  }

  /// Returns the parser of a `CompositeTypeSerializerSnapshot` subclass, or null if it is unknown.
  static @Nullable CompositeParser findCompositeParser(String snapshotName) {
    return switch (snapshotName.replace(SUFFIX, "")) {
      case "List", "ArrayList" -> (_, _, parser) -> createList(parser.readSingleNested());
      case "Set" ->
          (_, _, parser) -> new Sequence(Sequence.Kind.SET, ofNullFlag(parser.readSingleNested()));
      case "Map" -> (_, _, parser) -> createMapType(parser.readNested(2));
      case "NullAwareMap" ->
          (_, _, parser) -> {
            List<StoredType> parts = parser.readNested(2);
            return new Mapping(ofNullFlag(parts.getFirst()), ofNullFlag(parts.getLast()));
          };
      case "GenericArray" ->
          (in, _, parser) -> {
            in.readUtf();
            return createArray(ofPresenceFlag(parser.readSingleNested()));
          };
      case "Traversable" -> KnownSerializers::readScalaCollection;
      case "LinkedList" ->
          (in, version, parser) ->
              readFeatureFlag(in, version, 2)
                  ? new StoredType.MaskedList(parser.readSingleNested())
                  : createList(parser.readSingleNested());
      case "Tuple", "ScalaCaseClass", "Tuple2CaseClass" ->
          (in, _, parser) -> new Tuple(in.readUtf(), parser.readNested());
      case "Row" ->
          (in, version, parser) ->
              new StoredType.Row(readFeatureFlag(in, version, 3), parser.readNested());
      case "Nullable" ->
          (in, _, parser) -> {
            int padding = in.readInt();
            return new NullFlagged(parser.readSingleNested(), true, padding);
          };
      case "ScalaOption" -> (_, _, parser) -> ofPresenceFlag(parser.readSingleNested());
      case "JavaEither", "ScalaEither" ->
          (_, _, parser) -> createUnion("Either", parser.readNested(2), "left", 0, "right");
      case "ScalaTry" ->
          (_, _, parser) -> createUnion("Try", parser.readNested(2), "success", 0, "failure");
      case "Union" ->
          (_, _, parser) -> createUnion("TaggedUnion", parser.readNested(2), "one", 2, "two");
      case "Ttl" -> (_, _, parser) -> new StoredType.Ttl(parser.readNested(2).getLast());
      case "Timer" ->
          (_, _, parser) -> {
            List<StoredType> parts = parser.readNested(2);
            return new StoredType.Timer(parts.getFirst(), parts.getLast());
          };
      case "StreamElement" -> (_, _, parser) -> createStreamElementType(parser.readSingleNested());
      case "BufferEntry" ->
          (_, _, parser) ->
              createWrapper("BufferEntry", "joined", Scalar.BOOLEAN, parser.readSingleNested());
      case "State" -> KnownSerializers::readTwoPhaseCommitState;
      case "ListView", "MapView", "SingleThreadAccessCheckingType" ->
          (_, _, parser) -> parser.readSingleNested();
      case "External" -> (in, _, parser) -> SqlSerializerSnapshotParser.readExternal(in, parser);
      case "RawValueData" ->
          (_, _, parser) -> new StoredType.LengthPrefixed(parser.readSingleNested());
      case "WindowKey" ->
          (_, _, parser) ->
              createPair("WindowKey", "window", Scalar.LONG, "key", parser.readSingleNested());
      case "RowSqnInfo", "MetaSqnInfo", "Node" ->
          (_, _, parser) -> new Tuple(snapshotName.replace(SUFFIX, ""), parser.readNested());
      case "LockableType" -> (_, _, parser) -> createLockable(parser.readSingleNested());
      case "NodeId" ->
          (_, _, parser) ->
              ofPresenceFlag(
                  createPair("NodeId", "event", parser.readSingleNested(), "page", Scalar.STRING));
      case "SharedBufferEdge" ->
          (_, _, parser) -> {
            List<StoredType> parts = parser.readNested(2);
            return createPair(
                "SharedBufferEdge", "target", parts.getFirst(), "version", parts.getLast());
          };
      case "SharedBufferNode" -> (_, _, parser) -> parser.readSingleNested();
      case "SharedBufferNodeV2" ->
          (_, _, parser) -> createList(createLockable(parser.readSingleNested()));
      case "NFAState" -> KnownSerializers::readCepState;
      default -> null;
    };
  }

  static StoredType createMapType(List<StoredType> parts) {
    return new Mapping(parts.getFirst(), ofNullFlag(parts.getLast()));
  }

  /// Reads a feature flag that is false before `sinceVersion`, true in it, and stored in later
  /// versions.
  private static boolean readFeatureFlag(ByteReader in, int version, int sinceVersion) {
    return version > sinceVersion ? in.readBoolean() : version == sinceVersion;
  }

  /// The snapshot contains the Scala source of the collection's builder, which ends with its type.
  private static StoredType readScalaCollection(
      ByteReader in, int version, SerializerSnapshotParser parser) {
    String builder = in.readUtf();
    boolean unordered = builder.matches("[^,]*CanBuildFrom\\[[\\w.]*(Set|Map)\\[.*");
    return new Sequence(
        unordered ? Sequence.Kind.SET : Sequence.Kind.LIST,
        ofPresenceFlag(parser.readSingleNested()));
  }

  private static StoredType createStreamElementType(StoredType value) {
    StoredType latency =
        new Tuple("LatencyMarker", List.of(Scalar.LONG, Scalar.LONG, Scalar.LONG, Scalar.INT));
    List<Field> byTag =
        List.of(
            new Field(
                "timedRecord",
                createPair("StreamRecord", "timestamp", Scalar.LONG, "value", value)),
            new Field("record", value),
            new Field("watermark", Scalar.LONG),
            new Field("latencyMarker", latency),
            new Field("watermarkStatus", Scalar.INT),
            new Field("backlog", Scalar.BOOLEAN),
            new Field(
                "internalWatermark",
                createPair("Watermark", "subpartition", Scalar.INT, "timestamp", Scalar.LONG)));
    SequencedMap<Integer, Field> cases = new LinkedHashMap<>();
    byTag.forEach(field -> cases.put(cases.size(), field));
    return new TaggedUnion(formatGenericName("StreamElement", List.of(value)), cases);
  }

  private static StoredType readTwoPhaseCommitState(
      ByteReader in, int version, SerializerSnapshotParser parser) {
    boolean optional = readFeatureFlag(in, version, 3);
    List<StoredType> parts = parser.readNested(2);
    StoredType transaction =
        createPair("Transaction", "handle", parts.getFirst(), "start", Scalar.LONG);
    return createStruct(
        formatGenericName("TwoPhaseCommitState", parts),
        new Field("pending", optional ? ofPresenceFlag(transaction) : transaction),
        new Field("pendingCommit", createList(transaction)),
        new Field("context", ofPresenceFlag(parts.getLast())));
  }

  private static StoredType readCepState(
      ByteReader in, int version, SerializerSnapshotParser parser) {
    boolean hasPrevious = version >= 2 && in.readBoolean();
    List<StoredType> parts = parser.readNested(3);
    List<Field> fields =
        Stream.of(
                new Field("state", Scalar.STRING),
                new Field("previousEntry", parts.get(1)),
                new Field("version", parts.get(0)),
                new Field("startTimestamp", Scalar.LONG),
                new Field("previousTimestamp", Scalar.LONG),
                new Field("startEvent", ofPresenceFlag(parts.get(2))))
            .filter(field -> hasPrevious || !field.name().equals("previousTimestamp"))
            .toList();
    StoredType matches = new Sequence(Sequence.Kind.SET, new Struct("ComputationState", fields));
    return createPair("NFAState", "partialMatches", matches, "completedMatches", matches);
  }

  /// Creates a tagged union of two cases, with the tags 1 and `secondTag`.
  private static StoredType createUnion(
      String name, List<StoredType> parts, String first, int secondTag, String second) {
    SequencedMap<Integer, Field> cases = new LinkedHashMap<>();
    cases.put(1, new Field(first, parts.getFirst()));
    cases.put(secondTag, new Field(second, parts.getLast()));
    return new TaggedUnion(formatGenericName(name, parts), cases);
  }

  private static StoredType createLockable(StoredType element) {
    return createWrapper("Lockable", "references", Scalar.INT, element);
  }

  private static StoredType createWrapper(
      String name, String field, Scalar type, StoredType element) {
    return createPair(formatGenericName(name, List.of(element)), field, type, "element", element);
  }

  private static StoredType createPair(
      String name, String first, StoredType firstType, String second, StoredType secondType) {
    return createStruct(name, new Field(first, firstType), new Field(second, secondType));
  }

  private static StoredType createStruct(String name, Field... fields) {
    return new Struct(name, List.of(fields));
  }

  private static StoredType createList(StoredType element) {
    return new Sequence(Sequence.Kind.LIST, element);
  }

  private static StoredType createArray(StoredType element) {
    return new Sequence(Sequence.Kind.ARRAY, element);
  }
}
