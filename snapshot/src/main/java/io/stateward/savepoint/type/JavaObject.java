package io.stateward.savepoint.type;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// One object parsed from a Java serialization stream. Object graphs can contain cycles.
public final class JavaObject {
  private final String className;
  final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

  /// The objects that a `writeObject` method added after the fields.
  final List<@Nullable Object> extraObjects = new ArrayList<>();

  /// Whether `fields` is incomplete: a field is shadowed, or the class wrote custom data.
  boolean hasCustomSerialForm;

  JavaObject(String className) {
    this.className = className;
  }

  public String className() {
    return className;
  }

  public @Nullable Object getField(String name) {
    return fields.get(name);
  }

  /// Returns the fields, or null if one is shadowed or the class wrote custom data.
  public @Nullable Map<String, @Nullable Object> getDefaultSerializedFields() {
    return hasCustomSerialForm ? null : fields;
  }

  /// Returns the elements if this is a supported JDK list, or else null.
  public @Nullable List<@Nullable Object> getListElements() {
    JavaObject list = this;
    for (int wrapperDepth = 0; wrapperDepth < 16; wrapperDepth++) {
      if (!list.className.startsWith("java.util.Collections$Unmodifiable")
          || !(list.getField("list") instanceof JavaObject wrapped)) {
        break;
      }
      list = wrapped;
    }
    return switch (list.className) {
      case "java.util.ArrayList", "java.util.LinkedList" -> list.extraObjects;
      // The serial form of List.of and Stream.toList, which sets and maps share under other tags.
      case "java.util.CollSer" ->
          list.getField("tag") instanceof Integer tag && (tag == 1 || tag == 4)
              ? list.extraObjects
              : null;
      case "java.util.Collections$SingletonList" ->
          Collections.singletonList(list.getField("element"));
      case "java.util.Collections$EmptyList" -> new ArrayList<>();
      case "java.util.Arrays$ArrayList" ->
          list.getField("a") instanceof JavaSerializationParser.Array array
              ? array.elements()
              : null;
      default -> null;
    };
  }
}
