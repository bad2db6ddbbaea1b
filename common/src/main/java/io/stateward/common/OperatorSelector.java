package io.stateward.common;

import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// The text by which a user selects an operator: its uid, its name, its id or a prefix of its id.
///
/// @param uidHash the id of an operator whose uid is `text`, for operators that record no uid
public record OperatorSelector(String text, String uidHash) {
  /// A shorter prefix would match an arbitrary operator too often.
  public static final int MIN_ID_PREFIX_LENGTH = 4;

  /// The SQL planner appends a node number to each name, as in `Deduplicate[4]`.
  private static final Pattern SQL_NODE_NUMBER = Pattern.compile("\\[\\d+]");

  /// The attributes of an operator that a selector is compared with.
  ///
  /// @param id 32 lower-case hexadecimal digits
  public record Candidate(String id, @Nullable String uid, @Nullable String name) {}

  /// In descending order of precedence.
  private enum MatchKind {
    UID_OR_ID,
    UID_HASH,
    NAME,
    NAME_WITHOUT_NODE_NUMBER,
    ID_PREFIX
  }

  /// The part of an operator's name that does not change when a SQL job is planned again.
  public static String removeNodeNumbers(String name) {
    return SQL_NODE_NUMBER.matcher(name).replaceAll("");
  }

  /// Whether this selects `candidate`, if no other operator matches with higher precedence.
  public boolean matches(Candidate candidate) {
    return findMatchKind(candidate).isPresent();
  }

  /// The operators that match with the highest precedence. Several mean an ambiguous selector.
  public <T> List<T> selectFrom(List<T> operators, Function<T, Candidate> toCandidate) {
    Function<T, Optional<MatchKind>> matchKind = toCandidate.andThen(this::findMatchKind);
    Optional<MatchKind> best =
        operators.stream().map(matchKind).flatMap(Optional::stream).min(Comparator.naturalOrder());
    return best.isEmpty()
        ? List.of()
        : operators.stream().filter(operator -> matchKind.apply(operator).equals(best)).toList();
  }

  /// Describes this selector for an error message: "the uid, name or id 'TEXT'", with the minimum
  /// length if `text` is an id prefix that is too short.
  public String describeMissing() {
    boolean isShortPrefix =
        !text.isEmpty()
            && text.length() < MIN_ID_PREFIX_LENGTH
            && text.chars().allMatch(HexFormat::isHexDigit);
    return "the uid, name or id '"
        + text
        + (isShortPrefix
            ? "' (an id prefix needs at least " + MIN_ID_PREFIX_LENGTH + " digits)"
            : "'");
  }

  private Optional<MatchKind> findMatchKind(Candidate candidate) {
    String digits = text.toLowerCase(Locale.ROOT);
    if (text.equals(candidate.uid()) || digits.equals(candidate.id())) {
      return Optional.of(MatchKind.UID_OR_ID);
    }
    if (uidHash.equals(candidate.id())) {
      return Optional.of(MatchKind.UID_HASH);
    }
    if (text.equals(candidate.name())) {
      return Optional.of(MatchKind.NAME);
    }
    if (candidate.name() != null && text.equals(removeNodeNumbers(candidate.name()))) {
      return Optional.of(MatchKind.NAME_WITHOUT_NODE_NUMBER);
    }
    return digits.length() >= MIN_ID_PREFIX_LENGTH && candidate.id().startsWith(digits)
        ? Optional.of(MatchKind.ID_PREFIX)
        : Optional.empty();
  }
}
