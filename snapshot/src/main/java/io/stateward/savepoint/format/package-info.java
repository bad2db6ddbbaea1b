/// The framing of keyed records that readers, checks and writers share: [KeyLayout] for a record's
/// key, [ListFraming] for a list's value, and [CanonicalFraming] for a key group of a canonical
/// savepoint. Their methods run once for each record, and allocate nothing.
@NullMarked
package io.stateward.savepoint.format;

import org.jspecify.annotations.NullMarked;
