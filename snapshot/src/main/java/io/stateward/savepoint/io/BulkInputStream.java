package io.stateward.savepoint.io;

import io.stateward.common.Internal;
import java.io.InputStream;

/// An input stream whose subclasses implement only the bulk read.
@Internal
public abstract class BulkInputStream extends InputStream {
  @Override
  public abstract int read(byte[] target, int offset, int maxLength);

  @Override
  public final int read() {
    byte[] singleByte = new byte[1];
    return read(singleByte, 0, 1) < 0 ? -1 : singleByte[0] & 0xff;
  }
}
