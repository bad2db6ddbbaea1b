package io.stateward.savepoint.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.HexFormat;
import java.util.Optional;

/// The 16-byte id by which Flink assigns stored state to an operator. `toString` matches Flink's.
public record OperatorId(long first, long second) {
  /// The id of an operator that has this uid.
  public static OperatorId ofUid(String uid) {
    HashValue128 hash = Hashing.murmur3_128().hashBytesTo128Bits(uid.getBytes(UTF_8));
    return new OperatorId(
        Long.reverseBytes(hash.getLeastSignificantBits()),
        Long.reverseBytes(hash.getMostSignificantBits()));
  }

  /// Parses 32 hexadecimal digits. Returns empty for any other `text`.
  public static Optional<OperatorId> parse(String text) {
    return text.length() == 32 && text.chars().allMatch(HexFormat::isHexDigit)
        ? Optional.of(
            new OperatorId(
                HexFormat.fromHexDigitsToLong(text, 0, 16),
                HexFormat.fromHexDigitsToLong(text, 16, 32)))
        : Optional.empty();
  }

  @Override
  public String toString() {
    return HexFormat.of().toHexDigits(first) + HexFormat.of().toHexDigits(second);
  }
}
