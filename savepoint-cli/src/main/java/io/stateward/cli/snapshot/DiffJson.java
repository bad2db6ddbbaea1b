package io.stateward.cli.snapshot;

import io.stateward.cli.output.TextFormat;
import io.stateward.savepoint.Operator;
import io.stateward.savepoint.diff.ChangeType;
import io.stateward.savepoint.diff.RowDiff.Counts;
import io.stateward.savepoint.diff.RowDiff.RowChange;
import io.stateward.savepoint.diff.SnapshotDiff;
import io.stateward.savepoint.diff.SnapshotDiff.OperatorDiff;
import io.stateward.savepoint.diff.SnapshotDiff.Property;
import io.stateward.savepoint.diff.SnapshotDiff.StateDiff;
import io.stateward.savepoint.dump.StateJson;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/// Writes a comparison as the properties of a JSON document.
record DiffJson(JsonGenerator json) {
  /// Writes `operators`: every operator, each with the states that differ.
  public void writeOperators(SnapshotDiff diff) {
    json.writeArrayPropertyStart("operators");
    for (OperatorDiff operator : diff.operators()) {
      json.writeStartObject();
      json.writeStringProperty("id", operator.operator().id().toString());
      json.writeStringProperty("uid", operator.operator().uid());
      json.writeStringProperty("name", operator.operator().name());
      writeChange(operator.change(), operator.properties());
      writeOperatorSummary("before", operator.before());
      writeOperatorSummary("after", operator.after());
      json.writeArrayPropertyStart("states");
      for (StateDiff state : operator.states()) {
        if (state.change() != ChangeType.SAME) {
          json.writeStartObject().writeStringProperty("name", state.state().name());
          writeChange(state.change(), state.properties());
          json.writeEndObject();
        }
      }
      json.writeEndArray().writeEndObject();
    }
    json.writeEndArray();
  }

  /// Writes one element of `rows`.
  public void writeRow(RowChange row) {
    StateJson.writeStartObject(row.state(), json);
    json.writeStringProperty("change", row.change().label());
    writeRawProperty("row", row.identity());
    writeRawProperty("before", row.before());
    writeRawProperty("after", row.after());
    json.writeEndObject();
  }

  /// Writes `counts`, with one element per state.
  public void writeCounts(List<Counts> counts) {
    json.writeArrayPropertyStart("counts");
    for (Counts state : counts) {
      StateJson.writeStartObject(state.state(), json);
      json.writeNumberProperty("before", state.before());
      json.writeNumberProperty("after", state.after());
      json.writeNumberProperty("added", state.added());
      json.writeNumberProperty("removed", state.removed());
      json.writeNumberProperty("changed", state.changed());
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private void writeChange(ChangeType change, List<Property> properties) {
    json.writeStringProperty("change", change.label());
    json.writeArrayPropertyStart("differences");
    for (Property property : properties) {
      json.writeStartObject();
      json.writeStringProperty("property", property.name());
      json.writeStringProperty("before", property.before());
      json.writeStringProperty("after", property.after());
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private void writeOperatorSummary(String name, @Nullable Operator operator) {
    if (operator == null) {
      json.writeNullProperty(name);
    } else {
      json.writeObjectPropertyStart(name);
      json.writeNumberProperty("bytes", operator.bytes());
      json.writeNumberProperty("parallelism", operator.parallelism());
      json.writeEndObject();
    }
  }

  private void writeRawProperty(String name, @Nullable String value) {
    json.writeName(name).writeRawValue(value == null ? "null" : TextFormat.escape(value));
  }
}
