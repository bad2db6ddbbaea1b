package io.stateward.flink.job;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.flink.shaded.guava33.com.google.common.hash.Hashing;

/// Reconstructs the ids that a job's operators had when it was chained differently, or had fewer
/// uids.
///
/// The id of an operator without a uid is a hash of its position in a breadth-first traversal from
/// the sources, of how many operators are chained to it, and of its inputs' ids. Only the second
/// depends on chaining, and it has few possible values. A snapshot lists every operator, with state
/// or not, so traversing the job and trying each value against the snapshot recovers the old ids
/// exactly, whatever changed the chains.
public final class OperatorIdReconstructor {
  private OperatorIdReconstructor() {}

  /// Maps each current operator id to its previous id in `storedIds`, where that can be
  /// reconstructed.
  public static Map<String, String> reconstructIds(
      List<JobOperator> operators, Set<String> storedIds) {
    Predicate<JobOperator> hadUid = it -> it.uid() != null && storedIds.contains(it.id());
    var previousIds = new HashMap<String, String>();
    List<JobOperator> traversal = traverseGraph(operators, hadUid);
    for (int position = 0; position < traversal.size(); position++) {
      JobOperator operator = traversal.get(position);
      int operatorIndex = position;
      if (storedIds.contains(operator.id())) {
        previousIds.put(operator.id(), operator.id());
      } else if (previousIds.keySet().containsAll(operator.inputs())) {
        List<String> inputs = operator.inputs().stream().map(previousIds::get).toList();
        IntStream.rangeClosed(0, operator.outputs().size())
            .mapToObj(chainedCount -> computeOperatorId(operatorIndex, chainedCount, inputs))
            .filter(storedIds::contains)
            .findFirst()
            .ifPresent(id -> previousIds.put(operator.id(), id));
      }
    }
    return previousIds;
  }

  /// Returns the operators in Flink's hashing order, in which an operator without a uid is visited
  /// only after all of its inputs.
  private static List<JobOperator> traverseGraph(
      List<JobOperator> operators, Predicate<JobOperator> hadUid) {
    var byId = new HashMap<String, JobOperator>();
    operators.forEach(operator -> byId.put(operator.id(), operator));
    var queue = new ArrayDeque<>(operators.stream().filter(it -> it.inputs().isEmpty()).toList());
    var queued = new HashSet<String>();
    var visited = new HashSet<String>();
    var order = new ArrayList<JobOperator>();
    while (!queue.isEmpty()) {
      JobOperator operator = queue.remove();
      if (!hadUid.test(operator) && !visited.containsAll(operator.inputs())) {
        queued.remove(operator.id());
        continue;
      }
      visited.add(operator.id());
      order.add(operator);
      for (String next : operator.outputs()) {
        if (queued.add(next)) {
          queue.add(Objects.requireNonNull(byId.get(next)));
        }
      }
    }
    return order;
  }

  private static String computeOperatorId(int position, int chainedCount, List<String> inputs) {
    var hasher = Hashing.murmur3_128().newHasher();
    IntStream.rangeClosed(0, chainedCount).forEach(_ -> hasher.putInt(position));
    byte[] hash = hasher.hash().asBytes();
    for (String input : inputs) {
      byte[] bytes = HexFormat.of().parseHex(input);
      for (int index = 0; index < hash.length; index++) {
        hash[index] = (byte) ((hash[index] * 37) ^ bytes[index]);
      }
    }
    return HexFormat.of().formatHex(hash);
  }
}
