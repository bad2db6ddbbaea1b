package io.stateward.savepoint.sql;

import java.util.ArrayList;
import java.util.List;

/// A column name followed by nested struct fields and elements. The empty path is the entire row.
record FieldPath(List<String> segments) {
  static final FieldPath ROW = new FieldPath(List.of());

  /// The segment for any element of a list or map.
  static final String ANY_ELEMENT = "[]";

  FieldPath append(String segment) {
    List<String> extended = new ArrayList<>(segments);
    extended.add(segment);
    return new FieldPath(extended);
  }

  /// Whether one path is a prefix of the other, so that reading one can read the other.
  boolean overlaps(FieldPath other) {
    for (int i = 0; i < Math.min(segments.size(), other.segments.size()); i++) {
      String left = segments.get(i);
      String right = other.segments.get(i);
      if (!left.equalsIgnoreCase(right)
          && !left.equals(ANY_ELEMENT)
          && !right.equals(ANY_ELEMENT)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public String toString() {
    return String.join(".", segments).replace("." + ANY_ELEMENT, ANY_ELEMENT);
  }
}
