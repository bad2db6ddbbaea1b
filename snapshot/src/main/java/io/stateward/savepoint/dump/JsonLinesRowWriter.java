package io.stateward.savepoint.dump;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stateward.savepoint.StateRef;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.row.RowCursor;
import io.stateward.savepoint.row.RowJsonWriter;
import io.stateward.savepoint.row.RowWriter;
import io.stateward.savepoint.value.TerminalEscapes;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.SerializedString;

/// The rows of one split as JSON Lines.
final class JsonLinesRowWriter implements RowWriter {
  private static final SerializableString END = new SerializedString("}\n");

  private final JsonGenerator json;
  private final RowJsonWriter fields;
  private final IdentityHashMap<State, SerializableString> prefixesByState =
      new IdentityHashMap<>();
  private @Nullable State state;
  private SerializableString opening = END;

  JsonLinesRowWriter(OutputStream out) {
    json = TerminalEscapes.createJsonGenerator(ObjectWriteContext.empty(), out);
    fields = new RowJsonWriter(json);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // A split has one object for each state.
  public void write(RowCursor row) {
    if (row.state() != state) {
      state = row.state();
      opening = prefixesByState.computeIfAbsent(state, _ -> createRowPrefix(row));
    }
    json.writeRaw(opening);
    fields.writeIdentity(row);
    fields.writeContent(row);
    json.writeRaw(END);
  }

  @Override
  public void flush() {
    json.flush();
  }

  /// Returns the start of a JSON object, with the fields common to all rows of the state.
  private static SerializableString createRowPrefix(RowCursor row) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    JsonGenerator fields = TerminalEscapes.createJsonGenerator(ObjectWriteContext.empty(), text);
    StateJson.writeStartObject(new StateRef(row.operator(), row.state()), fields);
    fields.flush();
    return new SerializedString(text.toString(UTF_8));
  }
}
