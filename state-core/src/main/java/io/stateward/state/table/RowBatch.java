package io.stateward.state.table;

import io.stateward.state.Bytes;
import java.util.Arrays;
import java.util.Objects;

/// Copies of rows, in one array. Later writes to the table do not affect them.
///
/// A batch is bounded by rows and by bytes. It exceeds [#MAX_BYTES] by at most its last row.
public final class RowBatch {
  private static final int MAX_BYTES = 4 << 20;

  private final int maxRows;
  private final Bytes data = new Bytes(new byte[256], 0, 0);

  /// The start offset of each key and value, followed by the end offset of the last value.
  private int[] bounds = new int[17];

  private int size;

  public RowBatch(int maxRows) {
    this.maxRows = maxRows;
  }

  /// Whether the batch has reached a limit. A scan that returns a full batch may have more rows.
  public boolean isFull() {
    return size >= maxRows || data.end() >= MAX_BYTES;
  }

  public int size() {
    return size;
  }

  public Bytes getKey(int row) {
    return getSlice(2 * Objects.checkIndex(row, size));
  }

  public Bytes getValue(int row) {
    return getSlice(2 * Objects.checkIndex(row, size) + 1);
  }

  public void add(Bytes key, Bytes value) {
    data.put(key);
    data.put(value);
    endRow(key.length());
  }

  /// Returns the buffer to which a row's key and then its value are appended before [#endRow].
  public Bytes getData() {
    return data;
  }

  /// Completes the row that was appended to [#getData] since the previous call.
  public void endRow(int keyLength) {
    int boundIndex = 2 * size++;
    if (boundIndex + 2 >= bounds.length) {
      bounds = Arrays.copyOf(bounds, 2 * bounds.length);
    }
    bounds[boundIndex + 1] = bounds[boundIndex] + keyLength;
    bounds[boundIndex + 2] = data.end();
  }

  private Bytes getSlice(int index) {
    return new Bytes(data.array(), bounds[index], bounds[index + 1]);
  }
}
