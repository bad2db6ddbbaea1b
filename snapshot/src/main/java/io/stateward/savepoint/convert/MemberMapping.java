package io.stateward.savepoint.convert;

import java.util.List;
import org.jspecify.annotations.Nullable;

/// How one member of a target struct is computed from the members of a source struct.
///
/// @param inputs the indexes of the source members that `mapper` reads
/// @param transcoder converts the bytes of the only input, if they are serialized
/// @param keepsValue whether the only input, unless it is null, is also the encoded target value
@SuppressWarnings("ArrayRecordComponent") // Never changed, and never compared.
record MemberMapping(
    int[] inputs, MemberMapper mapper, @Nullable Transcoder transcoder, boolean keepsValue) {
  /// Computes the encoded value of one target member from those of the source members.
  interface MemberMapper {
    Object map(Object[] stored);
  }

  static MemberMapping of(List<Integer> inputs, MemberMapper mapper) {
    return new MemberMapping(
        inputs.stream().mapToInt(Integer::intValue).toArray(), mapper, null, false);
  }
}
