package io.stateward.savepoint.type;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/// Formats a type with the details that its name omits: fields, enum constants and Avro schemas.
public final class TypeDefinitionFormatter {
  private TypeDefinitionFormatter() {}

  /// Returns the name of `type`, then the definition of each nested named type. Omits POJO
  /// subclasses, which depend on the records that the job has serialized.
  public static String formatType(StoredType type) {
    return Stream.concat(Stream.of(type.typeName()), collectDefinitions(type).distinct())
        .collect(joining("; "));
  }

  private static Stream<String> collectDefinitions(StoredType type) {
    return switch (type) {
      case StoredType.Pojo pojo ->
          Stream.concat(
              formatDefinition(
                  pojo,
                  pojo.fields().stream()
                      .map(field -> field.name() + " " + field.type().typeName())),
              pojo.fields().stream().flatMap(field -> collectDefinitions(field.type())));
      case StoredType.Enumeration enumeration ->
          formatDefinition(enumeration, enumeration.constants().values().stream());
      case StoredType.Avro avro -> Stream.of(avro.schema());
      default -> type.parts().stream().flatMap(TypeDefinitionFormatter::collectDefinitions);
    };
  }

  private static Stream<String> formatDefinition(StoredType type, Stream<String> members) {
    return Stream.of(members.sorted().collect(joining(", ", type.typeName() + "(", ")")));
  }
}
